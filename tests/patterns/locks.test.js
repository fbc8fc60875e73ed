import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { locks, open } from "brinkdb";
import { newPath, withStore } from "../stores/file/support.js";
import { frozen, START } from "../support/clock.js";

function setUp(storeOptions) {
  const { db, clock } = frozen(storeOptions);
  return { db, clock, guard: locks(db) };
}

test("a lease excludes others until it is released or its last millisecond has passed", async () => {
  const { guard, clock } = setUp();
  const first = await guard.acquire("k", { ttl: "10s" });
  assert.equal(first.expiresAt, START + 10_000);
  assert.equal(await guard.acquire("k"), null);
  assert.deepEqual(
    [await first.release(), await first.release(), await first.extend()],
    [true, false, false],
  );
  await guard.acquire("k", { ttl: "10s" });
  clock.now += 9999;
  assert.equal(await guard.acquire("k"), null);
  clock.now += 1;
  assert.ok(await guard.acquire("k"));
});

test("only the owner extends or releases", async () => {
  const { guard, clock } = setUp();
  const old = await guard.acquire("k", { ttl: 1000 });
  clock.now += 900;
  assert.deepEqual([await old.extend(), old.expiresAt], [true, START + 1900]);
  assert.deepEqual([await old.extend(100), old.expiresAt], [true, START + 1000]);
  clock.now += 100;
  assert.equal(await old.extend(), false);
  const current = await guard.acquire("k");
  assert.deepEqual([await old.extend("1h"), await old.release()], [false, false]);
  assert.equal(await guard.acquire("k"), null);
  await current[Symbol.asyncDispose]();
  assert.ok(await guard.acquire("k"));
});

test("names and keys stay apart, whatever they hold", async () => {
  const db = open();
  const parts = ["a", "a:", "a:line", "a%3a", "fence", "}", "{a}", "\ud800", "\ud801", "\ufffd", "사과"];
  for (const name of parts) {
    for (const key of parts) assert.ok(await locks(db, { name }).acquire(key), `${name} ${key}`);
  }
});

test("tokens rise across expiry, a flush, a new store, and a clock that stands or steps back", async () => {
  let { guard, clock, db } = setUp();
  let last = 0;
  const take = async () => {
    const { token } = await guard.acquire("k", { ttl: 1 });
    assert.ok(token > last && Number.isSafeInteger(token));
    last = token;
  };
  for (let round = 0; round < 3000; round++) {
    await take();
    db.del("{lock:default}:k:");
  }
  await take();
  clock.now += 1;
  await take();
  db.flushall();
  await take();
  ({ guard, clock, db } = setUp());
  clock.now -= 86_400_000;
  await take();
});

/** The token that a process of its own gets, at that time. */
function tokenElsewhere(opening, time) {
  const program = `import { locks, open } from "brinkdb"; import { openFile } from "brinkdb/node";
    const options = { clock: () => ${time} }, db = ${opening};
    const lease = await locks(db).acquire("k");
    await lease.release(); await db.close(); console.log(String(lease.token));`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", program]));
}

test("tokens rise across processes: by the store if it is durable, and else by the clock", () => {
  const durable = `await openFile(${JSON.stringify(newPath())}, options)`;
  assert.ok(tokenElsewhere(durable, START) < tokenElsewhere(durable, START - 86_400_000));
  assert.ok(tokenElsewhere("open(options)", START) < tokenElsewhere("open(options)", START + 1));
  assert.ok(Number.isSafeInteger(tokenElsewhere("open(options)", 2 ** 47)));
});

test("a lease survives a restart", async () => {
  const dir = newPath();
  await withStore(dir, (store) => locks(store).acquire("k", { ttl: "1h" }));
  assert.equal(await withStore(dir, (store) => locks(store).acquire("k")), null);
});

test("locks leave one key behind in all", async () => {
  const { guard, clock, db } = setUp();
  for (let at = 0; at < 100; at++) {
    const lease = await guard.acquire(`k${at}`, { ttl: 1000 });
    const next = guard.acquire(`k${at}`, { ttl: 1000, wait: "1m" });
    await lease.release();
    if (at % 2) await (await next).release();
    else await next;
  }
  clock.now += 1000;
  assert.deepEqual(db.keys("*"), ["{lock:default}:fence"]);
});

test("a refusal writes nothing", async () => {
  const { guard, db } = setUp();
  await guard.acquire("k");
  db.watch("{lock:default}:k:", "{lock:default}:fence", "{lock:default}:k:line");
  assert.equal(await guard.acquire("k"), null);
  assert.deepEqual(db.multi().exec(), []);
});

test("a full store refuses new locks, and still extends, releases and serves the line", async () => {
  const { guard, db } = setUp({ maxMemory: "64kb" });
  const lease = await guard.acquire("k");
  const next = guard.acquire("k", { wait: "1m" });
  assert.throws(() => {
    for (let at = 0; ; at++) db.set(`filler${at}`, "x");
  }, /OOM/);
  await assert.rejects(guard.acquire("other"), { code: "OOM" });
  assert.deepEqual([await lease.extend("1m"), await lease.release()], [true, true]);
  assert.equal(await (await next).release(), true);
});

test("a foreign value under a lock's key is an error, and is left alone", async () => {
  for (const key of ["k:", "fence", "k:line", "k:due"]) {
    const { guard, db } = setUp();
    db.set(`{lock:default}:${key}`, "junk");
    await assert.rejects(guard.acquire("k"), { code: "WRONGTYPE" });
    assert.deepEqual(db.keys("*"), [`{lock:default}:${key}`]);
  }
});

test("bad options and arguments are named", async () => {
  const { guard, db } = setUp();
  assert.throws(() => locks(), /takes a store/);
  assert.throws(() => locks(db, { tll: 1 }), /"tll"/);
  assert.throws(() => locks(db, { ttl: 0 }), /ttl/);
  await assert.rejects(guard.acquire(""), /key/);
  await assert.rejects(guard.acquire("k", { wait: "5" }), /wait/);
  await assert.rejects(guard.acquire("k", { signal: {} }), /signal/);
  await assert.rejects(guard.run("k", {}), /work/);
  await assert.rejects(guard.acquire("k", { signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.equal(db.dbsize(), 0);
  await assert.rejects((await guard.acquire("k")).extend(-1), /ttl/);
});
