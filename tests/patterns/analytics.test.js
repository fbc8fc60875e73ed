import assert from "node:assert/strict";
import { test } from "node:test";
import { analytics, open } from "brinkdb";
import { seeded } from "../support/random.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const MONDAY = Date.parse("2027-01-04");
const monday = { from: "2027-01-04", to: "2027-01-04" };
const week = { from: "2027-01-04", to: "2027-01-10" };

function setUp(options) {
  const clock = { now: MONDAY + 12 * HOUR };
  const db = open({ clock: () => clock.now });
  return { clock, db, site: analytics(db, options) };
}

const names = async (site, by) =>
  (await site.top({ ...monday, by, limit: 100 })).map((row) => [row.name, row.views]);

test("one visitor on Monday and Tuesday is one visitor and two views", async () => {
  const { site, clock } = setUp();
  await site.track({ path: "/", visitor: "u1" });
  clock.now += DAY;
  await site.track({ path: "/", visitor: "u1" });
  const both = { from: "2027-01-04", to: "2027-01-05" };
  assert.deepEqual(await site.count(both), { views: 2, visitors: 1 });
  assert.deepEqual(await site.top(both), [{ name: "/", views: 2, visitors: 1 }]);
  assert.deepEqual(await site.series({ ...both, by: "day" }), [
    { start: MONDAY, views: 1, visitors: 1 },
    { start: MONDAY + DAY, views: 1, visitors: 1 },
  ]);
});

test("every answer equals that of a plain list of the views", async () => {
  const { site, clock, db } = setUp();
  const random = seeded(3);
  const views = [];
  for (let index = 0; index < 6000; index++) {
    clock.now += random(160_000);
    const view = {
      path: `/p${random(1 + random(12))}`,
      visitor: random(10) ? `u${random(2500)}` : undefined,
      referrer: random(2) ? `r${random(5)}.example` : undefined,
      at: Math.max(MONDAY, clock.now - (random(10) ? 0 : random(DAY))),
    };
    views.push(view);
    await site.track(view);
  }
  // A plain counter that saw just these visitors must give the very same estimate.
  const expected = (matches) => {
    const some = views.filter(matches);
    db.call("DEL", "model");
    db.call("PFADD", "model", ...some.flatMap((view) => view.visitor ?? []));
    return { views: some.length, visitors: db.call("PFCOUNT", "model") };
  };
  const within = (view, start, span) => view.at >= start && view.at < start + span;

  for (const path of [undefined, "/p0", "/p11", "/never"]) {
    for (const [by, span] of Object.entries({ day: DAY, hour: HOUR })) {
      const model = Array.from({ length: (7 * DAY) / span }, (_, index) => MONDAY + index * span).map(
        (start) => ({
          start,
          ...expected((view) => within(view, start, span) && (!path || view.path === path)),
        }),
      );
      assert.deepEqual(await site.series({ ...week, by, path }), model);
    }
    assert.deepEqual(
      await site.count({ from: "2027-01-05", to: "2027-01-08", path }),
      expected((view) => within(view, MONDAY + DAY, 4 * DAY) && (!path || view.path === path)),
    );
  }
  for (const by of ["path", "referrer"]) {
    const model = [...new Set(views.flatMap((view) => view[by] ?? []))]
      .map((name) => ({ name, ...expected((view) => view[by] === name) }))
      .sort((a, b) => b.views - a.views || (a.name < b.name ? -1 : 1));
    assert.deepEqual(await site.top({ ...week, by }), model.slice(0, 10));
  }
});

test("a path loses its origin, query and fragment", async () => {
  const { site } = setUp();
  const pricing = [
    "/pricing",
    "/pricing?a=/b#c",
    "/pricing#x?y",
    " pricing\n",
    "HTTPS://u:p@a.example:8/pricing?x",
  ];
  for (const path of [
    ...pricing,
    "https://a.example",
    "https://a.example?to=/x",
    "/Pricing/",
    "/go/http://x",
    "/é",
  ]) {
    await site.track({ path });
  }
  await site.track({ path: new URL("https://a.example/pricing?y") });
  assert.deepEqual(await names(site, "path"), [
    ["/pricing", 6],
    ["/", 2],
    ["/Pricing/", 1],
    ["/go/http://x", 1],
    ["/é", 1],
  ]);
  assert.equal((await site.count({ ...monday, path: "https://b.example/pricing?z" })).views, 6);
});

test("a referrer is reduced to its host", async () => {
  const { site } = setUp();
  const news = [
    "https://News.Example/a?b",
    "news.example",
    " http://me:pw@news.example.:80/ ",
    "//news.example#x",
  ];
  const rest = [
    "android-app://com.example.mail/",
    "http://[::1]:3000/",
    "<script>",
    "/relative",
    "a".repeat(300),
  ];
  for (const referrer of [...news, ...rest, "", " ", null, undefined])
    await site.track({ path: "/", referrer });
  assert.deepEqual(await names(site, "referrer"), [
    ["news.example", 4],
    ["(other)", 3],
    ["[::1]", 1],
    ["com.example.mail", 1],
  ]);
  assert.deepEqual(await site.count(monday), { views: 13, visitors: 0 });
});

test("no visitor id is stored, and every key has a deadline", async () => {
  const { site, db } = setUp();
  await site.track({ path: "/?user=secret", visitor: "secret", referrer: "https://secret@a.example/secret" });
  const keys = db.call("KEYS", "*");
  assert.ok(keys.length > 0);
  for (const key of keys) {
    assert.ok(!`${key} ${Buffer.from(db.callBytes("GET", key))}`.includes("secret"));
    assert.ok(db.call("PTTL", key) > 0);
  }
});

test("names keep sites apart, whatever they hold", async () => {
  const { db } = setUp();
  const sites = ["a", "a:", "a:2", "a:20822:v/"].map((name) => analytics(db, { name }));
  for (const site of sites) await site.track({ path: "/" });
  for (const site of sites) assert.equal((await site.count(monday)).views, 1);
  assert.equal((await analytics(db).count(monday)).views, 0);
});

test("`at` is a Date or a number, late or early", async () => {
  const { site } = setUp();
  await site.track({ path: "/", visitor: 7, at: new Date(MONDAY - 30 * DAY) });
  await site.track({ path: "/", visitor: "7", at: MONDAY + 300 * DAY + 0.5 });
  assert.deepEqual(await site.count(monday), { views: 0, visitors: 0 });
  assert.deepEqual(await site.count({ from: "0001-01-01", to: "9999-12-31" }), { views: 2, visitors: 1 });
});

test("a bad view is refused with its cause, and counts nothing", async () => {
  const { site, db } = setUp();
  for (const [view, message] of [
    [undefined, /path/],
    [{}, /path/],
    [{ path: "" }, /path/],
    [{ path: "/", visitor: {} }, /visitor/],
    [{ path: "/", referrer: 5 }, /referrer/],
    [{ path: "/", at: "2027-01-04" }, /at must/],
    [{ path: "/", at: new Date("never") }, /at must/],
    [{ path: "/", at: MONDAY * 1000 }, /at must/],
    [{ path: "/", at: MONDAY / 1000 }, /older than retention/],
    [{ path: "/", at: MONDAY + 800 * DAY }, /two years ahead/],
  ]) {
    await assert.rejects(site.track(view), { name: "BrinkError", message });
  }
  assert.equal(db.call("DBSIZE"), 0);
});

test("a bad query is refused with its cause", async () => {
  const { site } = setUp();
  for (const [method, query, message] of [
    ["count", undefined, /from/],
    ["count", { from: "2027-01-04" }, /to must/],
    ["count", { from: "2027-02-30", to: "2027-03-01" }, /from must/],
    ["count", { from: "4 Jan 2027", to: "2027-03-01" }, /from must/],
    ["count", { from: "2027-01-05", to: "2027-01-04" }, /after to/],
    ["count", { ...monday, page: "/" }, /page/],
    ["count", { ...monday, path: "" }, /path/],
    ["count", { ...monday, path: "/".repeat(2000) }, /1024 bytes/],
    ["series", { ...monday, by: "week" }, /by must/],
    ["series", { from: "1970-01-01", to: "2027-01-04" }, /3660 days/],
    ["series", { from: "2027-01-04", to: "2029-01-04", by: "hour" }, /366 days/],
    ["top", { ...monday, by: "visitor" }, /by must/],
    ["top", { ...monday, limit: 0 }, /limit/],
  ]) {
    await assert.rejects(site[method](query), { name: "BrinkError", message });
  }
  assert.deepEqual(await site.top({ from: " 2027-01-04 ", to: "2027-01-04\n", by: "Path" }), []);
});

test("a bad option is refused at once, by name", () => {
  const { db } = setUp();
  const options = { timeZone: "Mars/Olympus", retention: "20000d", hourlyRetention: "91d", maxPaths: -1 };
  for (const [option, value] of Object.entries({
    ...options,
    maxReferrers: 1.5,
    maxMemory: "lots",
    zone: "UTC",
  })) {
    assert.throws(() => analytics(db, { [option]: value }), {
      name: "BrinkError",
      message: new RegExp(option),
    });
  }
});

test("a long query is right across its steps, and lets other work run between them", async () => {
  const { site, db } = setUp({ retention: "400d" });
  const visitors = Array.from({ length: 3900 }, (_, index) => `u${index}`);
  for (const [index, visitor] of visitors.entries()) {
    const at = MONDAY - (index % 390) * DAY;
    for (let path = 0; path < 20; path++) await site.track({ path: `/${(index + path) % 23}`, visitor, at });
  }
  db.call("PFADD", "model", ...visitors);
  const range = { from: "2025-01-01", to: "2027-01-04" };
  assert.deepEqual(await site.count(range), { views: 78_000, visitors: db.call("PFCOUNT", "model") });

  let turns = 0;
  let ticker = setImmediate(function tick() {
    turns++;
    ticker = setImmediate(tick);
  });
  const top = await site.top({ ...range, limit: 23 });
  clearImmediate(ticker);
  assert.ok(turns > 5);
  assert.equal(top.length, 23);
  for (const { name, ...counts } of top) {
    const seen = visitors.filter((_, index) => (Number(name.slice(1)) + 23 - (index % 23)) % 23 < 20);
    db.call("PFADD", name, ...seen);
    assert.deepEqual(counts, { views: seen.length, visitors: db.call("PFCOUNT", name) });
  }
  const days = await site.series(range);
  assert.deepEqual([days.length, days.filter((day) => day.views === 200).length], [734, 390]);
});
