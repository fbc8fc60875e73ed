import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { open } from "brinkdb";
import { run } from "../support/process.js";

/** A store whose clock and timers the test drives. */
function onFakeTime(t) {
  const timers = new Set();
  let now = 1_800_000_000_000;
  t.mock.method(globalThis, "setTimeout", (fire, delay) => {
    assert.ok(delay >= 0 && delay < 2 ** 31, `a delay of ${delay} overflows`);
    assert.equal(timers.size, 0, "a second timer");
    const timer = { fire, at: now + delay };
    timers.add(timer);
    return timer;
  });
  t.mock.method(globalThis, "clearTimeout", (timer) => timers.delete(timer));
  /** Lets time pass, and returns how many timers fired. */
  function pass(millis) {
    const end = now + millis;
    let fired = 0;
    for (const timer of timers) {
      if (timer.at > end) break;
      assert.ok(++fired < 1000, "the timer spins");
      now = timer.at;
      timers.delete(timer);
      timer.fire();
    }
    now = end;
    return fired;
  }
  return { db: open({ clock: () => now }), timers, pass };
}

test("a store with nothing to expire sets no timer", (t) => {
  const { db, timers } = onFakeTime(t);
  db.pipeline().set("a", 1).hset("h", "f", "v").del("a").exec();
  assert.equal(timers.size, 0);
});

test("due keys are reclaimed with no command, in several turns, and then the timer stops", (t) => {
  const { db, timers, pass } = onFakeTime(t);
  for (let at = 0; at < 20_000; at++) db.set(at, "v", "PX", 1000);
  assert.equal(pass(999), 0);
  assert.ok(pass(1000) > 4);
  assert.equal(timers.size, 0);
  assert.equal(db.dbsize(), 0);
});

test("an earlier deadline moves the one timer forward", (t) => {
  const { db, timers, pass } = onFakeTime(t);
  for (const seconds of [3000, 200, 10]) db.set(seconds, "v", "EX", seconds);
  assert.deepEqual([pass(11_000), pass(200_000), pass(3_000_000), timers.size], [1, 1, 1, 0]);
});

test("a renewed key outlives its first deadline, and is reclaimed at its second", (t) => {
  const { db, timers, pass } = onFakeTime(t);
  db.set("k", "v", "EX", 10);
  db.expire("k", 100);
  pass(99_000);
  assert.deepEqual([db.get("k"), pass(2000), timers.size], ["v", 1, 0]);
});

test("a deleted large value is freed with no command", (t) => {
  const { db, timers, pass } = onFakeTime(t);
  db.hset(
    "h",
    Array.from({ length: 100_000 }, (_, at) => at),
  );
  db.del("h");
  assert.ok(pass(0) > 4);
  assert.deepEqual([timers.size, db.stats().freeingBytes], [0, 0]);
});

test("a time to live of months, or for ever, does not overflow the timer", (t) => {
  const { db, pass } = onFakeTime(t);
  const day = 86_400_000;
  db.set("for ever", "v", "PXAT", 2n ** 63n - 2n);
  db.set("months", "v", "PX", 90 * day);
  assert.ok(pass(89 * day) <= 4);
  assert.equal(db.dbsize(), 2);
  assert.equal(pass(2 * day), 1);
  assert.deepEqual(db.keys("*"), ["for ever"]);
});

test("close clears the timer", (t) => {
  const { db, timers } = onFakeTime(t);
  db.set("k", "v", "EX", 10);
  assert.equal(timers.size, 1);
  db.close();
  assert.equal(timers.size, 0);
});

test("a pending deadline does not keep the process alive", async () => {
  const program = `import { open } from "brinkdb"; console.log(open().set("k", "v", "EX", 3600));`;
  const cwd = fileURLToPath(new URL(".", import.meta.url));
  assert.equal(await run(process.execPath, ["--input-type=module", "-e", program], { cwd }), "OK\n");
});
