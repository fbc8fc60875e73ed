// The pictures of sessions, rate limits, page views and speed: each must show its point.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.js";
import { assertAccessible, check, play, serveSite, settled, visit } from "./site.js";

const [browser, site] = await Promise.all([launchChromium(), serveSite()]);
after(() => Promise.all([browser.close(), site.stop()]));

async function lesson(t, id, options) {
  const page = await visit(browser, `${site.url}/#/${id}`, options);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.errors, []);
  });
  const press = (...labels) =>
    play(
      page,
      labels.map((label) => ({ press: label })),
    );
  return { page, press, figure: (name) => page.getByRole("figure", { name }) };
}

const numbersIn = (text) => text.match(/\d[\d,.]*/g).map((digits) => Number(digits.replaceAll(",", "")));
const stat = (figure, label) => figure.locator(`dt:text-is("${label}") + dd`).innerText();

/** The numbers of each row, by the row's name. */
async function rows(figure, selector) {
  const texts = await figure
    .locator(selector)
    .evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
  return Object.fromEntries(texts.map(([name, ...cells]) => [name, numbersIn(cells.join(" "))]));
}

test("a login is lost on the other server and at a restart, unless the store is shared", async (t) => {
  const { page, press, figure } = await lesson(t, "sessions");
  const answers = () => page.getByRole("log", { name: "Requests" }).locator("b").allInnerTexts();
  const moves = ["Log in", "Add to cart", "Add to cart", "Restart the servers", "Add to cart", "Add to cart"];
  const refused = "401 Who are you?";
  await press(...moves);
  assert.deepEqual(await answers(), [refused, "200 1 in the cart", refused, refused]);

  await press("In a shared store", ...moves);
  assert.deepEqual(
    await answers(),
    [1, 2, 3, 4].map((items) => `200 ${items} in the cart`),
  );
  await press("Idle for 20 min", "Add to cart", "Idle for 20 min", "Add to cart");
  assert.equal((await answers()).at(-1), "200 6 in the cart");
  await assertAccessible(page);
  await press("Idle for 20 min", "Idle for 20 min");
  await figure("Two servers").getByText("no session").waitFor();
  await press("Add to cart");
  assert.equal((await answers()).at(-1), refused);
  await play(page, ["SETRANGE ballast 100000 x", "CONFIG SET maxmemory 64kb", { press: "Log in" }]);
  assert.match((await answers()).at(-1), /^500 OOM/);
});

test("only the fixed window lets twice its limit through at the edge", async (t) => {
  const { press, figure } = await lesson(t, "rate-limits");
  // Passed, denied, and the most in one window.
  assert.deepEqual(await rows(figure("Five ways"), ".limit-lane"), {
    "Fixed window": [10, 0, 10],
    "Sliding log": [5, 5, 5],
    "Sliding window": [5, 5, 5],
    "Token bucket": [5, 5, 5],
    "Leaky bucket": [6, 4, 5],
  });
  for (const [traffic, sent] of Object.entries({ Steady: 20, Bursts: 18 })) {
    await press(traffic);
    const lanes = await rows(figure("Five ways"), ".limit-lane");
    for (const [passed, denied] of Object.values(lanes)) assert.equal(passed + denied, sent);
    assert.deepEqual([lanes["Sliding log"][2], lanes["Leaky bucket"][2]], [5, 5]);
    assert.ok(lanes["Token bucket"][2] > 5);
  }
});

test("clicked requests are limited on the lesson's clock", async (t) => {
  const { page, press, figure } = await lesson(t, "rate-limits");
  await page.evaluate(() => brink.clock.pause());
  await press("Skip to the edge");
  await play(page, [{ skip: 9 }]);
  await press("Send five", "Send one", "Skip to the edge", "Send five");
  const lanes = await rows(figure("Your own traffic"), ".limit-lane");
  assert.deepEqual(lanes["Fixed window"], [10, 1, 10]);
  assert.deepEqual(lanes["Sliding log"], [5, 6, 5]);
  await play(page, [{ skip: 60 }]);
  assert.deepEqual((await rows(figure("Your own traffic"), ".limit-lane"))["Fixed window"], [0, 0, 0]);
});

test("a million visitors take megabytes in a set, and 12 KB in a HyperLogLog that is nearly right", async (t) => {
  const { press, figure } = await lesson(t, "page-views");
  const race = figure("A set against");
  await press("Send a million visitors");
  assert.equal(await stat(race, "SCARD"), "1,000,000");
  const [estimate] = numbersIn(await stat(race, "PFCOUNT"));
  assert.ok(Math.abs(estimate / 1e6 - 1) < 5 * 0.0081, String(estimate));
  assert.match(await stat(race, "Set's size"), /^\d\d\.\d MB$/);
  assert.match(await stat(race, "HyperLogLog's"), /^12\.\d KB$/);
});

test("the million can be stopped by keyboard, and ends quietly when the learner leaves", async (t) => {
  const { page, figure } = await lesson(t, "page-views", { reducedMotion: "no-preference" });
  const race = figure("A set against");
  // The run paces itself by timers. With those held, it cannot end before it is stopped.
  await page.clock.install({ time: 0 });
  await page.reload();
  await settled(page);
  await page.clock.pauseAt(3_600_000);
  const enter = async (label) => {
    await page.keyboard.press("Enter");
    await race.getByRole("button", { name: label }).waitFor();
  };
  await race.getByRole("button").focus();
  await enter("Stop");
  await race.locator("dd").first().getByText("10").waitFor();
  await enter("Send another million");
  await page.clock.runFor(200);
  assert.equal(await stat(race, "SCARD"), "10");

  await enter("Stop");
  await page.evaluate(() => location.assign("#/sessions"));
  await page.clock.resume();
  await figure("Two servers").waitFor();
  await settled(page);
});

test("registers fill in both layouts, and returning visitors change none", async (t) => {
  const { press, figure } = await lesson(t, "page-views");
  const inside = figure("Inside a HyperLogLog");
  const painted = () =>
    inside.locator("canvas").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((alpha, at) => at % 4 === 3 && alpha > 0).length;
    });
  await press("Add 1");
  assert.match(await inside.getByRole("status").innerText(), /^Register [\d,]+ rose from 0 to \d+/);
  assert.equal(await painted(), 1);
  for (const [label, visitors] of Object.entries({ "Add 100": 101, "Add 5,000": 5101 })) {
    await press(label);
    const expected = 16_384 * (1 - Math.exp(-visitors / 16_384));
    assert.ok(Math.abs((await painted()) / expected - 1) < 0.03);
  }
  assert.equal(await stat(inside, "STRLEN"), "12.0 KB");
  await press("Everyone returns");
  assert.equal(await inside.getByRole("status").innerText(), "No register changed.");
  await press("Empty it");
  assert.equal(await painted(), 0);
});

test("KEYS and SCAN find the same keys, and only SCAN lets the event loop turn", async (t) => {
  const { page, press, figure } = await lesson(t, "running-it-well");
  await press("Run KEYS", "Run SCAN");
  const table = await rows(figure("Finding"), "tbody tr");
  assert.deepEqual(table["Keys found"], [20_000, 20_000]);
  const [duringKeys, duringScan] = table["Turns left to others"];
  assert.equal(duringKeys, 0);
  assert.ok(duringScan > 50, String(duringScan));
  await assertAccessible(page);
});

test("a crawler pushes the popular pages out of LRU, but not out of LFU", async (t) => {
  const { press, figure } = await lesson(t, "running-it-well");
  await press("Send 3,000 readers");
  const before = await rows(figure("400 pages"), ".shelves li");
  await press("Send a crawler");
  const shelves = await rows(figure("400 pages"), ".shelves li");
  assert.ok(before["allkeys-lru"][0] > 50 && shelves["allkeys-lru"][0] < 20, JSON.stringify(shelves));
  assert.ok(shelves["allkeys-lfu"][0] > 50, JSON.stringify(shelves));
  const [evicted, refused] = shelves.noeviction.slice(-2);
  assert.ok(evicted === 0 && refused > 0);
});

test("big keys and encodings follow commands at the prompt", async (t) => {
  const { page, figure } = await lesson(t, "running-it-well");
  const largest = figure("The largest keys").locator("li b").first();
  assert.equal(await largest.innerText(), "log:requests");
  await play(page, ["LTRIM log:requests -100 -1"]);
  await largest.getByText("export:old").waitFor();

  const growing = figure("One key, growing");
  assert.equal(await stat(growing, "Encoding"), "listpack");
  const [packed] = numbersIn(await stat(growing, "For each entry"));
  await play(page, [{ set: "Entries", to: 129 }]);
  assert.equal(await stat(growing, "Encoding"), "hashtable");
  assert.ok(numbersIn(await stat(growing, "For each entry"))[0] > 2 * packed);
  await play(page, ["CONFIG SET hash-max-listpack-entries 400"]);
  await growing.getByText("Entry 401 turns").waitFor();
});

/** For each lesson, answers in turn, with what the challenge must say after each. */
const ANSWERS = {
  sessions: [
    [["UNLINK session:44b0"], /still in/],
    [["SREM logins:grace 44b0", "EXPIRE session:9c1e 30"], /not 30 minutes/],
    [["PEXPIRE session:9c1e 1800000"], /^Solved/],
    [["DEL session:e7d2"], /Linus/],
  ],
  "rate-limits": [
    [["ZREM exports:grace a b", "ZADD exports:grace 10000 d"], /9400/],
    [["ZADD exports:grace 9400 x"], /no TTL/],
    [["PEXPIRE exports:grace 3600000"], /^Solved/],
  ],
  "page-views": [
    [["PFMERGE visitors:weekend visitors:fri visitors:sat visitors:sun"], /did not come/],
    [["COPY visitors:sun visitors:weekend REPLACE", "PFMERGE visitors:weekend visitors:sat"], /^Solved/],
    [["PFMERGE visitors:sat visitors:sun"], /its own day/],
  ],
  "running-it-well": [
    [["LTRIM log:requests 19900 19999", "CONFIG SET maxmemory 8388608"], /refuses writes/],
    [["CONFIG SET maxmemory-policy volatile-ttl"], /^Solved/],
    [["LTRIM log:requests 0 49"], /newest/],
  ],
};

for (const [id, answers] of Object.entries(ANSWERS)) {
  test(`${id}: the challenge takes another right way, and names each near miss`, async (t) => {
    const { page } = await lesson(t, id);
    for (const [moves, verdict] of answers) {
      await play(page, moves);
      assert.match(await check(page), verdict);
    }
  });
}
