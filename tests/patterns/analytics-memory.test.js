import assert from "node:assert/strict";
import { test } from "node:test";
import { analytics, open } from "brinkdb";
import { seeded } from "../support/random.js";

const DAY = 86_400_000;
const MONDAY = Date.parse("2027-01-04");
const monday = { from: "2027-01-04", to: "2027-01-04" };
const always = { from: "2020-01-01", to: "2030-01-01" };

function setUp(options, maxMemory = "32mb") {
  const clock = { now: MONDAY };
  const db = open({ clock: () => clock.now, maxMemory });
  return { clock, db, site: analytics(db, options) };
}

const contents = (db) =>
  Object.fromEntries(db.call("KEYS", "*").map((key) => [key, db.callBytes("GET", key)]));

test("a day is kept for the retention after its end, and then no key remains", async () => {
  const { site, clock, db } = setUp({ retention: "30d" });
  await site.track({ path: "/", visitor: "u1", referrer: "a.example" });
  clock.now = MONDAY + 31 * DAY - 1;
  assert.deepEqual(await site.top({ ...monday, by: "referrer" }), [
    { name: "a.example", views: 1, visitors: 1 },
  ]);
  clock.now++;
  assert.deepEqual(await site.count(monday), { views: 0, visitors: 0 });
  assert.deepEqual(db.call("KEYS", "*"), []);
});

test("hours that are gone are an error, while their day still answers", async () => {
  const { site, clock, db } = setUp();
  await site.track({ path: "/", visitor: "u1" });
  clock.now = MONDAY + 8 * DAY - 1;
  assert.deepEqual((await site.series({ ...monday, by: "hour" }))[0], {
    start: MONDAY,
    views: 1,
    visitors: 1,
  });
  clock.now++;
  await site.track({ path: "/", visitor: "u2", at: MONDAY });
  assert.deepEqual(await site.count(monday), { views: 2, visitors: 2 });
  for (const reader of [site, analytics(db, { hourlyRetention: "30d" })]) {
    await assert.rejects(reader.series({ ...monday, by: "hour" }), { code: "EXPIRED" });
  }
  clock.now += 100 * DAY;
  await assert.rejects(site.series({ ...monday, by: "hour" }), { code: "EXPIRED" });
});

test("names past a cap share one row, which no real path can be", async () => {
  const { site, clock } = setUp({ maxPaths: 2, maxReferrers: 1 });
  for (const [index, path] of ["(other)", "/a", "/b", "/c", "/a", `/${"x".repeat(1024)}`].entries()) {
    await site.track({ path, visitor: `u${index}`, referrer: `r${index % 2}.example` });
  }
  assert.deepEqual(await site.top(monday), [
    { name: "(other)", views: 3, visitors: 3 },
    { name: "/a", views: 2, visitors: 2 },
    { name: "/(other)", views: 1, visitors: 1 },
  ]);
  assert.deepEqual(await site.top({ ...monday, by: "referrer" }), [
    { name: "(other)", views: 3, visitors: 3 },
    { name: "r0.example", views: 3, visitors: 3 },
  ]);
  assert.deepEqual(await site.count({ ...monday, path: "(other)" }), { views: 3, visitors: 3 });

  clock.now += DAY;
  await site.track({ path: "/b", visitor: "u9" });
  assert.deepEqual(await site.count({ ...always, path: "/b" }), { views: 1, visitors: 1, partial: true });
  assert.deepEqual(await site.count(always), { views: 7, visitors: 7 });
});

test("months of long junk stay within half the store, and spoil no total", async () => {
  const { site, clock, db } = setUp();
  let peak = 0;
  for (let day = 0; day < 120; day++) {
    clock.now = MONDAY + day * DAY;
    for (let index = 0; index < 700; index++) {
      const junk = `${index}`.padEnd(day % 2 ? 90 : 1000, "x");
      await site.track({
        path: `/${junk}`,
        visitor: `${day}:${index}`,
        referrer: `${junk.slice(0, 200)}.example`,
      });
    }
    peak = Math.max(peak, db.stats().usedBytes);
  }
  assert.ok(peak < 17 * 2 ** 20, `${peak} bytes`);
  const { views, visitors } = await site.count(always);
  assert.equal(views, 91 * 700);
  assert.ok(Math.abs(visitors / views - 1) < 0.025);
  for (const key of db.call("KEYS", "*:[pr]")) assert.ok(db.call("STRLEN", key) < 65_536);
});

test("past its memory a site keeps its totals, says what is partial, and recovers", async () => {
  const { site, clock, db } = setUp({ maxMemory: "300kb", retention: "2d" });
  for (let index = 0; index < 100_000; index++)
    await site.track({ path: `/${index % 50}`, visitor: `u${index}` });
  assert.ok(db.stats().usedBytes < 400 * 1024);
  assert.equal((await site.count(monday)).views, 100_000);
  const top = await site.top({ ...monday, limit: 100 });
  assert.equal(
    top.reduce((sum, row) => sum + row.views, 0),
    100_000,
  );
  assert.ok(top.every((row) => row.partial === (row.name === "(other)" ? undefined : true)));
  await assert.rejects(site.track({ path: "/", at: MONDAY + 9 * DAY }), { code: "OOM" });

  clock.now += 3 * DAY;
  await site.track({ path: "/", visitor: "u1" });
  assert.deepEqual(await site.top(always), [{ name: "/", views: 1, visitors: 1 }]);
});

test("a view that does not fit changes nothing, and the store never goes over", async () => {
  const random = seeded(4);
  for (const maxMemory of [65_536, 90_000, 150_000]) {
    const { site, db, clock } = setUp({ maxMemory: "1gb" }, maxMemory);
    let [counted, refused] = [0, 0];
    while (refused < 300) {
      clock.now += random(3000);
      const before = refused % 10 === 1 && contents(db);
      const view = {
        path: `/${random(1 + random(30))}`,
        visitor: `u${counted + refused}`,
        referrer: `r${random(9)}.a`,
      };
      await site.track(view).then(
        () => counted++,
        (error) => {
          assert.equal(error.code, "OOM");
          if (before) assert.deepEqual(contents(db), before);
          refused++;
        },
      );
      assert.ok(db.stats().usedBytes <= maxMemory);
    }
    assert.equal((await site.count(always)).views, counted);
  }
});

test("a row's key that was overwritten is an error to read, and starts afresh at the next view", async () => {
  const { site, db } = setUp();
  const view = { path: "/", visitor: "u1", referrer: "a.example" };
  await site.track(view);
  db.call("SET", db.call("KEYS", "*:u@a.example")[0], "something else");
  await assert.rejects(site.top({ ...monday, by: "referrer" }), { code: "WRONGTYPE" });
  await site.track(view);
  assert.deepEqual(await site.top({ ...monday, by: "referrer" }), [
    { name: "a.example", views: 2, visitors: 1 },
  ]);
});
