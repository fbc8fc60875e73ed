import assert from "node:assert/strict";
import { test } from "node:test";
import { analytics, open } from "brinkdb";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

// Zone, date, the day's first instant, its minutes, and its hours.
const DAYS = [
  ["Europe/Berlin", "2025-03-30", "2025-03-29T23:00Z", 23 * 60, 23],
  ["Europe/Berlin", "2025-10-26", "2025-10-25T22:00Z", 25 * 60, 25],
  ["America/Los_Angeles", "2025-11-02", "2025-11-02T07:00Z", 25 * 60, 25],
  ["Asia/Kolkata", "2025-06-01", "2025-05-31T18:30Z", 24 * 60, 24],
  ["Asia/Kathmandu", "2025-06-01", "2025-05-31T18:15Z", 24 * 60, 24],
  ["Australia/Lord_Howe", "2025-10-05", "2025-10-04T13:30Z", 23.5 * 60, 24],
  ["Australia/Lord_Howe", "2025-04-06", "2025-04-05T13:00Z", 24.5 * 60, 25],
  ["Pacific/Chatham", "2025-04-06", "2025-04-05T10:15Z", 25 * 60, 26],
  ["Pacific/Kiritimati", "2025-06-01", "2025-05-31T10:00Z", 24 * 60, 24],
  // These skip midnight, repeat the last hour, and repeat the first.
  ["America/Santiago", "2025-09-07", "2025-09-07T04:00Z", 23 * 60, 23],
  ["America/Santiago", "2025-04-05", "2025-04-05T03:00Z", 25 * 60, 25],
  ["America/Havana", "2025-11-02", "2025-11-02T04:00Z", 25 * 60, 25],
  ["America/New_York", "1969-12-31", "1969-12-31T05:00Z", 24 * 60, 24],
];

for (const [timeZone, date, first, minutes, hours] of DAYS) {
  test(`${date} in ${timeZone} has ${minutes} minutes in ${hours} hours`, async () => {
    const start = Date.parse(first);
    const site = analytics(open({ clock: () => Math.max(0, start) }), { timeZone });
    for (let at = start - DAY; at < start + 2 * DAY; at += MINUTE) await site.track({ path: "/", at });
    await site.track({ path: "/", at: start - 1 });

    const day = { from: date, to: date };
    assert.deepEqual(await site.series(day), [{ start, views: minutes, visitors: 0 }]);
    const series = await site.series({ ...day, by: "hour" });
    assert.equal(series.length, hours);
    let next = start;
    for (const hour of series) {
      assert.equal(hour.start, next);
      assert.ok(hour.views > 0 && hour.views <= 60);
      next += hour.views * MINUTE;
    }
    assert.equal(next, start + minutes * MINUTE);
  });
}

test("a date that a zone skipped has no hours", async () => {
  const site = analytics(open({ clock: () => Date.parse("2011-12-30T10:00Z") }), {
    timeZone: "Pacific/Apia",
  });
  await site.track({ path: "/" });
  assert.deepEqual(await site.series({ from: "2011-12-30", to: "2011-12-30", by: "hour" }), []);
  assert.equal((await site.count({ from: "2011-12-31", to: "2011-12-31" })).views, 1);
});

test("views of one day ask Intl nothing after the first", async (t) => {
  const noon = Date.parse("2027-01-04T12:00Z");
  const site = analytics(open({ clock: () => noon }), { timeZone: " europe/berlin " });
  const format = t.mock.getter(Intl.DateTimeFormat.prototype, "format");
  await site.track({ path: "/" });
  const calls = format.mock.callCount();
  for (let hour = -10; hour < 10; hour++) await site.track({ path: "/", at: noon + hour * 60 * MINUTE });
  assert.ok(calls > 0);
  assert.equal(format.mock.callCount(), calls);
});
