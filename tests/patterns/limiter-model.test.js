// Each algorithm against a model that keeps every allowed call and finds times by trying each millisecond.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rateLimiter } from "brinkdb";
import { frozen } from "../support/clock.js";
import { seeded } from "../support/random.js";

const total = (calls) => calls.reduce((sum, call) => sum + call.cost, 0);

function bucketLevel(calls, now, { limit, window }) {
  let [level, last] = [0, 0];
  for (const { at, cost } of [...calls, { at: now, cost: 0 }]) {
    level = Math.max(0, level - (at - last) * limit) + cost * window;
    last = at;
  }
  return level;
}

function inWindow(calls, now, window, back) {
  return total(calls.filter(({ at }) => Math.floor(at / window) === Math.floor(now / window) - back));
}

/** What counts at `now`, times the window, so that it is a whole number. */
const LOAD = {
  "fixed-window": (calls, now, { window }) => inWindow(calls, now, window, 0) * window,
  "sliding-log": (calls, now, { window }) => total(calls.filter(({ at }) => at > now - window)) * window,
  "sliding-window": (calls, now, { window }) =>
    inWindow(calls, now, window, 0) * window + inWindow(calls, now, window, 1) * (window - (now % window)),
  "token-bucket": bucketLevel,
  "leaky-bucket": bucketLevel,
};

class Model {
  calls = [];
  blockedUntil = 0;

  constructor(rule) {
    this.rule = rule;
    this.capacity = (rule.burst ?? rule.limit) + (rule.algorithm === "leaky-bucket" ? 1 : 0);
  }

  remaining(now) {
    const load = LOAD[this.rule.algorithm](this.calls, now, this.rule);
    return now < this.blockedUntil ? -1 : this.capacity - Math.ceil(load / this.rule.window);
  }

  until(now, cost) {
    let wait = 0;
    while (this.remaining(now + wait) < cost) wait++;
    return wait;
  }

  call(now, cost, take) {
    const allowed = this.remaining(now) >= cost;
    const delayMs = allowed && this.rule.algorithm === "leaky-bucket" ? this.until(now, this.capacity) : 0;
    if (take && allowed) this.calls.push({ at: now, cost });
    if (take && !allowed && now >= this.blockedUntil) this.blockedUntil = now + (this.rule.blockFor ?? 0);
    return {
      allowed,
      limit: this.rule.limit,
      remaining: Math.max(0, this.remaining(now)),
      resetMs: this.until(now, this.capacity),
      retryAfterMs: allowed ? 0 : this.until(now, cost),
      delayMs,
    };
  }
}

for (const algorithm of Object.keys(LOAD)) {
  test(`${algorithm} agrees with its model`, async () => {
    const { db, clock } = frozen();
    for (let seed = 1; seed <= 40; seed++) {
      const random = seeded(seed);
      const rule = { algorithm, limit: 1 + random(12), window: 1 + random(60) };
      if (algorithm.endsWith("bucket") && seed % 2) rule.burst = 1 + random(8);
      if (seed % 4 === 0) rule.blockFor = 1 + random(80);
      const [limiter, model] = [rateLimiter(db, { name: `${seed}`, ...rule }), new Model(rule)];
      // A key that is not ASCII takes the long way into the engine.
      const key = seed % 3 ? "client" : "고객";

      for (let step = 0; step < 100; step++) {
        clock.now += [0, 0, 1, random(rule.window), random(3 * rule.window)][random(5)];
        const cost = random(3) ? 1 : random(model.capacity + 1);
        const take = random(5) > 0;
        const result = await (take ? limiter.limit(key, { cost }) : limiter.peek(key, { cost }));
        assert.deepEqual(result, model.call(clock.now, cost, take), `seed ${seed}, step ${step}`);
        if (take && result.allowed && cost > 0 && random(6) === 0) {
          assert.equal(await limiter.refund(result), true);
          model.calls.pop();
        }
      }
    }
  });
}

test("a long sliding log stays exact as its oldest calls fall out", async () => {
  const { db, clock } = frozen();
  const rule = { algorithm: "sliding-log", limit: 400, window: 1000 };
  const [limiter, times, random] = [rateLimiter(db, { name: "log", ...rule }), [], seeded(7)];
  for (let step = 0; step < 5000; step++) {
    clock.now += step % 1500 === 0 ? 900 : random(5);
    const counting = times.filter((at) => at > clock.now - rule.window);
    const { allowed, retryAfterMs } = await limiter.limit("k");
    assert.equal(allowed, counting.length < rule.limit);
    assert.equal(retryAfterMs, allowed ? 0 : counting[0] + rule.window - clock.now);
    if (allowed) times.push(clock.now);
  }
});

test("arithmetic is exact at the largest quota", async () => {
  const { db, clock } = frozen();
  const limit = 25_000_000_001;
  for (const algorithm of ["sliding-window", "token-bucket"]) {
    const limiter = rateLimiter(db, { name: algorithm, algorithm, limit, window: "1d" });
    assert.equal((await limiter.limit("k", { cost: limit })).remaining, 0);
    const cost = 12_345_678_901;
    const { retryAfterMs } = await limiter.limit("k", { cost });
    clock.now += retryAfterMs - 1;
    assert.equal((await limiter.limit("k", { cost })).allowed, false);
    clock.now += 1;
    assert.equal((await limiter.limit("k", { cost })).allowed, true);
  }
});

test("bytes that are not a limiter's state never crash it", async () => {
  const { db } = frozen();
  const random = seeded(3);
  const limiters = Object.keys(LOAD).map((algorithm) =>
    rateLimiter(db, { name: "x", algorithm, limit: 9, window: 500 }),
  );
  const outcomes = new Set();
  for (let round = 0; round < 4000; round++) {
    db.del("limit:x:{k}");
    const writer = limiters[random(5)];
    await writer.limit("k");
    const earlier = await writer.limit("k");
    const bytes = db.callBytes("GET", "limit:x:{k}");
    for (let flips = 1 + random(3); flips > 0; flips--) bytes[random(bytes.length)] = random(256);
    db.set("limit:x:{k}", Uint8Array.of(...Array.from({ length: random(40) }, () => random(256)), ...bytes));
    const outcome = limiters[random(5)].limit("k").then(() => writer.refund(earlier));
    outcomes.add(
      await outcome.then(
        () => "answered",
        (error) => error.code,
      ),
    );
  }
  assert.deepEqual([...outcomes].sort(), ["WRONGTYPE", "answered"]);
});
