// The files in fixtures/v1 were written by version 1 of the format, and must never be written again.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { analytics, open, rateLimiter, sessions } from "brinkdb";
import { Dice } from "../redis/differential/dice.js";
import { CHUNK, COMMIT, frame, framesOf, OPENING, record, recordsOf, snapshotOf } from "./format-bytes.js";
import { MemoryStorage, openHosted } from "./memory-storage.js";
import { contents } from "./simulator/contents.js";

const NOW = Date.parse("2027-01-05T10:00Z");
const SESSION_IDS = ["pgxgSbclUl17we18h9w7aFNoVPDYFjnf", "hAuKdp-tYXFCqHNKuqF5h1Sw9tb0Gq8Z"];
const clock = () => NOW;
const read = (path) => readFileSync(new URL(path, import.meta.url));
const [snapshot, log] = [read("../fixtures/v1/snapshot.bin"), read("../fixtures/v1/log.bin")];
const allRecords = framesOf(Buffer.concat([snapshot, log])).flatMap(recordsOf);

function storageOf(snapshot, ...commits) {
  const log = [{ position: 0, bytes: Buffer.concat(commits) }];
  return Object.assign(new MemoryStorage(), { snapshot: [snapshot], log });
}

const setting = (number, key) =>
  frame(COMMIT, number, Buffer.concat([record(1, [0], [key]), record(7, [0], ["v"])]));
const [NONE, first, second, third] = [Buffer.of(), setting(1, "a"), setting(2, "b"), setting(3, "c")];
const flipped = (bytes, at) => bytes.map((byte, index) => (index === at ? byte ^ (1 << (at % 8)) : byte));

async function keysIn(storage) {
  const db = await openHosted(storage);
  return (await db.keys("*").finally(() => db.close())).sort();
}

test("the fixtures hold every record that is documented, and no other", () => {
  const documented = [...`${read("../../docs/format.md")}`.matchAll(/^\| (\d+) \| `[A-Z_]+`/gm)];
  const found = [...new Set(allRecords.map(([op]) => op))].sort((a, b) => a - b);
  assert.deepEqual(
    found,
    documented.map(([, op]) => Number(op)),
  );
  assert.equal(found.length, `${read("../../src/record/mod.rs")}`.match(/pub const \w+: u8/g).length);
});

test("values of version 1 open whole", async () => {
  const [db, copy] = [await openHosted(storageOf(snapshot, log), { clock }), open({ clock })];
  await copy.restore(db.snapshot());
  const all = Object.entries(contents(copy)).filter(([key]) => !/^0 (limit|session|views):/.test(key));
  const { "0 stream": stream, "0 hll": hll, ...plain } = Object.fromEntries(all);
  assert.deepEqual(plain, {
    "0 text": ["string", -1, "hello_world"],
    "0 timed": ["string", NOW + 90_000, "v"],
    "0 new": ["string", -1, "moved"],
    "0 \0\xff": ["string", -1, "\xff\0"],
    "4 swapped": ["string", -1, "v"],
    "0 hash": [
      "hash",
      -1,
      [
        [
          ["a", "1"],
          ["c", "3"],
          ["d", "4"],
        ],
        [NOW + 5000, NOW + 7000, -1],
      ],
    ],
    "0 set": ["set", -1, ["7", "y", "z"]],
    "0 made": ["set", -1, ["m"]],
    "0 list": ["list", -1, ["z", "A", "i", "c", "d"]],
    "0 zset": ["zset", -1, ["c", "-inf", "b", "2.5", "e", "3"]],
  });
  assert.deepEqual([stream[0], hll[0], await db.pfcount("hll")], ["stream", "string", 3]);
  assert.deepEqual(await db.xrange("stream", "-", "+"), [
    ["2-1", ["f", "2"]],
    ["3-1", ["f", "3"]],
    ["5-1", ["f", "5"]],
  ]);
  assert.deepEqual(await db.xpending("stream", "g", "-", "+", 9), [
    ["2-1", "c", 0, 1],
    ["3-1", "c", 0, 1],
  ]);
  const info = (name) => stream[2][stream[2].indexOf(name) + 1];
  assert.deepEqual(["last-generated-id", "max-deleted-entry-id", "entries-added"].map(info), [
    "9-9",
    "4-1",
    5,
  ]);
  assert.deepEqual(
    (await db.call("XINFO", "GROUPS", "stream")).map((group) => group.slice(0, 10)),
    [["name", "g", "consumers", 1, "pending", 2, "last-delivered-id", "3-1", "entries-read", 3]],
  );
});

test("limits, sessions and page views of version 1 go on", async () => {
  const db = await openHosted(storageOf(snapshot, log), { clock });
  const expected = {
    "fixed-window": [2, 60_000],
    "sliding-log": [2, 60_000],
    "sliding-window": [2, 120_000],
    "token-bucket": [2, 36_000],
    "leaky-bucket": [3, 36_000],
  };
  for (const [algorithm, left] of Object.entries(expected)) {
    const result = await rateLimiter(db, { name: algorithm, algorithm, limit: 5, window: "1m" }).limit("u1");
    assert.deepEqual([result.remaining, result.resetMs], left, algorithm);
  }
  const [id, other] = SESSION_IDS;
  const data = { cart: ["tea"], theme: "dark" };
  assert.deepEqual(await sessions(db).get(id), {
    id,
    user: "u1",
    data,
    createdAt: NOW,
    expiresAt: NOW + 1_800_000,
  });
  assert.equal(await sessions(db).destroyAll("u1", { except: other }), 1);

  const [site, day] = [analytics(db), { from: "2027-01-05", to: "2027-01-05" }];
  await site.track({ path: "/a", visitor: "v2" });
  assert.deepEqual(await site.top(day), [
    { name: "/a", views: 3, visitors: 2 },
    { name: "/b", views: 1, visitors: 1 },
  ]);
  assert.deepEqual(await site.top({ ...day, by: "referrer" }), [
    { name: "news.example", views: 1, visitors: 1 },
  ]);
  assert.deepEqual((await site.series({ ...day, by: "hour" }))[10], { start: NOW, views: 4, visitors: 2 });
});

test("a last commit that is torn anywhere is dropped, and the log goes on", async () => {
  for (let at = 0; at < third.length; at++) {
    for (const torn of [third.subarray(0, at), flipped(third, at)]) {
      const storage = storageOf(NONE, first, second, torn);
      const db = await openHosted(storage);
      await db.set("d", "v").finally(() => db.close());
      assert.deepEqual(await keysIn(storage), ["a", "b", "d"]);
    }
  }
});

test("damage before the last commit is refused, and nothing is overwritten", async () => {
  const damaged = Array.from(second, (_, at) => [NONE, first, flipped(second, at), third]);
  const gaps = [
    [NONE, first, third],
    [NONE, second],
    [snapshot.subarray(0, -32), log],
    [flipped(snapshot, 200), log],
  ];
  for (const parts of [...damaged, ...gaps]) {
    const storage = storageOf(...parts);
    await assert.rejects(openHosted(storage), { code: "CORRUPT" });
    assert.deepEqual(storage, storageOf(...parts));
  }
});

test("storage that cannot tear refuses a damaged last commit", async () => {
  const storage = Object.assign(storageOf(NONE, first, flipped(second, 40)), { dropTail: undefined });
  await assert.rejects(openHosted(storage), { code: "CORRUPT" });
});

test("a newer version is refused, even in the last commit", async () => {
  for (const parts of [
    [frame(OPENING, 0, NONE, { version: 2 })],
    [NONE, first, frame(COMMIT, 2, NONE, { version: 2 })],
  ]) {
    const storage = storageOf(...parts);
    await assert.rejects(openHosted(storage), { code: "VERSION" });
    assert.deepEqual(storage, storageOf(...parts));
  }
});

test("a snapshot that asks for more than the store may hold is refused before it takes the memory", async () => {
  const db = open({ maxMemory: "1mb" });
  const key = record(1, [0], ["k"]);
  const members = Array.from({ length: 300_000 }, (_, at) => record(40, [0], [at.toString(36)]));
  for (const bytes of [
    Buffer.concat([frame(OPENING, 0), frame(CHUNK, 1, NONE, { length: 2 ** 30 })]),
    snapshotOf([key, record(7, [0], [""]), record(8, [500_000_000, 0], ["x"])]),
    snapshotOf([key, record(9, [3, 0]), ...members]),
  ]) {
    await assert.rejects(db.restore(bytes), { code: "OOM" });
    assert.ok(db.stats().wasmBytes < 16 * 2 ** 20);
  }
});

test("a group whose count of reads has passed 2^63 opens again", async () => {
  const storage = new MemoryStorage();
  const db = await openHosted(storage);
  for (const id of [1, 2, 3]) await db.xadd("x", id, "f", "v");
  await db.call("XGROUP", "CREATE", "x", "g", 1, "ENTRIESREAD", 2n ** 63n - 1n);
  await db.call("XSETID", "x", 3, "ENTRIESADDED", 2n ** 63n - 1n);
  await db.call("XGROUP", "SETID", "x", "g", 1, "ENTRIESREAD", 2n ** 63n - 1n);
  await db.xreadgroup("GROUP", "g", "c", "STREAMS", "x", ">");
  assert.deepEqual(await keysIn(storage), ["x"]);
});

test("records that are wrong but rightly checksummed are refused, or give a sound store", async () => {
  const g = new Dice(Number(process.env.SEED ?? 1), []);
  const edges = [
    0n,
    1n,
    2n,
    16n,
    17n,
    ...[31n, 32n, 46n, 48n, 63n, 64n].flatMap((bits) => [2n ** bits - 1n, 2n ** bits % 2n ** 64n]),
  ];
  const mutations = [
    (records, at) => records.splice(at, g.int(1, 3)),
    (records, at) => records.splice(at, 0, g.pick(records)),
    (records, at, [op, numbers, strings]) =>
      records.splice(at, 1, [op, numbers.map((n) => (g.chance(0.5) ? g.pick(edges) : n)), strings]),
    (records, at, [op, numbers, strings]) =>
      records.splice(at, 1, [
        op,
        numbers,
        strings.map((text) => g.pick([text, "", flipped(text, g.int(0, text.length))])),
      ]),
    (records, at, [, numbers, strings]) => records.splice(at, 1, [g.pick(records)[0], numbers, strings]),
  ];
  const uses =
    `XREADGROUP GROUP g c STREAMS stream >; XAUTOCLAIM stream g e 0 0; XINFO CONSUMERS stream g; XINFO GROUPS stream;
    XPENDING stream g - + 9; XADD stream * f v; HTTL hash FIELDS 2 a c; HEXPIRETIME hash FIELDS 2 a c; HRANDFIELD hash; TTL timed; EXPIRETIME timed;
    DUMP hash; DUMP stream; PFCOUNT hll; PFADD hll z; SPOP set; LPOP list; ZPOPMIN zset; INFO`.split(/;\s+/);
  const unlessCrashed = (error) => assert.ok(error.name === "BrinkError" && error.code !== "CRASHED", error);
  const [db, copy] = [open({ clock, maxMemory: "4mb" }), open({ clock })];
  let accepted = 0;
  for (let left = Number(process.env.STEPS ?? 600); left > 0; left--) {
    const records = [...allRecords];
    for (const at of g.many(1, 3, () => g.int(0, records.length - 12)))
      g.pick(mutations)(records, at, records[at]);
    const failure = await db
      .restore(snapshotOf(records.map((each) => record(...each))))
      .catch((error) => error);
    if (failure) {
      assert.match(failure.code, /^(CORRUPT|OOM)$/);
      continue;
    }
    accepted++;
    const calls = uses.map((use) => async () => db.call(...use.split(" ")));
    calls.push(
      () => sessions(db).update(SESSION_IDS[0], { a: 1 }),
      () => analytics(db).track({ path: "/a", visitor: 1 }),
    );
    for (const call of calls) await call().catch(unlessCrashed);
    await copy.restore(db.snapshot());
    const found = contents(db);
    assert.deepEqual(contents(copy), found);
    for (const [type, , value] of Object.values(found)) assert.ok(type === "string" || value.length > 0);
  }
  assert.ok(accepted > 100);
});
