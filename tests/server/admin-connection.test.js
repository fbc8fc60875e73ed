import assert from "node:assert/strict";
import { once } from "node:events";
import { connect as dial } from "node:net";
import { after, test } from "node:test";
import { startRedis } from "../support/redis.js";
import { assertSameReplies, served } from "./admin-support.js";

const [redis, guarded] = await Promise.all([startRedis(), startRedis(["--requirepass", "secret"])]);
after(() => Promise.all([redis.stop(), guarded.stop()]));

/** HELLO's reply without the values that tell one server from another. */
function withoutIdentity(reply, line) {
  if (!line.startsWith("hello") || reply.error) return reply;
  const flat = Array.isArray(reply);
  return [flat, (flat ? reply : reply.map).filter((_, at) => ![3, 7, 13].includes(at))];
}

/** All that a server sends for some inline commands, until it closes the connection. */
async function transcript({ host, port }, script) {
  const socket = dial({ host, port }).setEncoding("latin1");
  let text = "";
  socket.on("data", (chunk) => (text += chunk)).write(`${script.split(", ").join("\r\n")}\r\n`);
  await once(socket, "close");
  return text;
}

test("connection commands answer as Redis does", async (t) => {
  const { server } = await served(t);
  const script = `ping, ping a, ping a b, echo hi, select x, select 16, select -1, select 99999999999, select 3,
    set k v, select 0, get k, hello 4, hello x, hello 2 foo, hello 2 auth a, hello 2 auth a b, hello 2 setname a^b,
    hello, hello 3 setname me, get none, client getname, hello, reset, get none, client getname, auth x,
    auth default x, auth a b, auth a b c, client setname a^b, client setinfo foo x, client setinfo lib-name a^b,
    client setinfo LIB-VER 1, client list type foo, client list type master, client list id x, client list id 0,
    client list foo, client kill 192.0.2.1:5, client kill id x, client kill id 0, client kill type foo,
    client kill user foo, client kill maxage x, client kill maxage 0, client kill maxage 999, client kill skipme x,
    client kill foo bar, client kill id 1 type, client unblock x, client unblock 1 foo, client unblock 1 error x,
    client unblock 999, client reply x, client reply on, client no-evict x, client no-evict on, client no-touch on,
    client getredir, client maint_notifications on, function flush, function flush SYNC, function flush x,
    function flush a b, multi, ping, reset, exec, subscribe c, ping, ping a, echo a, reset, ping, info nothing`;
  await assertSameReplies(t, [server, redis], script, withoutIdentity);
});

test("a password is asked for as Redis asks, and again after RESET", async (t) => {
  const { server } = await served(t, { password: "secret" });
  const script = `ping, get k, hello 3, auth wrong, auth other secret, hello 3 auth default wrong, get k,
    auth secret, get k, auth wrong, get k, reset, get k, hello 3 auth default secret, get k`;
  await assertSameReplies(t, [server, guarded], script, withoutIdentity);
});

test("CLIENT REPLY drops the replies that Redis drops, and QUIT closes", async (t) => {
  const { server } = await served(t);
  const script = `client reply skip, echo a, echo b, client reply off, echo c, nothing, client reply skip, echo d, echo e, client reply on, echo f, quit, echo g`;
  assert.equal(await transcript(server, script), await transcript(redis, script));
});

test("CLIENT LIST describes connections, and KILL closes them but never the store's own", async (t) => {
  let now = 1_000_000;
  const { db, connect } = await served(t, { clock: () => now });
  const [admin, other] = [await connect(), await connect()];
  await other.ask("client setname worker");
  const id = await other.ask("client id");
  await other.ask("subscribe news");
  now += 5000;
  assert.match(
    await admin.ask(`client list id ${id}`),
    /^id=\d+ addr=127\S+ laddr=127\S+ fd=-1 name=worker age=5 idle=5 flags=P db=0 sub=1 .* cmd=subscribe .*\n$/,
  );
  assert.equal(await admin.ask("client list type pubsub"), await admin.ask(`client list id ${id}`));
  assert.equal(await admin.ask("client kill user default"), 1n);
  await assert.rejects(other.ask("ping"), /closed|ECONNRESET/);
  assert.equal(db.publish("news", "hello"), 0);
  assert.equal(await admin.ask(`client kill id ${db.call("client", "id")}`), 0n);
  assert.equal(await admin.ask("client kill skipme no"), 1n);
  assert.equal(db.call("client", "kill", "skipme", "no"), 0);
  assert.equal(db.ping(), "PONG");
});

test("a store's own client keeps its format and its replies", async (t) => {
  const { db } = await served(t);
  assert.deepEqual(db.call("hello", 3).slice(4, 6), ["proto", 2]);
  assert.throws(() => db.call("client", "reply", "off"), /speaks RESP/);
  assert.equal(db.call("quit"), "OK");
  assert.equal(db.echo("still here"), "still here");
});

test("INFO and TIME report the store's state", async (t) => {
  const { db } = await served(t, { maxMemory: 1.5 * 2 ** 20, clock: () => 1_700_000_000_250 });
  db.select(2);
  db.set("a", 1, "EX", 10);
  db.set("b", 1);
  assert.equal(db.info("KEYSPACE"), "# Keyspace\r\ndb2:keys=2,expires=1,avg_ttl=0\r\n");
  const lines = db.info().split("\r\n");
  const wanted = ["redis_version:7.2.0", "loading:0", "maxmemory_human:1.50M", "maxmemory_policy:noeviction"];
  for (const line of [...wanted, `used_memory:${db.stats().usedBytes}`])
    assert.ok(lines.includes(line), line);
  assert.deepEqual(db.time(), ["1700000000", "250000"]);
});

test("what is left out says so by name", async (t) => {
  const { db } = await served(t);
  assert.throws(() => db.call("ACL", "WHOAMI"), /'acl': Brink leaves out ACL users/);
  assert.throws(() => db.call("client", "TRACKING", "on"), /'client\|tracking': .* client-side caching/);
  assert.throws(() => db.call("shutdown"), /unsupported command 'shutdown'/);
  assert.throws(() => db.call("client", "nothing"), /unknown subcommand/);
});
