// Limiters, locks, adapters and caches that were written for Redis, unchanged.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { createKeyv } from "@keyv/redis";
import { createAdapter, createShardedAdapter } from "@socket.io/redis-adapter";
import { open } from "brinkdb/lua";
import express from "express";
import { rateLimit } from "express-rate-limit";
import Redis5 from "ioredis";
import Redis6 from "ioredis6";
import { RedisStore } from "rate-limit-redis";
import { RateLimiterRedis } from "rate-limiter-flexible";
import Redlock from "redlock";
import { Server } from "socket.io";
import { io } from "socket.io-client";
import { served, until } from "../server/served.js";
import { inProcess } from "./support.js";

async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

for (const [version, Redis] of Object.entries({ 5: Redis5, 6: Redis6 })) {
  test(`rate-limiter-flexible on ioredis ${version} admits its points across clients`, async (t) => {
    const { db, connect } = inProcess(t, open(), Redis);
    const limiters = [1, 2].map(
      () => new RateLimiterRedis({ storeClient: connect(), points: 5, duration: 600 }),
    );
    const results = await Promise.allSettled(
      Array.from({ length: 12 }, (_, at) => limiters[at % 2].consume("ada")),
    );
    assert.deepEqual(results.flatMap(({ value }) => value?.remainingPoints ?? []).sort(), [0, 1, 2, 3, 4]);
    assert.ok(results.every(({ value, reason }) => (value ?? reason).msBeforeNext > 500_000));
    // The client must then send the script again.
    db.call("SCRIPT", "FLUSH");
    assert.equal((await limiters[0].reward("ada", 10)).remainingPoints, 3);
    await limiters[0].block("bob", 600);
    await assert.rejects(limiters[1].consume("bob"), { remainingPoints: 0 });
  });
}

test("rate-limit-redis limits an Express app, and loads its script again when that is gone", async (t) => {
  const { db, connect } = inProcess(t);
  const redis = connect();
  const store = new RedisStore({ sendCommand: (...words) => redis.call(...words) });
  const limiter = rateLimit({ store, limit: 2, windowMs: 600_000, keyGenerator: () => "ada" });
  const url = await listen(t, createServer(express().use(limiter, (_, response) => response.end())));
  const status = async () => (await fetch(url, { method: "HEAD" })).status;
  assert.equal(await status(), 200);
  db.call("SCRIPT", "FLUSH");
  assert.deepEqual([await status(), await status()], [200, 429]);
  assert.equal((await store.get("ada")).totalHits, 3);
  await store.resetKey("ada");
  assert.equal(await status(), 200);
});

test("redlock holds, extends and releases a lock on a quorum of stores", async (t) => {
  let now = Date.now();
  const stores = [1, 2, 3].map(() => inProcess(t, open({ clock: () => now })));
  const [mine, theirs] = [1, 2].map(
    () =>
      new Redlock(
        stores.map(({ connect }) => connect()),
        { retryCount: 0 },
      ),
  );
  const lock = await mine.lock(["a", "b"], 60_000);
  await assert.rejects(theirs.lock("a", 60_000), { name: "LockError" });
  await lock.extend(120_000);
  assert.equal(stores[2].db.pttl("b"), 120_000);
  await lock.unlock();
  const lapsing = await theirs.lock("a", 60_000);
  now += 60_001;
  await mine.lock("a", 60_000);
  await assert.rejects(lapsing.extend(60_000), { name: "LockError" });
});

for (const [kind, adapter] of Object.entries({ plain: createAdapter, sharded: createShardedAdapter })) {
  test(`@socket.io/redis-adapter, ${kind}, joins two servers`, async (t) => {
    const stops = [];
    t.after(() => Promise.all(stops.map((stop) => stop())));
    const { connect } = inProcess(t);
    const [near, far] = await Promise.all(
      [1, 2].map(async () => {
        const [http, clients] = [createServer(), [connect(), connect()]];
        const server = new Server(http, { adapter: adapter(...clients) });
        server.on("connection", (socket) => socket.join("room"));
        stops.push(() => server.close().then(() => Promise.all(clients.map((client) => client.quit()))));
        return { server, url: await listen(t, http) };
      }),
    );
    const client = io(far.url, { transports: ["websocket"], reconnection: false });
    await once(client, "connect");
    await until(async () => (await near.server.in("room").fetchSockets()).length === 1);
    const bytes = Buffer.from([0, 255, 13, 10]);
    near.server.to("room").emit("news", "hello", bytes);
    assert.deepEqual(await once(client, "news"), ["hello", bytes]);
    far.server.on("sum", (a, b, answer) => answer(a + b));
    assert.deepEqual(await near.server.serverSideEmitWithAck("sum", 2, 3), [5]);
    client.close();
  });
}

test("@keyv/redis keeps, expires, lists and clears values", async (t) => {
  let ahead = 0;
  const { db, server } = await served(t, {}, open({ clock: () => Date.now() + ahead }));
  const keyv = createKeyv(server.url, { namespace: "app" });
  db.set("other", 1);
  await keyv.set("brief", 1, 60_000);
  await keyv.setMany([
    { key: "a", value: { name: "Zoë" } },
    { key: "b", value: [2] },
  ]);
  assert.deepEqual(await keyv.getMany(["a", "brief", "none"]), [{ name: "Zoë" }, 1, undefined]);
  ahead = 61_000;
  assert.deepEqual([await keyv.has("brief"), await keyv.delete("a")], [false, true]);
  assert.deepEqual(await Array.fromAsync(keyv.iterator()), [["b", [2]]]);
  await keyv.clear();
  assert.deepEqual(db.keys("*"), ["other"]);
  await keyv.disconnect();
});
