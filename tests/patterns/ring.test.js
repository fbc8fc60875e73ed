import assert from "node:assert/strict";
import { test } from "node:test";
import {
  analytics,
  cache,
  inventory,
  leaderboard,
  locks,
  open,
  queue,
  rateLimiter,
  ring,
  sessions,
} from "brinkdb";
import { times } from "../stores/suite/assert.js";
import { deferred } from "../support/deferred.js";
import { cluster } from "./ring-support.js";

const KEYS = times(20_000, (at) => `user:${at}`);
const pool = times(11, () => open());
const named = (count) => times(count, (at) => ({ name: `node-${at}`, store: pool[at] }));
const owners = (stores) => KEYS.map((key) => stores.locate(key).name);
const unused = () => assert.fail("the loader was called");
const turn = () => new Promise(setImmediate);

test("adding a store moves about 1/n of the keys, all to that store", () => {
  for (const count of [2, 3, 5, 11]) {
    const before = owners(ring(named(count - 1)));
    const moved = owners(ring(named(count))).filter((name, at) => name !== before[at]);
    assert.deepEqual([...new Set(moved)], [`node-${count - 1}`]);
    assert.ok(Math.abs((moved.length / KEYS.length) * count - 1) < 0.2, `${moved.length} of ${count}`);
  }
});

test("after a store is added, the keys that stayed are hits and the others miss once", async () => {
  for (const count of [2, 3, 6]) {
    const all = times(count, () => open());
    const [small, large] = [ring(all.slice(0, -1)), ring(all)];
    const [keys, loaded] = [KEYS.slice(0, 300), []];
    const [before, after] = [cache(small), cache(large, { load: (key) => loaded.push(key) })];
    for (const key of keys) await before.set(key, 0);
    for (const key of [...keys, ...keys]) await after.get(key);
    const moved = keys.filter((key) => small.locate(key).name !== large.locate(key).name);
    // One store alone has no witness, so its values have no seals.
    assert.deepEqual(loaded, count === 2 ? keys : moved);
  }
});

test("weights set the shares, and the order of named stores does not matter", () => {
  const members = named(3).map((member, at) => ({ ...member, weight: [0.5, 1, 2.5][at] }));
  const placed = owners(ring(members));
  assert.deepEqual(owners(ring(members.toReversed())), placed);
  for (const { name, weight } of members) {
    const share = placed.filter((owner) => owner === name).length / KEYS.length;
    assert.ok(Math.abs((share * 4) / weight - 1) < 0.2, `${name} has ${share}`);
  }
});

test("a key belongs to the next point clockwise", () => {
  const stores = ring(named(4), { points: 3 });
  const points = stores.points();
  assert.equal(points.length, 12);
  for (const key of KEYS.slice(0, 500)) {
    const { name, position } = stores.locate(key);
    assert.equal(name, (points.find((point) => point.position >= position) ?? points[0]).name);
  }
});

test("whatever must not lose data refuses a ring", () => {
  const stores = ring(named(3));
  const makers = { analytics, inventory, leaderboard, locks, queue, rateLimiter, sessions };
  const patterns = {
    sessions: {},
    analytics: {},
    locks: {},
    rateLimiter: { name: "a", limit: 1, window: 1 },
  };
  for (const name of ["queue", "leaderboard", "inventory"]) patterns[name] = { name: "a" };
  for (const [name, options] of Object.entries(patterns))
    assert.throws(() => makers[name](stores, options), {
      code: "UNSUPPORTED",
      message: RegExp(`^${name} .*ring`),
    });
  assert.throws(() => cache(stores, { write: "back", save() {} }), {
    code: "UNSUPPORTED",
    message: /"back"/,
  });
});

test("a bad list or option is named", () => {
  const [store, other] = pool;
  for (const [list, options, message] of [
    [store, {}, /array/],
    [[], {}, /from 1 to 64/],
    [[store, null], {}, /stores.*null/],
    [[{ store }], {}, /name/],
    [[{ store, name: "a", weight: 0 }], {}, /weight/],
    [[{ store, name: "a", weight: 2000 }], {}, /at most 1024/],
    [[{ store, name: "a", wieght: 2 }], {}, /wieght/],
    [[store, store], {}, /same store/],
    [[store, { store: other, name: "0" }], {}, /one place/],
    [[ring([store])], {}, /member of a ring/],
    [[store], { timeout: "5" }, /timeout/],
    [[store], { replicas: 2 }, /replicas/],
  ])
    assert.throws(() => ring(list, options), { code: "INVALID", message });
});

test("a hit asks two stores once each, and a hot key in the local tier asks none", async () => {
  const { isolate, clock } = await cluster("abcde");
  const local = { store: open({ clock: () => clock.now }), ttl: "1s" };
  const { values, calls } = isolate("abcde", { local });
  const total = () => Object.values(calls).reduce((sum, count) => sum + count);
  await values.set("hot", 1);
  const before = total();
  for (let read = 0; read < 100; read++) assert.equal(await values.get("hot"), 1);
  assert.equal(total() - before, 2);
  await isolate().values.set("hot", 2);
  clock.now += 1000;
  assert.equal(await values.get("hot"), 2);
});

test("isolates share one load, also of a value that missed its invalidation", async () => {
  const { isolate } = await cluster("abc");
  let loads = 0;
  const load = () => turn().then(() => ++loads);
  const all = times(3, () => isolate("abc", { load, lease: "1h" }));
  const crowd = () => Promise.all(times(30, (at) => all[at % 3].values.get("k")));
  assert.deepEqual(await crowd(), Array(30).fill(1));
  const writer = isolate();
  writer.wires[writer.stores.locate("k").name] = "down";
  await writer.values.invalidate("k");
  assert.deepEqual(await crowd(), Array(30).fill(2));
});

test("calls that share a load share its error", async () => {
  const { values } = (await cluster("abc")).isolate();
  let loads = 0;
  const load = () => turn().then(() => Promise.reject(new Error(`load ${++loads}`)));
  const results = await Promise.allSettled(times(20, () => values.getOrLoad("k", load)));
  assert.deepEqual(
    results.map(({ reason }) => reason.message),
    Array(20).fill("load 1"),
  );
});

test("a stale value is served during a refresh or an error, and keeps its tags on every keeper", async () => {
  const { isolate, clock } = await cluster("abc");
  const { values, stores } = isolate("abc", { ttl: "1m", staleFor: "1m", staleIfError: "1h" });
  await values.set("k", 1, { tags: ["t"] });
  clock.now += 61_000;
  const gate = deferred();
  assert.deepEqual([await values.getOrLoad("k", () => gate), await values.getOrLoad("k", unused)], [1, 1]);
  gate.resolve(2);
  while ((await values.get("k")) !== 2) await turn();
  clock.now += 3_600_000;
  assert.equal(await values.getOrLoad("k", () => Promise.reject(new Error("down"))), 2);
  assert.equal(await values.getOrLoad("k", () => 3), 3);
  const writer = isolate();
  writer.wires[stores.locate("k").name] = "down";
  await writer.values.invalidateTag("t");
  assert.equal(await values.get("k"), undefined);
});

test("a load that is slower than its lease still fills the cache", async () => {
  const { isolate, clock } = await cluster("abc");
  const [slow, began, never] = [deferred(), deferred(), deferred()];
  const first = isolate().values.getOrLoad("k", () => began.resolve() ?? slow, { tags: ["t"] });
  await began;
  clock.now += 11_000;
  isolate().values.getOrLoad("k", () => never.resolve() ?? new Promise(() => {}), { tags: ["t"] });
  await never;
  slow.resolve(1);
  await first;
  assert.equal(await isolate().values.get("k"), 1);
});

test("a scan of a full ring leaves popular keys in place", async () => {
  const values = cache(ring(times(3, () => open({ maxMemory: "256kb" }))));
  let misses = 0;
  for (let round = 0; round < 20; round++) {
    for (let at = 0; at < 50; at++) await values.getOrLoad(`hot${at}`, () => (misses += round >= 10 ? 1 : 0));
    for (let at = 0; at < 200; at++) await values.getOrLoad(`cold${round}:${at}`, () => "x".repeat(200));
  }
  assert.ok(misses < 25, `${misses} of 500 missed`);
});
