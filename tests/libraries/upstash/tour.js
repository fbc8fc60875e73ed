// What an app does with Upstash's libraries, for any way of reaching a store.
import assert from "node:assert/strict";
import { Ratelimit } from "@upstash/ratelimit";

/** The next event of a subscriber. */
function next(subscriber, type) {
  return new Promise((resolve) => subscriber.on(type, resolve));
}

export async function commands(redis) {
  const user = { name: "Zoë", tags: ["a"], admin: true };
  assert.equal(await redis.set("user", user, { ex: 100 }), "OK");
  assert.deepEqual(await redis.get("user"), user);
  await redis.hset("hash", user);
  assert.deepEqual(await redis.hgetall("hash"), user);
  await redis.zadd("board", { score: 1.5, member: "OK" });
  assert.deepEqual(await redis.zrange("board", 0, -1, { withScores: true }), ["OK", 1.5]);
  assert.deepEqual(await redis.pipeline().incr("n").get("missing").exec(), [1, null]);
  assert.deepEqual(await redis.multi().incr("n").get("n").exec(), [2, 2]);
  const [failed, passed] = await Promise.allSettled([redis.lpush("user", 1), redis.incr("n")]);
  assert.deepEqual([failed.reason.name, passed.value], ["UpstashError", 3]);
  assert.match(failed.reason.message, /WRONGTYPE/);
}

export async function messages(redis) {
  const [plain, pattern] = [redis.subscribe("news"), redis.psubscribe("n*")];
  assert.deepEqual(await Promise.all([next(plain, "subscribe"), next(pattern, "psubscribe")]), [1, 1]);
  for (const message of [{ a: "é,b" }, "two\r\nlines"]) {
    const heard = Promise.all([next(plain, "message"), next(pattern, "pmessage")]);
    assert.equal(await redis.publish("news", message), 2);
    assert.deepEqual(await heard, [
      { channel: "news", message },
      { pattern: "n*", channel: "news", message },
    ]);
  }
  await Promise.all([plain.unsubscribe(), pattern.unsubscribe()]);
  while ((await redis.publish("news", "anyone?")) > 0);
}

export async function scripts(redis) {
  const script = redis.createScript("return {redis.call('INCRBY', KEYS[1], ARGV[1]), 'OK', {'é'}}");
  assert.deepEqual(await script.exec(["total"], ["5"]), [5, "OK", ["é"]]);
  await redis.eval("redis.call('SELECT', 1)", [], []);
  assert.equal(await redis.get("total"), 5);
  await assert.rejects(redis.eval("return {1, {err = 'ERR inner'}}", [], []), /ERR inner/);
}

export async function limits(redis) {
  // So long that no window ends during the test.
  const window = "10000 d";
  const limiters = {
    fixed: Ratelimit.fixedWindow(3, window),
    sliding: Ratelimit.slidingWindow(3, window),
    bucket: Ratelimit.tokenBucket(1, window, 3),
  };
  for (const [prefix, limiter] of Object.entries(limiters)) {
    const ratelimit = new Ratelimit({ redis, limiter, prefix, ephemeralCache: false, timeout: 0 });
    const results = await Promise.all(Array.from({ length: 8 }, () => ratelimit.limit("ada")));
    const passed = results.filter(({ success }) => success).map(({ remaining }) => remaining);
    assert.deepEqual(passed.sort(), [0, 1, 2], prefix);
    assert.equal((await ratelimit.getRemaining("ada")).remaining, 0);
    await ratelimit.resetUsedTokens("ada");
    assert.equal((await ratelimit.limit("ada")).remaining, 2);
  }
  const counted = new Ratelimit({
    redis,
    limiter: Ratelimit.fixedWindow(1, window),
    analytics: true,
    timeout: 0,
  });
  for (const _ of [1, 2]) await (await counted.limit("ada")).pending;
  assert.deepEqual(await counted.analytics.getUsage(Date.now() - 7_200_000), {
    ada: { success: 1, blocked: 1 },
  });
}
