import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { open } from "brinkdb";
import { frozen } from "../support/clock.js";
import { seeded } from "../support/random.js";

const WAITING = Symbol("waiting");
const stateOf = (promise) => Promise.race([promise, turn(WAITING)]);

test("a blocking command is a promise even when it need not wait", async () => {
  const db = open();
  db.rpush("jobs", "a");
  const reply = db.blpop("none", "jobs", 0);
  assert.ok(reply instanceof Promise);
  assert.deepEqual(await reply, ["jobs", "a"]);
});

test("mistakes are rejections, with Redis's messages", async () => {
  const db = open();
  db.set("text", "v");
  await assert.rejects(db.blpop("text", 0), { code: "WRONGTYPE" });
  await assert.rejects(db.blpop("jobs", -1), /timeout is negative/);
  await assert.rejects(db.blpop("jobs"), /wrong number of arguments/);
  await assert.rejects(db.blpop("jobs", 0, { signal: "soon" }), /AbortSignal/);
  await assert.rejects(db.blpop("jobs", 0, { sginal: 1 }), /sginal/);
});

test("waiters are served in order of arrival, whichever keys they name", async () => {
  const db = open();
  const waiters = [db.blpop("a", "b", 0), db.blpop("b", 0), db.blpop("b", "b", 0), db.blpop("a", "b", 0)];
  assert.equal(db.rpush("b", 1, 2, 3), 3);
  const served = ["1", "2", "3"].map((job) => ["b", job]);
  assert.deepEqual(await Promise.all(waiters.map(stateOf)), [...served, WAITING]);
  db.rpush("a", 4);
  assert.deepEqual(await waiters[3], ["a", "4"]);
});

test("a fractional timeout ends on the store's clock, and not a millisecond sooner", async () => {
  const { clock, db } = frozen();
  const [short, long] = [db.blpop("jobs", 100.25), db.bzpopmin("scores", 200)];
  clock.now += 100_249;
  db.dbsize();
  assert.equal(await stateOf(short), WAITING);
  clock.now += 1;
  db.rpush("jobs", "late");
  assert.deepEqual([await short, await stateOf(long), db.llen("jobs")], [null, WAITING, 1]);
  db.zadd("scores", 1.5, "m");
  assert.deepEqual(await long, ["scores", "m", "1.5"]);
});

test("a timeout needs no other command to end it, and the tiniest is not taken for none", async () => {
  const db = open();
  const waits = [
    db.brpop("a", 0.02),
    db.blmove("a", "b", "LEFT", "LEFT", 0.0001),
    db.xread("BLOCK", 5, "STREAMS", "s", "$"),
  ];
  assert.deepEqual(await Promise.all(waits), [null, null, null]);
});

test("a timeout longer than a timer can hold does not end early", async () => {
  const db = open();
  const long = db.blpop("jobs", 90 * 86_400);
  await db.blpop("other", 0.01);
  db.rpush("jobs", "a");
  assert.deepEqual(await long, ["jobs", "a"]);
});

test("a waiter is woken only by what a whole transaction leaves", async () => {
  const db = open();
  const waiter = db.blpop("jobs", 0);
  assert.deepEqual(db.multi().rpush("jobs", "a").lpop("jobs").exec(), [
    [null, 1],
    [null, "a"],
  ]);
  assert.equal(await stateOf(waiter), WAITING);
  db.multi().rpush("jobs", "b").lpush("jobs", "c").exec();
  assert.deepEqual(await waiter, ["jobs", "c"]);
});

test("one push runs down a long chain of BLMOVE before the next command", async () => {
  const db = open();
  const links = Array.from({ length: 5000 }, (_, at) =>
    db.blmove(`l${at}`, `l${at + 1}`, "LEFT", "RIGHT", 0),
  );
  db.rpush("l0", "baton");
  assert.deepEqual(db.keys("*"), ["l5000"]);
  assert.deepEqual(new Set(await Promise.all(links)), new Set(["baton"]));
});

test("a waiter waits on the database that was selected", async () => {
  const db = open();
  db.call("SELECT", 3);
  const waiter = db.blpop("jobs", 0);
  db.call("SELECT", 0);
  db.rpush("jobs", "a");
  assert.equal(await stateOf(waiter), WAITING);
  db.call("MOVE", "jobs", 3);
  assert.deepEqual(await waiter, ["jobs", "a"]);
});

test("an abort rejects with its reason, and the element goes to the next in line", async () => {
  const db = open();
  const controller = new AbortController();
  const [first, second] = [db.blpop("jobs", 0, { signal: controller.signal }), db.blpop("jobs", 0)];
  controller.abort(new Error("enough"));
  db.rpush("jobs", "a", "b");
  await assert.rejects(first, /enough/);
  assert.deepEqual(await second, ["jobs", "a"]);
  await assert.rejects(db.blpop("jobs", 0, { signal: controller.signal }), /enough/);
  assert.equal(db.llen("jobs"), 1);
});

test("an abort after the element was taken does not lose it, and a signal keeps no listener", async () => {
  const db = open();
  const controller = new AbortController();
  const waiter = db.blpop("jobs", 0, { signal: controller.signal });
  db.rpush("jobs", "a");
  assert.equal(getEventListeners(controller.signal, "abort").length, 0);
  controller.abort();
  assert.deepEqual(await waiter, ["jobs", "a"]);
});

test("closing the store rejects its waiters", async () => {
  const db = open();
  const waiters = [db.blpop("jobs", 0), db.blpop("jobs", 3600)];
  db.close();
  await Promise.all(
    [...waiters, db.blpop("jobs", 0)].map((waiter) => assert.rejects(waiter, { code: "CLOSED" })),
  );
});

test("among random pushes, aborts and timeouts, each element is delivered once or kept", async () => {
  const { clock, db } = frozen();
  const random = seeded(1);
  const key = () => `q${random(3)}`;
  const [controllers, waiters] = [[], []];
  let pushed = 0;
  for (let step = 0; step < 5000; step++) {
    const choice = random(10);
    if (choice < 3) db.rpush(key(), pushed++);
    else if (choice < 5) controllers.at(-1 - random(5))?.abort();
    else if (choice < 6) clock.now += random(2000);
    else {
      controllers.push(new AbortController());
      waiters.push(
        db.blpop(key(), key(), random(3), { signal: controllers.at(-1).signal }).catch(() => null),
      );
    }
  }
  for (const controller of controllers) controller.abort();
  const delivered = (await Promise.all(waiters)).flatMap((reply) => reply?.[1] ?? []);
  const kept = db.keys("*").flatMap((name) => db.lrange(name, 0, -1));
  assert.deepEqual(
    [...delivered, ...kept].map(Number).sort((a, b) => a - b),
    [...Array(pushed).keys()],
  );
});

test("call gives the reply when there is one, and a promise when it must wait", async () => {
  const db = open();
  db.rpush("jobs", "a");
  assert.deepEqual(db.call("BLPOP", "jobs", 0), ["jobs", "a"]);
  const waiter = db.callBytes("BRPOPLPUSH", "jobs", "taken", 0);
  db.rpush("jobs", Uint8Array.of(255, 0));
  assert.deepEqual(await waiter, Uint8Array.of(255, 0));
});

test("inside a transaction a blocking command does not wait", () => {
  const db = open();
  db.call("MULTI");
  for (const words of [
    ["BLPOP", "jobs", 0],
    ["RPUSH", "jobs", "a"],
    ["BLPOP", "jobs", 0],
  ])
    db.call(...words);
  assert.deepEqual(db.call("EXEC"), [null, 1, ["jobs", "a"]]);
});

test("in a pipeline a command that would wait fails alone, and leaves no waiter behind", () => {
  const db = open();
  const results = db
    .pipeline()
    .call("BLPOP", "jobs", 0)
    .rpush("jobs", "a", "b")
    .call("BLPOP", "jobs", 0)
    .exec();
  assert.equal(results[0][0].code, "WOULDBLOCK");
  assert.deepEqual(results.slice(1), [
    [null, 2],
    [null, ["jobs", "a"]],
  ]);
  assert.deepEqual(db.lrange("jobs", 0, -1), ["b"]);
});

test("XREAD from $ gets the entries added since it began to wait, as does every other reader", async () => {
  const db = open();
  db.xadd("s", "1-1", "old", "v");
  const readers = [0, 1].map(() => db.xread("BLOCK", 0, "STREAMS", "s", "$"));
  db.xadd("s", "2-1", "new", "v");
  for (const reader of readers) assert.deepEqual(await reader, [["s", [["2-1", ["new", "v"]]]]]);
});

test("past the limit on waiting commands a new one is refused, until others leave", async () => {
  const db = open();
  const key = "k".repeat(4 * 1024 * 1024);
  const waiters = Array.from({ length: 5 }, () => db.blpop(key, 0));
  await assert.rejects(db.blpop(key, 0), { code: "TOOLARGE" });
  db.rpush(key, 1, 2, 3, 4, 5);
  await Promise.all(waiters);
  assert.equal(await db.blpop(key, 0.001), null);
});
