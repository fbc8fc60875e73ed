import assert from "node:assert/strict";
import { test } from "node:test";
import { open, queue } from "brinkdb";
import { newPath, withStore } from "../stores/file/support.js";
import { frozen, START } from "../support/clock.js";
import { seeded } from "../support/random.js";

const EMPTY = { waiting: 0, delayed: 0, active: 0, dead: 0 };
const turn = () => new Promise(setImmediate);

function setUp(options, storeOptions) {
  const { clock, db } = frozen(storeOptions);
  return { clock, db, mail: queue(db, { name: "mail", ...options }) };
}

async function drain(mail) {
  const seen = [];
  for (let job = await mail.claim(); job; job = await mail.claim()) {
    seen.push(job.data);
    await job.ack();
  }
  return seen;
}

test("jobs go by priority, then in the order added, whatever their ids and delays", async () => {
  const { clock, mail } = setUp();
  await mail.add("low", { priority: -1 });
  await mail.add("first", { id: "z", delay: "1s" });
  await mail.add("second", { id: "y", delay: "1s" });
  await mail.add("third", { id: "x" });
  await mail.add("urgent", { priority: 5, delay: 500 });
  assert.deepEqual(await mail.counts(), { ...EMPTY, waiting: 2, delayed: 3 });
  clock.now += 1000;
  assert.deepEqual(await drain(mail), ["urgent", "first", "second", "third", "low"]);
});

test("priority holds when more jobs come due than one step moves", async () => {
  const { clock, mail } = setUp();
  for (let n = 0; n < 2500; n++) await mail.add(n, { delay: 1 });
  await mail.add("urgent", { delay: 2, priority: 1 });
  clock.now += 2;
  assert.deepEqual(await drain(mail), ["urgent", ...Array(2500).keys()]);
});

test("when A's lease lapses and B claims the job, A is refused and it completes once", async () => {
  const { clock, mail } = setUp();
  await mail.add("x");
  const a = await mail.claim();
  clock.now += 29_999;
  assert.equal(await mail.claim(), null);
  clock.now += 1;
  assert.equal(await a.extend(), false);
  const b = await mail.claim();
  assert.deepEqual([a.attempt, b.attempt, b.id], [1, 2, a.id]);
  for (const step of ["ack", "fail", "extend", "release"]) assert.equal(await a[step](), false);
  assert.deepEqual([await b.ack(), await b.ack(), await mail.counts()], [true, false, EMPTY]);
});

test("an old claim cannot settle a new job with the same id", async () => {
  const { mail } = setUp();
  assert.deepEqual(await mail.add(1, { id: "a" }), { id: "a", added: true });
  assert.deepEqual(await mail.add(2, { id: "a" }), { id: "a", added: false });
  const old = await mail.claim();
  await old.ack();
  await mail.add(3, { id: "a" });
  const job = await mail.claim();
  assert.deepEqual([old.data, job.data, await old.ack(), await job.ack()], [1, 3, false, true]);
});

test("backoff doubles up to its cap, and the last failure is a dead letter", async () => {
  const { clock, mail } = setUp({ attempts: 5, maxBackoff: "5s" });
  await mail.add({ to: "a" }, { id: "j" });
  let job = await mail.claim();
  for (const pause of [1000, 2000, 4000, 5000]) {
    await job.fail(new Error("early"));
    clock.now += pause - 1;
    assert.equal(await mail.claim(), null);
    clock.now += 1;
    job = await mail.claim();
  }
  await job.fail(new Error("x".repeat(5000)));
  const [{ cursor, ...dead }] = await mail.dead();
  const error = "x".repeat(1024);
  assert.deepEqual(dead, { id: "j", data: { to: "a" }, attempts: 5, error, failedAt: clock.now });
  assert.deepEqual(await mail.dead({ after: cursor }), []);
});

test("a failure may set its own pause or give up, and a job its own attempts", async () => {
  const { clock, mail } = setUp({ attempts: 1 });
  await mail.add(1, { attempts: 9 });
  await (await mail.claim()).fail("busy", { delay: "2h" });
  clock.now += 7_199_999;
  assert.equal(await mail.claim(), null);
  clock.now += 1;
  await (await mail.claim()).fail(Object.create(null), { retry: false });
  assert.deepEqual(await mail.counts(), { ...EMPTY, dead: 1 });
});

test("lapsed leases use up attempts, with no claim needed to notice the last", async () => {
  const { clock, mail } = setUp({ attempts: 2 });
  await mail.add("poison");
  for (const _ of [1, 2]) {
    await mail.claim();
    assert.deepEqual([await mail.counts(), await mail.dead()], [{ ...EMPTY, active: 1 }, []]);
    clock.now += 30_000;
  }
  const [{ error, attempts }] = await mail.dead();
  assert.deepEqual([error, attempts, await mail.claim()], ["its lease lapsed", 2, null]);
});

test("dead letters are paged while they are removed, and at maxDead adds are refused", async () => {
  const { mail } = setUp({ attempts: 1, maxDead: 2000 });
  for (let n = 0; n < 2300; n++) await mail.add(n);
  for (let job = await mail.claim(); job; job = await mail.claim()) await job.fail("no");
  await assert.rejects(mail.add("more"), { code: "FULL", message: /maxDead/ });
  const seen = [];
  for (let page = await mail.dead(); page.length > 0; page = await mail.dead({ after: page.at(-1).cursor })) {
    seen.push(...page.map((job) => job.data));
    assert.equal(await mail.remove(page.at(-1).id), true);
  }
  assert.deepEqual(seen, [...Array(2300).keys()]);
  assert.equal(await mail.retryDead(), 2277);
  const job = await mail.claim();
  assert.deepEqual([job.data, job.attempt, await job.fail()], [0, 1, true]);
  assert.deepEqual([await mail.removeDead(), await mail.counts()], [1, { ...EMPTY, waiting: 2276 }]);
});

test("a parked claim runs no command until an add, a due job or a lapse wakes it", async () => {
  const { clock, db, mail } = setUp();
  const commands = () => Number(/total_commands_processed:(\d+)/.exec(db.call("INFO", "stats"))[1]);
  const attempts = [];
  for (const wait of ["1h", Number.POSITIVE_INFINITY])
    mail.claim({ wait }).then((job) => attempts.push(job.attempt));
  await turn();
  const before = commands();
  await new Promise((resolve) => setTimeout(resolve, 100));
  assert.equal(commands(), before + 1);
  await mail.add("late", { delay: "10m" });
  for (const [millis, served] of [
    [599_999, []],
    [1, [1]],
    [29_999, [1]],
    [1, [1, 2]],
  ]) {
    await turn();
    clock.now += millis;
    db.ping();
    await turn();
    assert.deepEqual(attempts, served);
  }
});

test("a waiter that gives up takes nothing, and holds up no other", async () => {
  const { clock, db, mail } = setUp();
  const cancel = new AbortController();
  const gone = assert.rejects(mail.claim({ wait: "1h", signal: cancel.signal }), { name: "AbortError" });
  const [brief, patient] = [mail.claim({ wait: "1s" }), mail.claim({ wait: "1h" })];
  await turn();
  clock.now += 1000;
  db.ping();
  assert.equal(await brief, null);
  void mail.add("x");
  cancel.abort();
  await gone;
  assert.equal((await patient).data, "x");
});

test("a restored snapshot wakes a claim that was waiting", async () => {
  const { db, mail } = setUp();
  await mail.add("saved");
  const snapshot = await new Response(db.snapshot()).bytes();
  await drain(mail);
  const waiting = mail.claim({ wait: Number.POSITIVE_INFINITY });
  await db.restore(snapshot);
  assert.equal((await waiting).data, "saved");
});

test("a full store refuses adds, is still worked off, and is left with no keys", async () => {
  const { clock, db, mail } = setUp({ attempts: 1 }, { maxMemory: "128kb" });
  let added = 0;
  await assert.rejects(
    async () => {
      for (; ; added++) await mail.add(added);
    },
    { code: "OOM" },
  );
  for (let job = await mail.claim(); job; job = await mail.claim())
    assert.ok(await job.fail("e".repeat(1000)));
  assert.ok(db.stats().usedBytes < 150 * 1024);
  assert.equal(await mail.retryDead(), added);
  assert.equal((await drain(mail)).length, added);
  clock.now += 60_000;
  assert.deepEqual(db.keys("*"), []);
});

test("losing any one key, as to eviction, does not wedge the queue", async () => {
  for (const key of ["jobs", "data", "ready", "delayed", "bell"]) {
    const { clock, db, mail } = setUp();
    await mail.add("old", { id: "a" });
    await mail.add("old", { id: "b", delay: 1 });
    assert.equal(db.del(`queue:{mail}:${key}`), 1);
    clock.now += 1;
    await drain(mail);
    for (const id of ["a", "b"]) await mail.add(id, { id });
    assert.deepEqual([await drain(mail), await mail.counts()], [["a", "b"], EMPTY], key);
  }
});

test("foreign values in a queue's keys are errors, never a crash", async () => {
  const { db, mail } = setUp();
  db.set("queue:{mail}:last", "text");
  await assert.rejects(mail.add(1), { code: "WRONGTYPE" });
  assert.equal(db.dbsize(), 1);
  db.flushall();
  db.zadd("queue:{mail}:last", "-inf", "x");
  db.zadd("queue:{mail}:delayed", "inf", "y", "-inf", "");
  assert.deepEqual([await mail.claim(), await mail.removeDead()], [null, 1]);
  db.hset("queue:{mail}:jobs", "a", "junk");
  await assert.rejects(mail.add(1, { id: "a" }), { code: "WRONGTYPE" });
});

test("data that cannot be decoded dies without holding up other jobs", async () => {
  const decode = (text) => (text === "bad" ? JSON.parse(text) : new Date(text));
  const { mail } = setUp({ attempts: 1, codec: { encode: (value) => value.toJSON?.() ?? value, decode } });
  await mail.add("bad");
  await mail.add(new Date(5));
  assert.deepEqual(await drain(mail), [new Date(5)]);
  const [{ data, error }] = await mail.dead();
  assert.deepEqual([data, error], ['"bad"', "its data could not be decoded"]);
});

test("bad options and input are named, and add nothing", async () => {
  const { db, mail } = setUp();
  const bad = { name: "", lease: 0, attempts: 0, backoff: "1", maxBackoff: 1, maxDead: 0, retries: 1 };
  for (const [name, value] of Object.entries(bad))
    assert.throws(() => queue(db, { name: "q", [name]: value }), { code: "INVALID", message: RegExp(name) });
  for (const [name, value] of [
    ["id", ""],
    ["id", "\ud800"],
    ["id", "x".repeat(1025)],
    ["priority", 0.5],
    ["delay", -1],
  ])
    await assert.rejects(mail.add(1, { [name]: value }), { code: "INVALID", message: RegExp(name) });
  await assert.rejects(mail.add(new Map()), { code: "INVALID" });
  await assert.rejects(mail.add("x".repeat(1 << 20)), { code: "TOOLARGE" });
  await assert.rejects(mail.claim({ signal: 1 }), { message: /signal/ });
  await assert.rejects(mail.dead({ after: "x" }), { message: /after/ });
  assert.throws(() => mail.work(() => {}, { concurrency: 0 }), { message: /concurrency/ });
  assert.equal(db.dbsize(), 0);
});

test("queues with look-alike names stay apart", async () => {
  const db = open();
  const all = ["a", "a}", "{a}", "a:", "$1", "a\nb"].map((name) => queue(db, { name }));
  for (const [at, each] of all.entries()) await each.add(at, { id: "same" });
  for (const [at, each] of all.entries()) assert.deepEqual(await drain(each), [at]);
});

test("order, leases, delays and dead letters survive a restart", async () => {
  const [dir, options] = [newPath(), { name: "mail", attempts: 2 }];
  await withStore(
    dir,
    async (store) => {
      const mail = queue(store, options);
      for (const data of ["dead", "held", "next"]) await mail.add(data);
      await mail.add("later", { delay: "10s" });
      await (await mail.claim()).fail("why", { retry: false });
      await mail.claim();
    },
    { clock: () => START },
  );
  await withStore(
    dir,
    async (store) => {
      const mail = queue(store, options);
      await mail.add("new");
      assert.deepEqual(await drain(mail), ["held", "next", "later", "new"]);
      assert.equal((await mail.dead())[0].error, "why");
    },
    { clock: () => START + 30_000 },
  );
});

test("random steps agree with a plain model", async () => {
  const { clock, mail } = setUp({ lease: 50, backoff: 10 });
  const [random, model, claims] = [seeded(5), new Map(), []];
  const stateOf = (job) =>
    job.at > clock.now ? (job.claim ? "active" : "delayed") : job.attempt >= 3 ? "dead" : "waiting";
  for (let step = 0; step < 20_000; step++) {
    const [kind, id] = [random(10), `j${random(200)}`];
    if (kind < 2) {
      const [priority, delay] = [random(3), random(2) * random(100)];
      assert.equal((await mail.add(step, { id, priority, delay })).added, !model.has(id));
      if (!model.has(id)) model.set(id, { id, step, priority, at: clock.now + delay, attempt: 0 });
    } else if (kind < 5) {
      const waiting = [...model.values()].filter((job) => stateOf(job) === "waiting");
      const [next] = waiting.sort((a, b) => b.priority - a.priority || a.step - b.step);
      const claim = await mail.claim();
      assert.deepEqual([claim?.data, claim?.attempt], [next?.step, next && ++next.attempt]);
      if (next) claims.push(Object.assign(next, { claim, at: clock.now + 50 }).claim);
    } else if (kind < 8 && claims.length > 0) {
      const claim = claims.at(-1 - random(Math.min(claims.length, 8)));
      const [job, action] = [model.get(claim.id), ["ack", "fail", "extend", "release"][random(4)]];
      const holds = job?.claim === claim && stateOf(job) === "active";
      assert.equal(await claim[action](), holds);
      if (!holds) continue;
      if (action === "ack") model.delete(job.id);
      if (action !== "extend") job.claim = undefined;
      if (action === "release") job.attempt--;
      job.at = clock.now + ({ extend: 50, fail: [0, 10, 20, 0][job.attempt] }[action] ?? 0);
    } else if (kind === 8) {
      const state = model.has(id) && stateOf(model.get(id));
      if (random(2)) {
        assert.equal(await mail.retry(id), state === "dead");
        if (state === "dead") model.get(id).attempt = 0;
      } else assert.equal(await mail.remove(id), Boolean(state) && state !== "active" && model.delete(id));
    } else {
      clock.now += random(15);
      const counts = { ...EMPTY };
      for (const job of model.values()) counts[stateOf(job)]++;
      assert.deepEqual(await mail.counts(), counts);
    }
  }
});
