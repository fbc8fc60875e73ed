import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "brinkdb";

const MB = 2 ** 20;

test("maxMemory is bytes or text, in any letter case", () => {
  for (const maxMemory of [1.5 * MB, "1.5mb", " 1.5 MB ", "1536KiB", "1572864 b"]) {
    const db = open({ maxMemory });
    assert.equal(db.stats().maxMemory, 1.5 * MB);
  }
});

test("a bad or unknown option throws, and is named", () => {
  const bad = {
    maxMemory: ["32", "lots", "1kb", "3gb", 0, -1, Number.NaN, Number.POSITIVE_INFINITY, {}],
    eviction: ["lru", "", 1],
    clock: [0, "now"],
    maxmemory: ["32mb"],
  };
  for (const [name, values] of Object.entries(bad)) {
    for (const value of values) {
      assert.throws(() => open({ [name]: value }), { code: "INVALID", message: new RegExp(name) });
    }
  }
  assert.throws(() => open("32mb"), { code: "INVALID", message: /object of options/ });
});

test("eviction takes a policy's name in any letter case", () => {
  const db = open({ maxMemory: "64kb", eviction: " AllKeys-LRU " });
  for (let at = 0; at < 5000; at++) db.set(at, "value");
  assert.equal(db.stats().keys + db.stats().evicted, 5000);
});

test("a clock that gives no time fails the command, and the store goes on", () => {
  let now = Number.NaN;
  const db = open({ clock: () => now });
  assert.throws(() => db.set("k", "v"), { code: "INVALID", message: /^clock/ });
  now = 1000.5;
  db.set("k", "v", "PX", 10);
  assert.equal(db.pexpiretime("k"), 1010);
});

test("stats counts keys, reads and expiry", () => {
  let now = 0;
  const db = open({ clock: () => now });
  db.pipeline().set("a", 1).set("b", 1, "PX", 5).set("c", 1, "PX", 50).mget("a", "b", "none").exec();
  now = 5;
  const { keys, expiring, hits, misses, expired, commands, usedBytes, wasmBytes } = db.stats();
  assert.deepEqual([keys, expiring, hits, misses, expired, commands], [2, 1, 2, 1, 1, 4]);
  assert.ok(usedBytes > 0 && usedBytes < wasmBytes);
});

test("closing one store fails all its later calls and leaves others alone", async () => {
  const other = open();
  other.set("k", "other");
  for (const end of ["close", Symbol.dispose]) {
    const db = open();
    assert.equal(db.set("k", "v", "NX"), "OK");
    const [pipeline, keys] = [db.pipeline().get("k"), db.scanIterator()];
    db[end]();
    db[end]();
    for (const call of [
      () => db.get("k"),
      () => db.call("DBSIZE"),
      () => db.stats(),
      () => pipeline.exec(),
    ]) {
      assert.throws(call, { code: "CLOSED" });
    }
    await assert.rejects(keys.next(), { code: "CLOSED" });
  }
  assert.equal(other.get("k"), "other");
});

test("memory that one size of value gave up serves the next", () => {
  const db = open();
  const sizes = [10, 60, 100, 300, 5000, 100_000, 30, 10].map((length) => {
    const value = "x".repeat(length);
    for (let at = 0; at < (8 * MB) / (length + 40); at++) db.set(at, value, "EX", 100);
    const { wasmBytes } = db.stats();
    db.flushall();
    while (db.stats().freeingBytes > 0);
    return wasmBytes;
  });
  assert.ok(sizes.at(-1) <= sizes[0] * 1.25, `${sizes}`);
});

test("an evicting store under churn stays near its limit, and keeps its values whole", () => {
  const db = open({ maxMemory: "8mb", eviction: "allkeys-random" });
  const valueAt = (at) => `${at},`.repeat(1 + ((at * 7919) % [3, 20, 200][Math.floor(at / 40_000) % 3]));
  for (let at = 0; at < 240_000; at++) {
    if (at % 4 === 0) db.hset(at, "f", valueAt(at));
    else db.set(at, valueAt(at));
  }
  for (const at of db.keys("*").map(Number))
    assert.equal(at % 4 === 0 ? db.hget(at, "f") : db.get(at), valueAt(at));
  assert.ok(db.stats().wasmBytes < 16 * MB, `${db.stats().wasmBytes}`);
});
