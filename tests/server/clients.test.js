// Redis's own tools and the common libraries, unchanged.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { RedisStore } from "connect-redis";
import express from "express";
import session from "express-session";
import Redis5 from "ioredis";
import Redis6 from "ioredis6";
import { createClient } from "redis";
import { run, temporaryFolder, writeFiles } from "../support/process.js";
import { served } from "./served.js";

const password = "secret";
const BYTES = Buffer.from([0, 255, 13, 10]);

test("redis-cli runs commands in both protocols, scans, finds big keys and loads a pipe", async (t) => {
  const { db, server } = await served(t, { password });
  const cwd = temporaryFolder();
  const options = { cwd, env: { ...process.env, REDISCLI_AUTH: password } };
  const cli = (line) => run("sh", ["-c", `redis-cli -h ${server.host} -p ${server.port} ${line}`], options);
  assert.equal(await cli("HSET user name Ada"), "1\n");
  assert.equal(await cli("--no-raw HGETALL user"), '1) "name"\n2) "Ada"\n');
  assert.equal(await cli("--no-raw -3 HGETALL user"), '1# "name" => "Ada"\n');
  assert.equal(await cli("-n 2 DBSIZE"), "0\n");
  writeFiles(cwd, { load: Array.from({ length: 5000 }, (_, at) => `SET k${at} ${at}\r\n`).join("") });
  assert.match(await cli("--pipe < load"), /errors: 0, replies: 5000/);
  assert.equal(db.get("k4999"), "4999");
  assert.equal((await cli("--scan --pattern 'k1?'")).trim().split("\n").length, 10);
  assert.match(await cli("--bigkeys"), /Biggest +hash found "user" has 1 fields/);
});

test("redis-benchmark runs all of its tests without a warning", async (t) => {
  const { db, server } = await served(t);
  const line = `redis-benchmark -h ${server.host} -p ${server.port} -n 400 -c 5 -P 4 --csv 2>&1`;
  const rows = (await run("sh", ["-c", line])).trim().split("\n");
  assert.deepEqual(
    rows.filter((row) => !row.startsWith('"')),
    [],
  );
  assert.ok(rows.length > 20);
  assert.equal(db.get("counter:__rand_int__"), "400");
});

for (const [version, Redis] of [
  [5, Redis5],
  [6, Redis6],
]) {
  test(`ioredis ${version} runs commands, transactions, scans, blocking pops and subscriptions`, async (t) => {
    const { server, blocked } = await served(t, { password });
    const redis = new Redis(server.url, { password, db: 1, connectionName: "app", retryStrategy: null });
    const other = redis.duplicate();
    assert.equal(await redis.set("bytes", BYTES, "EX", 60), "OK");
    assert.deepEqual(await redis.getBuffer("bytes"), BYTES);
    assert.equal(await redis.client("GETNAME"), "app");
    await assert.rejects(redis.lpush("bytes", "x"), /^ReplyError: WRONGTYPE/);
    const results = await redis
      .multi()
      .hset("h", { a: 1 })
      .hgetall("h")
      .zadd("z", 1.5, "m")
      .zscore("z", "m")
      .exec();
    assert.deepEqual(
      results.map(([, reply]) => reply),
      [1, { a: "1" }, 1, "1.5"],
    );
    await redis.watch("h");
    await other.del("h");
    assert.equal(await redis.multi().get("h").exec(), null);
    assert.deepEqual((await redis.scanStream().toArray()).flat().sort(), ["bytes", "z"]);

    const job = other.brpop("jobs", 0);
    await blocked(1);
    await redis.lpush("jobs", "a");
    assert.deepEqual(await job, ["jobs", "a"]);
    await other.psubscribe("news.*");
    const [message] = await Promise.all([once(other, "pmessage"), redis.publish("news.uk", "hello")]);
    assert.deepEqual(message, ["news.*", "news.uk", "hello"]);
    assert.deepEqual(await Promise.all([redis.quit(), other.quit()]), ["OK", "OK"]);
  });
}

const nodeRedis = ({ url }, options) =>
  createClient({ url, socket: { reconnectStrategy: false }, ...options }).connect();

for (const RESP of [2, 3]) {
  test(`node-redis in RESP${RESP} runs commands, transactions, scans, streams and subscriptions`, async (t) => {
    const { server, blocked } = await served(t, { password });
    const [redis, other] = [
      await nodeRedis(server, { RESP, password }),
      await nodeRedis(server, { RESP, password }),
    ];
    await redis.hSet("h", { a: 1 });
    assert.deepEqual({ ...(await redis.hGetAll("h")) }, { a: "1" });
    await redis.zAdd("z", { value: "m", score: 1.5 });
    assert.deepEqual(await redis.zRangeWithScores("z", 0, -1), [{ value: "m", score: 1.5 }]);
    assert.deepEqual(await redis.multi().incr("n").sAdd("s", "x").sMembers("s").exec(), [1, 1, ["x"]]);
    assert.deepEqual((await Array.fromAsync(redis.scanIterator({ TYPE: "set" }))).flat(), ["s"]);

    const popped = other.bzPopMin("later", 0);
    await blocked(1);
    await redis.zAdd("later", { value: "m", score: 2 });
    assert.deepEqual(await popped, { key: "later", value: "m", score: 2 });
    await redis.xAdd("log", "1-1", { f: "v" });
    assert.deepEqual({ ...(await redis.xRange("log", "-", "+"))[0].message }, { f: "v" });
    const { promise, resolve } = Promise.withResolvers();
    await other.sSubscribe("orders", resolve, true);
    await redis.sPublish("orders", BYTES);
    assert.deepEqual(await promise, BYTES);
    await Promise.all([redis.close(), other.close()]);
  });
}

test("connect-redis keeps an Express session", async (t) => {
  const { db, server } = await served(t);
  const client = await nodeRedis(server);
  const store = new RedisStore({ client, ttl: 600 });
  const site = express()
    .use(session({ store, secret: "test", resave: false, saveUninitialized: false }))
    .get("/", (request, response) => {
      request.session.views = (request.session.views ?? 0) + 1;
      response.json(request.session.views);
    })
    .listen(0, "127.0.0.1");
  t.after(() => site.close());
  await once(site, "listening");
  const url = `http://127.0.0.1:${site.address().port}/`;
  const first = await fetch(url);
  const headers = { cookie: first.headers.get("set-cookie").split(";")[0] };
  const visit = async () => (await fetch(url, { headers })).json();
  assert.deepEqual([await first.json(), await visit(), await store.length()], [1, 2, 1]);
  assert.ok(db.ttl(db.keys("sess:*")[0]) > 500);
  await store.clear();
  assert.equal(await visit(), 1);
  await client.close();
});
