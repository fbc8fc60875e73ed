import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { open } from "brinkdb";
import { connector } from "brinkdb/ioredis";
import { openFile } from "brinkdb/node";
import Redis5 from "ioredis";
import Redis6 from "ioredis6";
import { inRoot } from "../../scripts/shell.js";
import { MB, until } from "../server/served.js";
import { DENO_ENV } from "../stores/deno/run.js";
import { run, temporaryFolder } from "../support/process.js";
import { inProcess } from "./support.js";

const BYTES = Buffer.from([0, 255, 13, 10]);
const STORES = { memory: open, "a folder": () => openFile(temporaryFolder()) };

for (const [version, Redis] of Object.entries({ 5: Redis5, 6: Redis6 })) {
  for (const [place, openStore] of Object.entries(STORES)) {
    test(`ioredis ${version} on ${place} runs commands, transactions, waits and subscriptions`, async (t) => {
      const { db, connect } = inProcess(t, await openStore(), Redis);
      const [redis, other] = [connect(), connect()];
      await redis.set("bytes", BYTES);
      assert.deepEqual(Buffer.from(await db.callBytes("GET", "bytes")), BYTES);
      await assert.rejects(redis.lpush("bytes", "x"), /^ReplyError: WRONGTYPE/);

      await redis.watch("n");
      await other.incr("n");
      assert.equal(await redis.multi().incr("n").exec(), null);
      assert.deepEqual(await redis.multi().incr("n").exec(), [[null, 2]]);

      const popped = other.brpop("jobs", 0);
      await until(async () => /blocked_clients:1/.test(await redis.info("clients")));
      await db.lpush("jobs", "a");
      assert.deepEqual(await popped, ["jobs", "a"]);
      assert.equal(await other.brpop("jobs", 0.01), null);

      await other.subscribe("news");
      const [heard] = await Promise.all([once(other, "message"), db.publish("news", "hello")]);
      assert.deepEqual(heard, ["news", "hello"]);
      assert.equal(await connect({ db: 3 }).get("n"), null);
    });
  }

  test(`ioredis ${version} comes back after it is killed, and leaves nothing behind when it goes`, async (t) => {
    const { db, connect } = inProcess(t, open(), Redis);
    const redis = connect({ retryStrategy: () => 1 });
    db.client("KILL", "ID", await redis.client("ID"));
    await once(redis, "ready");
    const copy = redis.duplicate();
    const waiting = assert.rejects(copy.blpop("jobs", 0), /Connection is closed/);
    await until(() => /blocked_clients:1/.test(db.info("clients")));
    const hasty = connect();
    for (const client of [copy, hasty]) client.disconnect();
    await Promise.all([redis.quit(), waiting, ...[redis, hasty].map((client) => once(client, "end"))]);
    assert.equal(db.client("LIST"), open().client("LIST"));
  });

  test(`ioredis ${version} ends with an error when the store is closed`, async (t) => {
    const { db, connect } = inProcess(t, open(), Redis);
    const redis = connect({ retryStrategy: () => 1 });
    await redis.ping();
    db.close();
    const [error] = await once(redis, "error");
    assert.equal(error.code, "CLOSED");
    await assert.rejects(redis.ping(), /Connection is closed/);
  });
}

test("a long pipeline with large replies is answered whole and in order", async (t) => {
  const redis = inProcess(t, open()).connect();
  await redis.set("large", "x".repeat(MB));
  const pipeline = redis.pipeline();
  for (let at = 0; at < 5000; at++) at % 100 ? pipeline.incr("n") : pipeline.getBuffer("large");
  const [replies, last] = await Promise.all([pipeline.exec(), redis.get("n")]);
  assert.deepEqual([replies[4900][1].length, replies[4999][1], last], [MB, 4950, "4950"]);
});

test("a client that is always busy lets timers run", async (t) => {
  const { db, connect } = inProcess(t, open());
  const redis = connect();
  await redis.ping();
  setTimeout(() => db.set("done", 1));
  let polls = 0;
  while (!(await redis.get("done"))) assert.ok(++polls < 1e6);
});

test("what is no store is refused", () => {
  assert.throws(() => connector({}), /connector takes a store/);
});

for (const command of [
  ["node"],
  ["bun"],
  ["deno", "run", "--no-lock", "--allow-env", "--allow-read", "--allow-sys"],
]) {
  test(`${command[0]}: open clients and subscriptions do not keep the process alive`, async () => {
    const args = [...command.slice(1), inRoot("tests/libraries/idle.js")];
    assert.equal(await run(command[0], args, { env: DENO_ENV }), "hello\nhello\n");
  });
}
