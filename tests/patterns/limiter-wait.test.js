import assert from "node:assert/strict";
import { test } from "node:test";
import { open, rateLimiter } from "brinkdb";
import { START } from "../support/clock.js";

/** A limiter on mocked time. `pass` moves that on a millisecond at a time, and lets promises settle. */
function setUp(t, options) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"], now: START });
  const limiter = rateLimiter(open(), {
    name: "a",
    algorithm: "token-bucket",
    limit: 1,
    window: 100,
    ...options,
  });
  const pass = async (millis) => {
    for (let step = 0; step <= millis; step++) {
      t.mock.timers.tick(step > 0 ? 1 : 0);
      await new Promise(setImmediate);
    }
  };
  const timed = (promise) => promise.then(({ allowed }) => [allowed, Date.now() - START]);
  return { limiter, pass, timed };
}

for (const algorithm of ["token-bucket", "leaky-bucket", "sliding-log"]) {
  test(`callers of wait pass in order, each at its time, under ${algorithm}`, async (t) => {
    const { limiter, pass, timed } = setUp(t, { algorithm, blockFor: "1h" });
    const waits = Array.from({ length: 15 }, () => timed(limiter.wait("k")));
    await pass(1400);
    assert.deepEqual(
      await Promise.all(waits),
      waits.map((_, at) => [true, at * 100]),
    );
  });
}

test("wait gives up as soon as it knows that the timeout is too short", async (t) => {
  const { limiter, pass, timed } = setUp(t);
  await limiter.limit("k");
  const waits = [50, 100, 60].map((timeout) => timed(limiter.wait("k", { timeout })));
  await pass(100);
  assert.deepEqual(await Promise.all(waits), [
    [false, 0],
    [true, 100],
    [false, 60],
  ]);
});

test("an aborted wait rejects with the reason, and leaves its place to the next", async (t) => {
  for (const algorithm of ["token-bucket", "leaky-bucket"]) {
    const { limiter, pass, timed } = setUp(t, { algorithm });
    await limiter.limit("k");
    const controller = new AbortController();
    const aborted = assert.rejects(limiter.wait("k", { signal: controller.signal }), /changed my mind/);
    await pass(30);
    controller.abort(new Error("changed my mind"));
    await aborted;
    const next = timed(limiter.wait("k"));
    await pass(70);
    assert.deepEqual(await next, [true, 100]);
    t.mock.timers.reset();
  }
});

test("a wait of 30 days does not end early", async (t) => {
  const { limiter, pass, timed } = setUp(t, { window: "30d" });
  await limiter.limit("k");
  const wait = timed(limiter.wait("k"));
  await pass(1);
  for (const step of [2 ** 31 - 2, 30 * 86_400_000 - 2 ** 31 + 1]) {
    t.mock.timers.tick(step);
    await pass(0);
  }
  assert.deepEqual(await wait, [true, 30 * 86_400_000]);
});
