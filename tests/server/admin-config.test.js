import assert from "node:assert/strict";
import { after, test } from "node:test";
import { open } from "brinkdb";
import { startRedis } from "../support/redis.js";
import { assertSameReplies, clientOf, served } from "./admin-support.js";

const MB = 2 ** 20;
const redis = await startRedis();
after(() => redis.stop());

test("CONFIG answers as Redis does, and sets all or none", async (t) => {
  const { server } = await served(t);
  const script = `config set foo 1, config set maxmemory x, config set maxmemory -1, config set maxmemory 1mb save,
    config set maxmemory 1mb maxmemory 2mb, config set maxmemory 50MB, config get maxmemory, config set maxmemory 50m,
    config get maxmemory, config set maxmemory 60mb slowlog-max-len x, config get maxmemory, config set databases 3,
    config get databases, config get save, config get appendonly, config set appendonly no, config get nothing,
    config set slowlog-max-len -1, config set slowlog-log-slower-than -2, config get slowlog-log-slower-than,
    config set maxmemory-policy ALLKEYS-LRU, config get maxmemory-policy, config set notify-keyspace-events KEA,
    config get notify*, config set notify-keyspace-events mEKndtexzhsl$, config get notify*,
    config set hash-max-ziplist-entries 7, config get hash-max-listpack-entries, config set zset-max-listpack-value 1kb,
    config get zset-max-ziplist-value, config set hash-max-listpack-entries -1, config set hash-max-listpack-value x,
    config set list-max-listpack-size 9999999999999, config get list-max-ziplist-size, config get stream-node-max-b*,
    config resetstat, hello 9, config get, config`;
  await assertSameReplies(t, [server, redis], script);
});

test("thresholds change encodings as they do in Redis", async (t) => {
  const { server } = await served(t);
  const script = `config set hash-max-listpack-entries 1 set-max-intset-entries 1 set-max-listpack-entries 2,
    config set zset-max-ziplist-value 2 stream-node-max-entries 2, hset h a 1, object encoding h, hset h b 2,
    object encoding h, sadd s 1, object encoding s, sadd s 2 3, object encoding s, zadd z 1 ab, object encoding z,
    zadd z 1 abc, object encoding z, xadd x 1 a b, xadd x 2 a b, xadd x 3 a b, xtrim x maxlen ~ 1`;
  await assertSameReplies(t, [server, redis], script);
});

test("absurd settings are taken as their bounds, and promises of files are refused", () => {
  const db = open();
  const set = (name, value) => db.call("config", "set", name, value) && db.call("config", "get", name)[1];
  assert.equal(set("hash-max-listpack-entries", 2 ** 32 + 1), "8192");
  assert.equal(set("stream-node-max-bytes", 0), String(MB));
  assert.equal(set("maxmemory", "9999999999gb"), String(2048 * MB));
  assert.throws(() => set("maxmemory", 1), /at least 64kb/);
  assert.throws(() => set("appendonly", "yes"), /leaves out/);
  assert.throws(() => set("save", "60 1"), /leaves out/);
  assert.equal(set("save", ""), "");
});

test("requests and replies may grow with maxmemory, and a lower one evicts", () => {
  const db = open({ maxMemory: "1mb" });
  const large = new Uint8Array(20 * MB);
  assert.throws(() => db.set("large", large), { code: "TOOLARGE" });
  db.call("config", "set", "maxmemory", "64mb");
  db.set("large", large);
  assert.equal(db.callBytes("get", "large").length, large.length);
  db.call("config", "set", "maxmemory", "1mb", "maxmemory-policy", "allkeys-lru");
  assert.deepEqual([db.dbsize(), db.stats().evicted], [0, 1]);
  db.call("config", "resetstat");
  assert.equal(db.stats().evicted, 0);
});

test("notifications reach a subscriber as they do from Redis", async (t) => {
  const { server } = await served(t);
  const heard = [];
  for (const target of [server, redis]) {
    const [listener, writer] = [await clientOf(t, target), await clientOf(t, target)];
    await writer.ask("config set notify-keyspace-events KEA");
    await listener.ask("psubscribe __key*");
    await writer.ask("set n 1");
    await writer.ask("del n");
    heard.push(await listener.send(Array(4).fill(["ping"])));
  }
  assert.deepEqual(heard[0], heard[1]);
  assert.deepEqual(heard[0][3].slice(2), ["__keyevent@0__:del", "n"]);
});
