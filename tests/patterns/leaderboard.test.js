import assert from "node:assert/strict";
import { test } from "node:test";
import { leaderboard, open } from "brinkdb";
import { newPath, withStore } from "../stores/file/support.js";
import { frozen } from "../support/clock.js";
import { seeded } from "../support/random.js";

const names = (entries) => entries.map(({ member }) => member);

for (const wins of ["high", "low"]) {
  test(`where ${wins} wins, every view agrees with a sorted array, ties included`, async () => {
    const board = leaderboard(open(), { name: "b", wins });
    const [random, model, sign] = [seeded(3), new Map(), wins === "high" ? -1 : 1];
    for (let step = 0; step < 2000; step++) {
      const [kind, member, score] = [random(5), `m${random(200)}`, random(20) - 10];
      const old = model.get(member);
      if (kind === 0) assert.equal(await board.remove(member), model.delete(member));
      else if (kind === 1) {
        model.set(member, (old ?? 0) + score);
        assert.equal(await board.increment(member, score), model.get(member));
      } else {
        const keep = kind === 2 ? "best" : "last";
        const changes = old === undefined || (keep === "best" ? sign * (score - old) < 0 : score !== old);
        assert.equal(await board.set(member, score, { keep }), changes);
        if (changes) model.set(member, score);
      }
      const all = [...model]
        .sort(([a, x], [b, y]) => sign * (x - y || (a < b ? -1 : 1)))
        .map(([member, score], at) => ({ member, score, rank: at + 1 }));
      const [at, count, offset] = [names(all).indexOf(member), random(5), random(200)];
      assert.deepEqual(await board.top(count), all.slice(0, count));
      assert.deepEqual(await board.rank(member), all[at] ?? null);
      const near = at < 0 ? [] : all.slice(Math.max(at - count, 0), at + count + 1);
      assert.deepEqual(await board.around(member, count), near);
      assert.deepEqual(await board.page({ offset }), {
        entries: all.slice(offset, offset + 10),
        total: all.length,
      });
    }
  });
}

test("scores come back exactly, from a plain sorted set", async () => {
  const db = open();
  const board = leaderboard(db, { name: "b" });
  for (const score of [0.1 + 0.2, 5e-324, -1e-7, Number.MAX_SAFE_INTEGER, -Number.MAX_SAFE_INTEGER]) {
    await board.set("é 😀", score);
    assert.equal((await board.rank("é 😀")).score, score);
    assert.equal(Number(db.zscore("board:b:all", "é 😀")), score);
  }
  await board.clear();
  assert.deepEqual([await board.size(), db.dbsize()], [0, 0]);
});

test("around shows one instant, though the member moves between its reads", async () => {
  const board = leaderboard(open(), { name: "b", wins: "low" });
  for (let n = 0; n < 500; n++) await board.set(`m${n}`, n);
  const reading = board.around("m3", 1);
  void board.set("m3", 400.5);
  assert.deepEqual(names(await reading), ["m400", "m3", "m401"]);
  const late = board.around("m3", 1);
  void board.remove("m3");
  assert.deepEqual(await late, []);
});

test("a daily board turns at local midnight, stays readable, and then expires", async () => {
  const { clock, db } = frozen();
  const board = leaderboard(db, { name: "b", period: "day", timeZone: "Europe/Berlin", retention: "2d" });
  const yesterday = board.previous();
  // The clocks go forward on this day.
  const [start, end] = [Date.parse("2027-03-27T23:00Z"), Date.parse("2027-03-28T22:00Z")];
  clock.now = end - 1;
  assert.deepEqual(board.period(), { date: "2027-03-28", start, end });
  await board.increment("ada");
  clock.now = end;
  await board.increment("bo");
  assert.deepEqual(names(await board.top()), ["bo"]);
  for (const earlier of [yesterday, board.at(" 2027-03-28 "), board.at(start), board.at(new Date(end - 1))])
    assert.deepEqual(names(await earlier.top()), ["ada"]);
  clock.now = end + 2 * 86_400_000 - 1;
  assert.equal(await board.at(start).size(), 1);
  clock.now += 1;
  assert.equal(await board.at(start).size(), 0);
  await assert.rejects(board.at(start).set("late", 1), { code: "EXPIRED" });
});

test("weeks start on the day chosen, and months on the first", () => {
  const db = open();
  const first = (options, back = 0) =>
    leaderboard(db, { name: "b", ...options })
      .at("2027-01-03")
      .previous(back)
      .period().date;
  assert.equal(first({ period: "week" }), "2026-12-28");
  assert.equal(first({ period: "week" }, 2), "2026-12-14");
  assert.equal(first({ period: " Week", weekStart: "Sunday" }), "2027-01-03");
  assert.equal(first({ period: "month", timeZone: "Pacific/Auckland" }, 11), "2026-02-01");
});

test("bad options and input are named, and write nothing", async () => {
  const db = open();
  const bad = {
    name: "",
    wins: "most",
    keep: 1,
    period: "year",
    timeZone: "UTC",
    weekStart: "monday",
    order: 1,
  };
  for (const [name, value] of Object.entries(bad))
    assert.throws(() => leaderboard(db, { name: "b", [name]: value }), {
      code: "INVALID",
      message: RegExp(name),
    });
  assert.throws(() => leaderboard(db, { name: "b", period: "day", timeZone: "Mars" }), /timeZone/);
  assert.throws(() => leaderboard(db, { name: "b", period: "day" }).at("2027-02-30"), { code: "INVALID" });
  const board = leaderboard(db, { name: "b" });
  assert.throws(() => board.previous(), /period/);
  for (const score of [Number.NaN, Number.POSITIVE_INFINITY, 2 ** 53, "1", 1n])
    await assert.rejects(board.set("a", score), { code: "INVALID", message: /score/ });
  for (const member of ["", 1, "\ud800", "x".repeat(1025)])
    await assert.rejects(board.increment(member), { code: "INVALID", message: /member/ });
  await assert.rejects(board.top(10_001), { message: /count/ });
  assert.equal(db.dbsize(), 0);
  db.set("board:b:all", "text");
  await assert.rejects(board.rank("a"), { code: "WRONGTYPE" });
});

test("a board survives a restart, and leaves the user's watch alone", async () => {
  const dir = newPath();
  await withStore(dir, (store) => leaderboard(store, { name: "b" }).set("ada", 3));
  await withStore(dir, async (store) => {
    await store.watch("k");
    await store.set("k", "changed");
    assert.deepEqual(await leaderboard(store, { name: "b" }).rank("ada"), {
      member: "ada",
      score: 3,
      rank: 1,
    });
    assert.equal(await store.multi().set("k", "mine").exec(), null);
  });
});
