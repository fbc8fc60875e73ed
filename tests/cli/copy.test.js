// `brinkdb copy`, against a real redis-server.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { createServer } from "node:tls";
import { openFile } from "brinkdb/node";
import Redis from "ioredis";
import { run, temporaryFolder } from "../support/process.js";
import { freePort, startRedis } from "../support/redis.js";
import { RUNTIMES, runWith } from "./program.js";

const copy = (args, env, runtime = "node") => runWith([...RUNTIMES[runtime], "copy", ...args], "", env);
const LATER = Date.now() + 3_600_000;
const BINARY = Buffer.from([0, 255, 13, 10]);

async function redis(t, args = [], password = undefined) {
  const server = await startRedis(args);
  const client = new Redis(server.url, { password });
  t.after(() => {
    client.disconnect();
    return server.stop();
  });
  return { ...server, client };
}

async function fill(client) {
  const batch = client.pipeline();
  for (let at = 0; at < 2500; at++) batch.set(`k${at}`, at);
  const many = Array.from({ length: 600 }, (_, at) => `${at}`.padEnd(70, "."));
  batch.set(BINARY, BINARY).set("", "empty").set("timed", "v", "PXAT", LATER).setrange("big", 9_000_000, "x");
  batch.rpush("list", many).sadd("set", many).sadd("numbers", 1, 2).pfadd("seen", many);
  batch.zadd("zset", ...many.flatMap((member, at) => [at / 3, member])).pexpireat("zset", LATER + 1);
  batch.hset("hash", "f", 1, "g", 2).call("HPEXPIREAT", "hash", LATER + 2, "FIELDS", 1, "f");
  batch.xadd("stream", "1-1", "n", 1).xadd("stream", "2-1", "n", 2).xgroup("CREATE", "stream", "packers", 0);
  batch.xreadgroup("GROUP", "packers", "ada", "COUNT", 1, "STREAMS", "stream", ">");
  await batch.select(5).set("other", "five").select(0).exec();
}

/** Redis's own digest of all databases leaves out times and groups. */
const describe = (client) =>
  Promise.all([
    client.debug("DIGEST"),
    ...["timed", "zset", "list"].map((key) => client.pexpiretime(key)),
    client.call("HPEXPIRETIME", "hash", "FIELDS", 2, "f", "g"),
    client.xinfo("GROUPS", "stream"),
    client.xpending("stream", "packers"),
  ]);

for (const runtime of Object.keys(RUNTIMES)) {
  test(`${runtime}: every type goes from Redis to a folder and on to another Redis, unchanged`, async (t) => {
    const [from, to] = await Promise.all([1, 2].map(() => redis(t, ["--enable-debug-command", "yes"])));
    await fill(from.client);
    const dir = join(temporaryFolder(), "data");
    const { status, stdout, stderr } = await copy([from.url, dir], {}, runtime);
    assert.deepEqual([status, stdout], [0, `Copied 2,512 keys from ${from.url} to ${dir}\n`]);
    assert.match(stderr, /Copying: 2,512 keys of 2,512 keys \(100%\)\n$/);
    const store = await openFile(dir);
    t.after(() => store.close());
    assert.deepEqual([await store.pexpiretime("timed"), await store.hget("hash", "g")], [LATER, "2"]);
    assert.equal((await copy([dir, to.url], {}, runtime)).status, 0);
    assert.deepEqual(await describe(to.client), await describe(from.client));
  });
}

test("keys that exist are named and kept, unless --force is given", async (t) => {
  const [{ client, url }, dir] = [await redis(t), temporaryFolder()];
  await client.mset("a\n", "old", "b", "old");
  await copy([url, dir]);
  await client.multi().del("b").set("a\n", "new").exec();
  const { status, stdout, stderr } = await copy([dir, url]);
  assert.equal(status, 1);
  assert.match(stdout, /^Copied 1 key .*; 1 key could not be copied\n$/);
  assert.match(stderr, /not copied: "a\\n" of database 0: it exists; give --force/);
  assert.deepEqual(await client.mget("a\n", "b"), ["new", "old"]);
  assert.equal((await copy([dir, url, "--force"])).status, 0);
  assert.equal(await client.get("a\n"), "old");
});

test("a key that does not fit and a database that a folder lacks are named, and the rest is copied", async (t) => {
  const { client, url } = await redis(t, ["--databases", "20"]);
  await client.pipeline().set("small", 1).setrange("big", 3_000_000, "x").select(17).set("far", 1).exec();
  const { status, stdout, stderr } = await copy([url, temporaryFolder(), "--max-memory", "1mb"]);
  assert.equal(status, 1);
  assert.match(stdout, /^Copied 1 key .*; 2 keys could not be copied/);
  assert.match(stderr, /not copied: "big" of database 0: OOM.*--max-memory/);
  assert.match(stderr, /not copied: database 17, with 1 key: ERR DB index/);
});

test("a value beyond the folder's largest command is named, and the rest is copied", async (t) => {
  const { client, url } = await redis(t, ["--rdbcompression", "no"]);
  await client.pipeline().mset("a", 1, "b", 2, "c", 3).setrange("huge", 40_000_000, "x").exec();
  const { stdout, stderr } = await copy([url, temporaryFolder(), "--max-memory", "1mb"]);
  assert.match(stderr, /not copied: "huge" of database 0: .*--max-memory/);
  assert.match(stdout, /^Copied 3 keys .*; 1 key could not be copied/);
});

test("a URL's database goes to and from a folder's first, with TTLs from a Redis before 7", async (t) => {
  const { client, url } = await redis(t, [
    "--rename-command",
    "PEXPIRETIME",
    "",
    "--rename-command",
    "MEMORY",
    "",
  ]);
  await client.pipeline().set("zero", 0).select(3).set("three", 3, "EX", 5000).select(4).exec();
  const dir = temporaryFolder();
  assert.equal((await copy([`${url}/3`, dir])).status, 0);
  assert.equal((await copy([dir, `${url}/4`])).status, 0);
  assert.deepEqual(await client.keys("*"), ["three"]);
  assert.ok(Math.abs((await client.ttl("three")) - 4900) <= 100);
});

test("a target that is read-only, or evicts, fails the copy", async (t) => {
  const [from, to] = await Promise.all([redis(t), redis(t, ["--maxmemory-policy", "allkeys-lru"])]);
  for (let at = 0; at < 40; at++) await from.client.setrange(`k${at}`, 200_000, "x");
  await to.client.config("SET", "maxmemory", "4mb");
  const evicting = await copy([from.url, to.url]);
  assert.deepEqual([evicting.status, /evicted \d+ keys meanwhile/.test(evicting.stderr)], [1, true]);
  await to.client.config("SET", "maxmemory", "0");
  await to.client.replicaof(from.host, from.port);
  const refusing = await copy([from.url, to.url, "--force"]);
  assert.equal(refusing.status, 1);
  assert.match(refusing.stderr, /READONLY.*the copy stopped after 0 keys/);
});

test("a password is taken from the URL or the environment, over TLS too, and is never shown", async (t) => {
  const password = "s3cr@t/#";
  const { client, port } = await redis(t, ["--requirepass", password], password);
  await client.set("a", 1);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(temporaryFolder(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext";
  await run("openssl", [...request.split(" "), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]);
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
    const inner = connect(port, "127.0.0.1").on("error", () => {});
    socket.on("error", () => {}).on("close", () => inner.destroy());
    socket.pipe(inner).pipe(socket);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  t.after(() => proxy.close());
  const [plain, secure] = [`127.0.0.1:${port}`, `127.0.0.1:${proxy.address().port}`];
  const encoded = encodeURIComponent(password);
  for (const [url, env, expected, pattern] of [
    [`rediss://default:${encoded}@${secure}`, { NODE_EXTRA_CA_CERTS: cert }, 0, /Copied 1 key/],
    [`rediss://:${encoded}@${secure}`, {}, 1, /self.signed certificate/],
    [`redis://${plain}`, { REDISCLI_AUTH: password }, 0, /Copied 1 key/],
    [`redis://${plain}`, { REDISCLI_AUTH: "" }, 1, /wants a password/],
    [`redis://:s3cr-wrong@${plain}`, {}, 1, /WRONGPASS/],
    [`redis://:${password}@${plain}`, {}, 2, /percent-encoded/],
    [`:s3cr@${plain}`, {}, 2, /starts with redis:/],
  ]) {
    const { status, stdout, stderr } = await copy([url, temporaryFolder()], env);
    assert.match(stdout + stderr, pattern);
    assert.deepEqual([status, (stdout + stderr).includes("s3cr")], [expected, false], url);
  }
});

test("a source that is not there, or is a cluster's node, makes no folder", async (t) => {
  const dir = join(temporaryFolder(), "data");
  const node = await startRedis(["--cluster-enabled", "yes", "--cluster-port", `${await freePort()}`]);
  t.after(node.stop);
  assert.match((await copy([node.url, dir])).stderr, /a node of a cluster/);
  await node.stop();
  assert.match((await copy([node.url, dir])).stderr, /nothing is listening there/);
  assert.match((await copy([join(dir, "none"), dir])).stderr, /no such folder/);
  assert.equal((await copy([dir])).status, 2);
  assert.equal(existsSync(dir), false);
});
