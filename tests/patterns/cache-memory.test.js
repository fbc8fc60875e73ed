import assert from "node:assert/strict";
import { test } from "node:test";
import { cache, open, rateLimiter, sessions } from "brinkdb";
import { openFile } from "brinkdb/node";
import { LRUCache } from "lru-cache";
import { times } from "../stores/suite/assert.js";
import { temporaryFolder } from "../support/process.js";
import { TRACES } from "../support/traces.js";

const PAGE = "x".repeat(1000);

async function flood(pages, count) {
  for (let at = 0; at < count; at++) await pages.getOrLoad(`p${at}`, () => PAGE, { tags: [`t${at}`] });
}

/** Adds plain keys until one is refused, and gives their number. */
function fill(db) {
  let count = 0;
  assert.throws(
    () => {
      for (; ; count++) db.set(`plain:${count}`, "v", "EX", 9999);
    },
    { code: "OOM" },
  );
  return count;
}

test("a flood of cache entries evicts cache entries and nothing else", async (t) => {
  const db = open({ maxMemory: "256kb" });
  t.after(() => db.close());
  const logins = sessions(db);
  const limiter = rateLimiter(db, { name: "api", algorithm: "sliding-log", limit: 1, window: "1h" });
  const saved = [];
  const notes = cache(db, {
    name: "notes",
    write: "back",
    flushEvery: "1h",
    save: (all) => saved.push(...all),
  });
  const { id } = await logins.create({ user: "u1" });
  await limiter.limit("u1");
  await notes.set("n", 1, { tags: ["t"] });
  db.set("cache:mine", "v", "EX", 9999);
  const pages = cache(db, { onError: assert.fail });
  await flood(pages, 5000);
  assert.ok(db.stats().evicted > 9000);
  assert.equal(await pages.get("p4999"), PAGE);
  assert.deepEqual([(await logins.get(id)).user, (await limiter.limit("u1")).allowed], ["u1", false]);
  await notes.close();
  assert.deepEqual([db.get("cache:mine"), saved], ["v", [["n", 1]]]);
});

test("other writes take the room of the last cache entry before one is refused", async () => {
  const db = open({ maxMemory: "2mb" });
  await flood(cache(db), 20);
  const count = fill(db);
  assert.deepEqual([db.keys("~cache:*"), db.dbsize()], [[], count]);
  assert.ok(count > 20_000);
});

test("nothing is evicted for a write that could not fit even so", async () => {
  const db = open({ maxMemory: "256kb" });
  db.set("large", "x".repeat(150_000));
  await flood(cache(db), 50);
  assert.throws(() => db.set("larger", "x".repeat(150_000)), { code: "OOM" });
  assert.equal(db.stats().evicted, 0);
  db.multi().set("a", "x".repeat(40_000)).set("b", "x".repeat(40_000)).exec();
  assert.equal(db.exists("a", "b", "large"), 3);
});

test("with no room at all, loads and writes still reach the source", async () => {
  const db = open({ maxMemory: "64kb" });
  const [errors, saved] = [[], []];
  const pages = cache(db, { save: (all) => saved.push(...all), onError: ({ code }) => errors.push(code) });
  assert.equal((await pages.getOrLoad("huge", () => PAGE.repeat(100))).length, 100_000);
  assert.equal(db.dbsize(), 0);
  fill(db);
  assert.equal(await pages.getOrLoad("k".repeat(100), () => 1), 1);
  await pages.set("k".repeat(100), 2);
  assert.deepEqual([errors, saved.length], [["OOM", "OOM", "OOM"], 1]);
});

test("cache entries are still evicted after a restart, and stay evicted", async () => {
  const folder = temporaryFolder();
  for (let run = 0; run < 3; run++) {
    const store = await openFile(folder, { maxMemory: "256kb" });
    await store.set(`plain${run}`, "x".repeat(50_000));
    await Promise.all(times(400, (at) => cache(store).set(`p${run}:${at}`, PAGE)));
    assert.equal(await store.exists("plain0", "plain1", "plain2"), run + 1);
    await store.close();
  }
});

test("every other policy evicts cache entries too", async () => {
  for (const eviction of ["allkeys-lru", "allkeys-lfu", "volatile-lru", "volatile-random", "volatile-ttl"]) {
    const db = open({ maxMemory: "128kb", eviction });
    await flood(cache(db, { onError: assert.fail }), 500);
    assert.ok(db.stats().evicted > 300, eviction);
  }
});

for (const [name, trace] of Object.entries(TRACES)) {
  test(`the hit ratio beats LRU with as many entries: ${name}`, async () => {
    const [db, keys] = [open({ maxMemory: "128kb" }), trace(20_000, 60_000)];
    const pages = cache(db);
    let [ours, theirs] = [0, 0];
    for (const key of keys) await pages.getOrLoad(key, () => `${ours++}`.padEnd(50));
    const lru = new LRUCache({ max: db.dbsize() });
    for (const key of keys) if (!lru.get(key)) lru.set(key, ++theirs);
    assert.ok(ours < theirs, `${ours} misses against ${theirs}`);
  });
}
