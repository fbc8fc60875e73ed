import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as forExpress from "brinkdb/express";
import { dashboard } from "brinkdb/http";
import express from "express";
import { launchChromium } from "../support/chromium.js";
import { APPS, FIREFOX, MONTH, NOW, newSite, start } from "./apps.js";

const DAY = 86_400_000;
const OPEN = { authorize: () => true };
const browser = await launchChromium();
after(() => browser.close());

async function busySite(options) {
  const made = newSite(options);
  await made.site.track({ path: "/", visitor: "ada", referrer: "news.example" });
  await made.site.track({ path: "/", visitor: "ada", at: NOW - DAY });
  await made.site.track({ path: "/caf%C3%A9", visitor: "grace", at: NOW - 10 * DAY });
  return made;
}

const ask = (site, query, init) =>
  dashboard(site, OPEN)(new Request(`https://shop.example/x?${query}`, init));
const csv = async (site, query) => (await (await ask(site, query)).text()).split("\r\n").slice(0, -1);
const totals = async (page) => (await page.locator("dd").allTextContents()).slice(0, 2).map(Number);
const loading = (page, action) => Promise.all([page.waitForEvent("load"), action]);

async function browse(t, url, options) {
  const page = await browser.newPage({ userAgent: FIREFOX, ...options });
  t.after(() => page.close());
  const complaints = [];
  page.on("console", (message) => /Content.Security/.test(message.text()) && complaints.push(message.text()));
  await page.goto(url);
  return { page, complaints };
}

test("it cannot be built without authorize", () => {
  const { site, db } = newSite();
  for (const app of Object.values(APPS)) {
    for (const options of [undefined, {}, { authorize: true }]) {
      assert.throws(() => app(site, {}, options), { code: "INVALID", message: /authorize/ });
    }
  }
  assert.throws(() => dashboard(db, OPEN), /takes a site first/);
  assert.throws(() => dashboard(site, { ...OPEN, theme: "dark" }), /no option "theme"/);
});

for (const [framework, app] of Object.entries(APPS)) {
  test(`${framework}: nothing is shown unless authorize returns true`, async (t) => {
    t.mock.method(console, "error", () => {});
    let authorize;
    const { visit } = await start(t, app((await busySite()).site, {}, { authorize: () => authorize() }));
    for (const [verdict, status] of [
      [async () => false, 403],
      [() => undefined, 403],
      [() => Response.redirect("https://shop.example/login", 303), 303],
      [() => "false", 500],
      [() => assert.fail("a mistake"), 500],
      [async () => true, 200],
    ]) {
      authorize = verdict;
      for (const query of ["", "?csv=referrers"]) {
        const response = await visit(`/admin/stats${query}`);
        assert.deepEqual([response.status, response.body.includes("news.example")], [status, status === 200]);
        if (status === 303) assert.equal(response.headers.location, "https://shop.example/login");
      }
    }
    assert.equal((await visit("/admin/stats", {}, "POST")).status, 405);
    const head = await visit("/admin/stats", {}, "HEAD");
    assert.deepEqual([head.status, head.headers["cache-control"], head.body], [200, "no-store", ""]);
  });

  test(`${framework}: ranges, a path and CSV work in a browser, and keep the query that authorize reads`, async (t) => {
    const { site } = await busySite();
    const authorize = (given) => (given.req ?? given).url.includes("pass=a%26b");
    const { url } = await start(t, app(site, {}, { authorize }));
    const { page, complaints } = await browse(t, `${url}/admin/stats?pass=a%26b`, {
      javaScriptEnabled: false,
    });
    assert.deepEqual(await totals(page), [3, 2]);
    assert.deepEqual(await page.locator("#pages tbody th").allInnerTexts(), ["/", "/café"]);

    await loading(page, page.getByRole("link", { name: "7 days" }).press("Enter"));
    assert.deepEqual(await totals(page), [2, 1]);
    await page.getByLabel("From").fill("2027-01-01");
    await page.getByLabel(/^To\b(?!p)/).fill("2027-01-14");
    await loading(page, page.getByRole("button", { name: "Show" }).press("Enter"));
    assert.deepEqual(await totals(page), [2, 2]);
    await loading(page, page.getByRole("link", { name: "/café" }).press("Enter"));
    assert.deepEqual(await totals(page), [1, 1]);

    const link = page.getByRole("link", { name: "CSV of views" });
    const [download] = await Promise.all([page.waitForEvent("download"), link.press("Enter")]);
    assert.equal(download.suggestedFilename(), "views-2027-01-01-to-2027-01-14.csv");
    assert.deepEqual(complaints, []);
    assert.equal((await site.count(MONTH)).views, 3);
  });
}

test("on a phone, under the app's own policy, names stay text and nothing overflows", async (t) => {
  const { site } = newSite();
  const path = `/"><img/src=x>&amp;${"long".repeat(100)}`;
  await site.track({ path, visitor: "ada" });
  await site.track({ path: "/%E2%80%AEtxt%zz" });
  await site.track({ path: "/%E2%80%AEtxt" });
  const app = express().use((_, response, next) => {
    response.set("content-security-policy", "default-src 'self'; script-src 'none'");
    next();
  });
  const { url } = await start(t, app.use(forExpress.dashboard(site, { ...OPEN, title: "<i>Shop</i>" })));
  const query = new URLSearchParams({ path, '"><b>': "<img>" });
  const phone = { viewport: { width: 320, height: 640 }, hasTouch: true, colorScheme: "dark" };
  const { page, complaints } = await browse(t, `${url}/?${query}`, phone);
  assert.deepEqual(await page.locator("#pages tbody th").allInnerTexts(), [
    path,
    "/%E2%80%AEtxt",
    "/%E2%80%AEtxt%zz",
  ]);
  assert.equal(await page.locator("h1").textContent(), "<i>Shop</i>");
  assert.equal(await page.locator("img, script, [style]").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(20, 23, 26)");
  await page.locator(".band").last().tap({ force: true });
  assert.match(
    await page.locator(".column text:visible").textContent(),
    /Fri 15 Jan 2027 ·\s+1 view, 1 visitor/,
  );
  assert.deepEqual(complaints, []);
});

test("CSV quotes names, and starts no cell with a formula", async () => {
  const { site } = newSite();
  await site.track({ path: '=1+1,"x"', referrer: "https://-2-3.example/" });
  assert.deepEqual(await csv(site, "csv=pages"), ["path,views,visitors", '"/=1+1,""x""",1,0']);
  assert.deepEqual(await csv(site, "csv=Referrers"), ["referrer,views,visitors", `"'-2-3.example",1,0`]);
});

test("days and hours are the site's own, and hours give way to days once they have expired", async () => {
  const { site, clock } = newSite({ timeZone: "America/New_York" });
  clock.now = Date.parse("2027-11-08T03:00Z");
  await site.track({ path: "/", visitor: "ada", at: new Date("2027-11-07T01:30-05:00") });
  const hours = await csv(site, "days=1&csv=views");
  assert.equal(hours.length, 26);
  assert.deepEqual(hours.slice(2, 4), ["2027-11-07T01:00-04:00,0,0", "2027-11-07T01:00-05:00,1,1"]);
  clock.now += 10 * DAY;
  const days = await csv(site, "from=+2027-11-07&to=2027-11-07+&csv=views");
  assert.deepEqual(days, ["day,views,visitors", "2027-11-07,1,1"]);
});

test("a long range is drawn by month, where a person counts once", async () => {
  const text = await (await ask((await busySite()).site, "days=3660")).text();
  assert.match(text, /Jan 2027 ·\s+3 views, 2 visitors/);
  assert.match(text, /Days before 17 Oct 2026 are no longer kept/);
});

test("more rows are offered only when there are more, and a cap is explained", async () => {
  const { site } = newSite({ maxPaths: 11 });
  const text = async (query) => (await ask(site, query)).text();
  assert.match(await text(""), /No views in this range/);
  for (let page = 0; page < 10; page++) await site.track({ path: `/${page}` });
  assert.doesNotMatch(await text(""), /Show more|\(other\)/);
  for (const path of ["/x", "/y"]) await site.track({ path });
  assert.match(await text(""), /Show more.*some rows may be low/s);
  assert.match(await text("rows=100"), /\/x<.*Show fewer/s);
});

test("a bad query gets a 400 that names the cause", async () => {
  const { site } = newSite();
  for (const [query, cause] of [
    ["from=2027-02-30", /from must be a date such as/],
    ["from=2027-01-01&to=<b>", /to must be a date such as .*&#60;b&#62;/],
    ["from=2027-01-02&to=2027-01-01", /from \(2027-01-02\) is after to/],
    ["from=0000-01-01&to=9999-12-31&csv=views", /at most 3660 days/],
    ["to=2027-01-01", /to needs a from/],
    ["days=7&from=2027-01-01", /either days, or from and to/],
    ["days=0", /days must be a whole number from 1 to 3660/],
    ["days=week", /days must be/],
    ["rows=1001", /rows must be/],
    ["csv=all", /csv must be one of views, pages, referrers/],
  ]) {
    const response = await ask(site, query);
    assert.equal(response.status, 400, query);
    assert.match(await response.text(), cause);
  }
});

test("the first and last dates, and odd paths, are only empty", async () => {
  const { site } = newSite({ timeZone: "Pacific/Kiritimati" });
  for (const query of [
    "from=0000-01-01&to=0000-01-01",
    "from=9999-01-01&to=9999-12-31",
    "path=%00%ff",
    "path=+",
  ]) {
    assert.match(await (await ask(site, query)).text(), /No views in this range/, query);
  }
});

test("a store that fails gives 503", async () => {
  const { site, db } = newSite();
  db.close();
  assert.equal((await ask(site, "")).status, 503);
});
