// Scripts and functions on Redis, on a replica, and through the program's copies and backups.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { Redis as Upstash } from "@upstash/redis";
import { engine, open } from "brinkdb/lua";
import { openFile } from "brinkdb/node";
import { feedReplica, follow } from "brinkdb/replica";
import { requester, restHandler } from "brinkdb/upstash";
import { RUNTIMES, runWith, start } from "../cli/program.js";
import { startCluster } from "../stores/redis/servers.js";
import { openStore } from "../stores/redis/support.js";
import { fails, times, until } from "../stores/suite/assert.js";
import { temporaryFolder } from "../support/process.js";
import { startRedis } from "../support/redis.js";

const BUMP = "return redis.call('INCR', KEYS[1])";
const LIBRARY = `#!lua name=lib
redis.register_function('bump', function(keys) return redis.call('INCR', keys[1]) end)
redis.register_function{function_name = 'look', flags = {'no-writes'},
  callback = function(keys) return redis.call('GET', keys[1]) end}`;
const keys = times(12, (at) => `k${at}`);
const each = (value) => keys.map(() => value);

const [redis, cluster] = await Promise.all([startRedis(), startCluster()]);
after(() => Promise.all([redis.stop(), cluster.stop()]));

for (const library of ["ioredis", "node-redis", "ioredis Cluster", "node-redis cluster"]) {
  test(`scripts, functions and Upstash's protocol work on Redis, through ${library}`, async (t) => {
    const { store } = await openStore(t, library, (/cluster/i.test(library) ? cluster : redis).url);
    await Promise.all([store.flushall(), store.script("FLUSH"), store.function("FLUSH")]);
    const sha = await store.script("LOAD", BUMP);
    assert.deepEqual(await store.script("EXISTS", sha, "0".repeat(40)), [1, 0]);
    assert.deepEqual(await Promise.all(keys.map((key) => store.evalsha(sha, 1, key))), each(1));
    assert.equal(await store.function("LOAD", LIBRARY), "lib");
    assert.deepEqual(await Promise.all(keys.map((key) => store.fcall("bump", 1, key))), each(2));
    assert.equal((await store.function("LIST")).length, 1);
    assert.deepEqual(await store.eval("return {1, 'a', false, ARGV[1]}", 0, "b"), [1, "a", null, "b"]);
    await fails(() => store.evalsha("0".repeat(40), 1, "k1"), "NOSCRIPT");

    const upstash = new Upstash(requester(store));
    assert.deepEqual(await Promise.all(keys.map((key) => upstash.eval(BUMP, [key], []))), each(3));
    assert.deepEqual(await upstash.multi().incr("k1").get("k1").exec(), [4, 4]);
    const request = new Request("https://example.com/get/k2", { headers: { Authorization: "Bearer t" } });
    assert.deepEqual(await (await restHandler(store, { token: "t" })(request)).json(), { result: "3" });
  });
}

test("a replica gets the functions, runs what reads, and refuses what writes", async (t) => {
  const primary = open();
  primary.function("LOAD", LIBRARY);
  const replica = follow(open(), () => {
    const { port1, port2 } = new MessageChannel();
    feedReplica(primary, port1);
    return port2;
  });
  t.after(() => [replica.close(), primary.close()]);
  await replica.synced();
  primary.fcall("bump", 1, "n");
  await replica.synced();
  const read = "return redis.call('GET', KEYS[1])";
  assert.equal(replica.fcall_ro("look", 1, "n"), "1");
  assert.equal(replica.fcall("look", 1, "n"), "1");
  assert.equal(replica.eval(read, 1, "n"), "1");
  assert.equal(replica.evalsha(replica.script("LOAD", read), 1, "n"), "1");
  assert.throws(() => replica.eval(BUMP, 1, "n"), { code: "READONLY" });
  assert.throws(() => replica.fcall("bump", 1, "n"), { code: "READONLY" });
  assert.throws(() => replica.function("LOAD", "REPLACE", LIBRARY), { code: "READONLY" });
  assert.throws(() => replica.function("FLUSH"), { code: "READONLY" });

  primary.function("LOAD", "REPLACE", LIBRARY.replace("'GET'", "'STRLEN'"));
  await replica.synced();
  assert.equal(replica.fcall_ro("look", 1, "n"), 1);
  primary.function("DELETE", "lib");
  await replica.synced();
  assert.throws(() => replica.fcall_ro("look", 1, "n"), /Function not found/);
});

test("a replica answers reads over HTTP, and refuses writes", async (t) => {
  const serve = async (...args) => {
    const server = start([...RUNTIMES.node, "serve", "--port", "0", "--http", "0", ...args], {
      BRINK_TOKEN: "t",
    });
    t.after(() => server.child.kill());
    const [, address, url] = await server.expect(/redis:\/\/(\S+) and (\S+)\n/);
    const init = { method: "POST", headers: { Authorization: "Bearer t" } };
    const send = async (...words) => (await fetch(url, { ...init, body: JSON.stringify(words) })).json();
    return { address, send };
  };
  const primary = await serve();
  const replica = await serve("--replica-of", primary.address);
  await primary.send("EVAL", BUMP, 1, "n");
  await until(async () => (await replica.send("GET", "n")).result === "1");
  assert.match((await replica.send("INCR", "n")).error, /^READONLY/);
  assert.match((await replica.send("EVAL", BUMP, 1, "n")).error, /^READONLY/);
});

test("backup, restore and copy carry functions, to Redis and back", async (t) => {
  const folder = temporaryFolder();
  const [first, file, second, third] = ["a", "a.brink", "b", "c"].map((name) => join(folder, name));
  const program = (...args) => runWith([...RUNTIMES.node, ...args]);
  const store = await openFile(first, { engine });
  await store.function("LOAD", LIBRARY);
  await store.fcall("bump", 1, "n");
  await store.close();
  const { client } = await openStore(t, "ioredis", redis.url);
  await Promise.all([client.flushall(), client.function("FLUSH")]);

  await program("backup", "--dir", first, file);
  await program("restore", "--dir", second, file);
  assert.match((await program("copy", second, redis.url)).stdout, /1 key and 1 library of functions/);
  assert.equal(await client.fcall("bump", 1, "n"), 2);
  assert.equal((await program("copy", redis.url, third)).status, 0);
  const again = await program("copy", redis.url, third);
  assert.match(again.stderr, /not copied: the functions: .*give --force/);
  assert.equal((await program("copy", "--force", redis.url, third)).status, 0);
  const last = await openFile(third, { engine });
  assert.equal(await last.fcall("bump", 1, "n"), 3);
  await last.close();
});
