import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { locks, open } from "brinkdb";
import { sleep, times, until } from "../stores/suite/assert.js";
import { frozen } from "../support/clock.js";

const LOCK = "{lock:default}:k:";
const LONG = { ttl: "1h", wait: "1h" };

/** Asks as a waiter does, with nobody behind it to hear the bell. */
function ask(db, ticket = 0) {
  const [token, , given] = db.call(
    "LOCK.ACQUIRE",
    LOCK,
    "{lock:default}:fence",
    60_000,
    0,
    3_600_000,
    ticket,
  );
  return { token, ticket: given };
}

/** Moves a fake clock on until the promise settles. */
async function passing(db, clock, promise) {
  let isDone = false;
  const result = promise.finally(() => (isDone = true));
  for (await sleep(0); !isDone; await sleep(0)) {
    clock.now += 100;
    db.ping();
  }
  return result;
}

test("a thousand waiters run one at a time, in order, for a few commands each", async () => {
  const db = open();
  const order = [];
  await Promise.all(
    times(1000, (at) =>
      locks(db).run("k", LONG, async () => {
        order.push(at);
        await null;
        order.push(at);
      }),
    ),
  );
  assert.deepEqual(
    order,
    times(2000, (at) => at >> 1),
  );
  assert.ok(db.stats().commands < 20_000);
  assert.equal(db.dbsize(), 1);
});

test("waiters send nothing while they wait, and a newcomer does not pass them", async () => {
  const { db } = frozen();
  const guard = locks(db);
  const lease = await guard.acquire("k", LONG);
  const waiters = times(5, () => guard.run("k", LONG, () => {}));
  await sleep(10);
  const { commands } = db.stats();
  await sleep(150);
  assert.equal(db.stats().commands, commands);
  const [, newcomer] = await Promise.all([lease.release(), guard.acquire("k")]);
  assert.equal(newcomer, null);
  await Promise.all(waiters);
});

test("waiters are woken in turn by leases that merely expire, shortened ones too", async () => {
  const guard = locks(open());
  const lease = await guard.acquire("k", LONG);
  const waiters = times(4, () => guard.acquire("k", { ttl: 20, wait: Number.POSITIVE_INFINITY }));
  await sleep(5);
  await lease.extend(20);
  const leases = await Promise.all(waiters);
  for (let at = 1; at < 4; at++) assert.ok(leases[at].expiresAt >= leases[at - 1].expiresAt + 20);
});

test("a waiter that times out or is aborted leaves the line at once, and takes nothing", async () => {
  const { db } = frozen();
  const [guard, controller] = [locks(db), new AbortController()];
  const lease = await guard.acquire("k", LONG);
  const impatient = guard.acquire("k", { wait: 20 });
  const aborted = guard.acquire("k", { ...LONG, signal: controller.signal });
  const last = guard.acquire("k", LONG);
  assert.equal(await impatient, null);
  // Its turn has come, but it has not yet taken the lock.
  void lease.release();
  controller.abort(new Error("enough"));
  await assert.rejects(aborted, /enough/);
  assert.equal(await (await last).release(), true);
  assert.equal(db.dbsize(), 1);
});

test("an abort that crosses the reply gives the lock back", async () => {
  const [guard, controller] = [locks(open()), new AbortController()];
  const taken = guard.acquire("k", { signal: controller.signal });
  controller.abort();
  await assert.rejects(taken, { name: "AbortError" });
  assert.ok(await guard.acquire("k"));
});

for (const [dead, most] of [
  [1, 1100],
  [2, 4100],
  [30, 4100],
  [100, 16_100],
]) {
  test(`${dead} dead waiters hold up the line for at most ${most} ms of the store's time`, async () => {
    const { db, clock } = frozen();
    const guard = locks(db);
    const lease = await guard.acquire("k", LONG);
    times(dead, () => ask(db));
    const waiters = Promise.all(times(3, () => guard.run("k", LONG, ({ token }) => [token, clock.now])));
    await sleep(0);
    const since = clock.now;
    await lease.release();
    const [first, second, third] = await passing(db, clock, waiters);
    assert.ok(first[0] < second[0] && second[0] < third[0]);
    assert.ok(third[1] - since <= most, `${third[1] - since}`);
  });
}

test("a dead waiter never owns the lock, and one that was only slow has its place again", async () => {
  const { db, clock } = frozen();
  const guard = locks(db);
  const lease = await guard.acquire("k");
  const { ticket } = ask(db);
  await lease.release();
  assert.deepEqual([await guard.acquire("k"), db.exists(LOCK)], [null, 0]);
  clock.now += 1000;
  const next = await guard.acquire("k");
  const later = ask(db).ticket;
  assert.equal(ask(db, ticket).token, 0);
  await next.release();
  assert.equal(ask(db, later).token, 0);
  assert.ok(ask(db, ticket).token > next.token);
});

test("closing the store ends a wait", async () => {
  const db = open();
  await locks(db).acquire("k");
  const waiting = locks(db).acquire("k", LONG);
  await sleep(0);
  db.close();
  await assert.rejects(waiting, { code: "CLOSED" });
});

test("run gives the work's outcome and releases, or fails with LOCKED", async () => {
  const guard = locks(open());
  assert.equal(await guard.run("k", async () => 7), 7);
  await assert.rejects(
    guard.run("k", () => guard.run("k", () => assert.fail("ran twice"))),
    { code: "LOCKED" },
  );
  assert.ok(await guard.acquire("k"));
});

test("run renews its lease, and aborts its signal once that is lost", async () => {
  const { db, clock } = frozen();
  await locks(db).run("k", { ttl: 900 }, async (lease, signal) => {
    for (let round = 0; round < 2; round++) {
      clock.now += 800;
      await until(() => lease.expiresAt === clock.now + 900);
    }
    assert.deepEqual([signal.aborted, await locks(db).acquire("k")], [false, null]);
    db.del(LOCK);
    await locks(db).acquire("k");
    await once(signal, "abort");
    assert.equal(signal.reason.code, "LOST");
  });
  assert.equal(db.exists(LOCK), 1);
});

test("run outlasts a failed renewal, and aborts its signal if none succeeds in time", async () => {
  let failures = 0;
  const clock = () => {
    if (failures-- > 0) throw new Error("the store is away");
    return 1_800_000_000_000;
  };
  await locks(open({ clock })).run("k", { ttl: 1200 }, async (_, signal) => {
    failures = 1;
    await until(() => failures < 0);
    assert.equal(signal.aborted, false);
    failures = Number.POSITIVE_INFINITY;
    await once(signal, "abort");
    assert.deepEqual([signal.reason.code, signal.reason.cause.message], ["LOST", "the store is away"]);
  });
});

test("run passes on the caller's abort, and keeps the lock until the work has stopped", async () => {
  const [guard, controller] = [locks(open()), new AbortController()];
  await guard.run("k", { signal: controller.signal }, async (_, signal) => {
    controller.abort("stop");
    assert.deepEqual([signal.reason, await guard.acquire("k")], ["stop", null]);
  });
});
