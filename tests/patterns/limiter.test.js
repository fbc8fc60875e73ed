import assert from "node:assert/strict";
import { test } from "node:test";
import { limitAll, open, rateLimiter } from "brinkdb";
import { frozen, START } from "../support/clock.js";

const NOT_QUEUING = ["fixed-window", "sliding-window", "sliding-log", "token-bucket"];
const ALGORITHMS = [...NOT_QUEUING, "leaky-bucket"];

async function passes(limiter, calls, key = "k") {
  let allowed = 0;
  for (let call = 0; call < calls; call++) allowed += (await limiter.limit(key)).allowed;
  return allowed;
}

test("one call in ten seconds allows the first and denies the second", async () => {
  for (const algorithm of NOT_QUEUING) {
    const limiter = rateLimiter(frozen().db, { name: "a", algorithm, limit: 1, window: "10s" });
    assert.deepEqual([(await limiter.limit("k")).allowed, (await limiter.limit("k")).allowed], [true, false]);
  }
});

test("a sliding window weighs the last window by its overlap", async () => {
  const { db, clock } = frozen();
  const limiter = rateLimiter(db, { name: "a", limit: 10, window: "10s" });
  clock.now = START + 9000;
  assert.equal(await passes(limiter, 10), 10);
  clock.now = START + 12_000;
  const results = [await limiter.limit("k"), await limiter.limit("k"), await limiter.limit("k")];
  assert.deepEqual(
    results.map(({ allowed, remaining }) => [allowed, remaining]),
    [
      [true, 1],
      [true, 0],
      [false, 0],
    ],
  );
});

test("a sliding log counts each call of one millisecond", async () => {
  const limiter = rateLimiter(frozen().db, { name: "a", algorithm: "sliding-log", limit: 3, window: "1s" });
  assert.equal(await passes(limiter, 5), 3);
});

test("a leaky bucket spaces calls, and queues up to its burst", async () => {
  const limiter = rateLimiter(frozen().db, {
    name: "a",
    algorithm: "leaky-bucket",
    limit: 4,
    window: "1s",
    burst: 2,
  });
  const results = await Promise.all([1, 2, 3, 4].map(() => limiter.limit("k")));
  assert.deepEqual(
    results.map((result) => result.allowed && result.delayMs),
    [0, 250, 500, false],
  );
  assert.equal(await limiter.refund(results[1]), false, "a later call has been told its turn");
  assert.equal(await limiter.refund(results[2]), true);
  assert.equal((await limiter.limit("k")).delayMs, 500);
});

test("state expires by itself", async () => {
  const { db, clock } = frozen();
  for (const algorithm of ALGORITHMS)
    await rateLimiter(db, { name: algorithm, algorithm, limit: 1, window: "10s" }).limit("k");
  assert.equal(db.dbsize(), 5);
  clock.now += 60_000;
  assert.equal(db.dbsize(), 0);
});

test("a window of 30 days holds, and overflows no timer", async (t) => {
  const warnings = t.mock.method(process, "emitWarning");
  for (const algorithm of NOT_QUEUING) {
    const { db, clock } = frozen();
    const limiter = rateLimiter(db, { name: "a", algorithm, limit: 1, window: "30d" });
    await limiter.limit("k");
    clock.now += 1000;
    await new Promise((resolve) => setTimeout(resolve, 3));
    assert.equal((await limiter.limit("k")).allowed, false);
  }
  assert.equal(warnings.mock.callCount(), 0);
});

test("a refund gives back once, and only what still counts", async () => {
  for (const algorithm of NOT_QUEUING) {
    const { db, clock } = frozen();
    const limiter = rateLimiter(db, { name: "a", algorithm, limit: 3, window: "1s" });
    const [first, old] = [await limiter.limit("k", { cost: 2 }), await limiter.limit("k")];
    assert.equal(await limiter.refund(await limiter.limit("k")), false, "a denied call took nothing");
    assert.deepEqual([await limiter.refund(first), await limiter.refund(first)], [true, false]);
    assert.equal((await limiter.peek("k")).remaining, 2);
    await assert.rejects(limiter.refund({ ...old }), { code: "INVALID" });

    clock.now += 2000;
    assert.equal(await passes(limiter, 3), 3);
    assert.equal(await limiter.refund(old), false, algorithm);
    assert.equal(await passes(limiter, 1), 0);
  }
});

test("a block denies a key for its whole time, until it is reset", async () => {
  const { db, clock } = frozen();
  const limiter = rateLimiter(db, { name: "a", limit: 5, window: "1s" });
  await limiter.block("k", "1h");
  await limiter.block("k", "1s");
  clock.now += 60_000;
  const { allowed, remaining, retryAfterMs } = await limiter.limit("k");
  assert.deepEqual([allowed, remaining, retryAfterMs], [false, 0, 3_540_000]);
  assert.equal(await passes(limiter, 1, "other"), 1);
  assert.equal(
    await passes(rateLimiter(db, { name: "a", algorithm: "token-bucket", limit: 5, window: "1m" }), 1),
    0,
  );
  await limiter.reset("k");
  assert.equal(await passes(limiter, 9), 5);
});

test("several limits on one key are taken all or none", async () => {
  const { db, clock } = frozen();
  const limits = [
    { limit: 2, window: "1s" },
    { limit: 3, window: "1m" },
  ];
  const limiter = rateLimiter(db, { name: "a", algorithm: "fixed-window", limits });
  assert.equal(await passes(limiter, 10), 2);
  clock.now += 1000;
  const last = await limiter.limit("k");
  assert.deepEqual(last, {
    allowed: true,
    limit: 3,
    remaining: 0,
    resetMs: 59_000,
    retryAfterMs: 0,
    delayMs: 0,
  });
  assert.equal((await limiter.limit("k")).retryAfterMs, 59_000);
  await limiter.refund(last);
  assert.equal(await passes(limiter, 10), 1);
  await limiter.reset("k");
  assert.equal(db.dbsize(), 0);
});

test("limitAll takes from several limiters, or from none", async () => {
  const { db } = frozen();
  const byAddress = rateLimiter(db, { name: "address", limit: 10, window: "1m" });
  const byUser = rateLimiter(db, { name: "user", limit: 1, window: "1m", blockFor: "1h" });
  const both = () =>
    limitAll([
      [byAddress, "203.0.113.9", { cost: 4 }],
      [byUser, "u1"],
    ]);
  const first = await both();
  assert.deepEqual([first.allowed, (await both()).retryAfterMs], [true, 3_600_000]);
  assert.equal((await byAddress.peek("203.0.113.9")).remaining, 6);
  await byUser.refund(first);
  assert.equal((await byAddress.peek("203.0.113.9")).remaining, 10);

  await assert.rejects(
    limitAll([
      [byUser, "u"],
      [byUser, "u"],
    ]),
    /named twice/,
  );
  await assert.rejects(
    limitAll([
      [byUser, "u"],
      [rateLimiter(open(), { name: "b", limit: 1, window: 1 }), "u"],
    ]),
    /one store/,
  );
});

test("changed options keep what was used, and free a client within the new rule's time", async () => {
  for (const before of ALGORITHMS) {
    for (const algorithm of NOT_QUEUING) {
      const { db, clock } = frozen();
      await passes(rateLimiter(db, { name: "a", algorithm: before, limit: 500, window: "30d" }), 500);
      const limiter = rateLimiter(db, { name: "a", algorithm, limit: 2, window: "1s" });
      const { allowed, retryAfterMs } = await limiter.limit("k");
      assert.ok(!allowed && retryAfterMs <= 2000, `${before} to ${algorithm}`);
      clock.now += retryAfterMs;
      assert.equal(await passes(limiter, 1), 1);
    }
  }
});

test("a lowered limit leaves no debt", async () => {
  for (const algorithm of ALGORITHMS) {
    const { db, clock } = frozen();
    await passes(rateLimiter(db, { name: "a", algorithm, limit: 500, window: "1s" }), 500);
    const limiter = rateLimiter(db, { name: "a", algorithm, limit: 2, window: "1s" });
    assert.equal(await passes(limiter, 1), 0);
    clock.now += 1500;
    assert.equal(await passes(limiter, 1), 1, algorithm);
  }
});

test("no name and key can spell those of another limiter", async () => {
  const { db } = frozen();
  const pairs = [
    ["a", "b:c"],
    ["a:b", "c"],
    ["a%3ab", "c"],
    ["a", "}:{c"],
    ["a:{", "c"],
    ["a", "x".repeat(5000)],
  ];
  for (const [name, key] of pairs)
    assert.equal(await passes(rateLimiter(db, { name, limit: 1, window: "1m" }), 2, key), 1);
});

test("in a full store known clients are still counted, and new ones get OOM", async () => {
  const { db, clock } = frozen({ maxMemory: "64kb" });
  const limiter = rateLimiter(db, { name: "a", algorithm: "sliding-log", limit: 200, window: "1m" });
  await limiter.limit("known");
  await assert.rejects(
    async () => {
      for (let client = 0; ; client++) await limiter.limit(`flood-${client}`);
    },
    { code: "OOM" },
  );
  assert.equal(await passes(limiter, 300, "known"), 199);
  await assert.rejects(
    limitAll([
      [limiter, "flood-1"],
      [limiter, "new"],
    ]),
    { code: "OOM" },
  );
  assert.equal((await limiter.peek("flood-1")).remaining, 199);
  clock.now += 60_000;
  assert.equal(await passes(limiter, 1, "new"), 1);
});

test("a bad option throws at construction and is named", () => {
  const good = { name: "a", limit: 1, window: "1s" };
  const bad = [
    [{ name: undefined }, /name/],
    [{ limit: 0 }, /limit/],
    [{ limit: "5" }, /limit/],
    [{ limit: 1e15, window: "1d" }, /limit/],
    [{ window: "10" }, /window .* unit/],
    [{ window: 0 }, /window/],
    [{ algorithm: "gcra" }, /algorithm .* token-bucket/],
    [{ burst: 2 }, /burst/],
    [{ blockFor: "soon" }, /blockFor/],
    [{ windowMs: 1000 }, /windowMs/],
    [{ limits: [good] }, /limit/],
  ];
  for (const [change, message] of bad) {
    assert.throws(() => rateLimiter(open(), { ...good, ...change }), { code: "INVALID", message });
  }
  assert.throws(() => rateLimiter(good), /takes a store first/);
});

test("a missing key or an impossible cost is an error, and takes nothing", async () => {
  const { db } = frozen();
  const limiter = rateLimiter(db, { name: "a", algorithm: " Token-Bucket", limit: 5, window: " 1.5 H" });
  for (const key of [undefined, "", 7])
    await assert.rejects(limiter.limit(key), { code: "INVALID", message: /key/ });
  for (const cost of [-1, 1.5, "2"])
    await assert.rejects(limiter.limit("k", { cost }), { code: "INVALID", message: /cost/ });
  await assert.rejects(limiter.limit("k", { cost: 6 }), { code: "COST" });
  assert.equal(db.dbsize(), 0);
});
