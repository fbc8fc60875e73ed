// examples/node, which `npm start` serves.
import "../scripts/own-package.js";
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { after, test } from "node:test";
import { getRequestListener } from "@hono/node-server";
import { inRoot } from "../scripts/shell.js";
import { launchChromium } from "./support/chromium.js";
import { run, serve } from "./support/process.js";
import { FIREFOX } from "./views/apps.js";

const { createApp } = await import("../examples/node/app.js");
const browser = await launchChromium();
after(() => browser.close());

/** A site of its own, on a clock that moves only when told to. */
async function startSite(t) {
  const clock = { now: Date.UTC(2027, 0, 15, 12) };
  const server = createServer(getRequestListener(createApp(() => clock.now).fetch)).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, clock };
}

async function visit(url, name) {
  const page = await browser.newPage({ userAgent: FIREFOX });
  await page.goto(url);
  if (name) {
    await page.getByLabel("Your name").fill(name);
    await follow(page, page.getByRole("button", { name: "Log in" }));
  }
  return page;
}

const follow = (page, control) => Promise.all([page.waitForEvent("load"), control.click()]);
const figure = (page, card) => page.locator(`#${card} .figure`).textContent();
const logIn = (url, name, headers = { origin: url }) =>
  fetch(`${url}/login`, { method: "POST", body: new URLSearchParams({ name }), headers, redirect: "manual" });

test("a visitor logs in and out, and the old cookie is then worthless", async (t) => {
  const { url } = await startSite(t);
  const page = await visit(url, " Ada ");
  assert.equal(await figure(page, "session"), "Hello, Ada");
  const cookies = await page.context().cookies();
  assert.deepEqual([cookies[0].httpOnly, cookies[0].sameSite], [true, "Lax"]);

  await follow(page, page.getByRole("button", { name: "Log out" }));
  assert.deepEqual(await page.context().cookies(), []);
  await page.context().addCookies(cookies);
  await page.reload();
  assert.ok(await page.getByLabel("Your name").isVisible());
});

test("the sixth visit to the limited page is refused until the time that it names", async (t) => {
  const { url, clock } = await startSite(t);
  const page = await visit(url);
  assert.equal(await figure(page, "limit"), "5 of 5 left");
  for (const left of [4, 3, 2, 1, 0]) {
    await follow(page, page.getByRole("link", { name: "Visit the limited page" }));
    assert.equal(await figure(page, "limit"), `${left} of 5 left`);
  }
  const refusal = await page.reload();
  assert.deepEqual([refusal.status(), refusal.headers()["retry-after"]], [429, "30"]);
  assert.equal(await figure(page, "limit"), "Too many requests");

  clock.now += 30_000;
  assert.equal((await page.reload()).status(), 200);
});

test("views and visitors are counted for the site and for each page", async (t) => {
  const { url } = await startSite(t);
  const page = await visit(url, "Ada");
  await follow(page, page.getByRole("link", { name: "Pricing" }));
  assert.equal(await figure(page, "views"), "2 views, 1 visitor");
  await follow(page, page.getByRole("link", { name: "Open the dashboard" }));
  const rows = await page.locator("#pages tbody tr").allInnerTexts();
  assert.deepEqual(
    rows.map((row) => row.trim().split(/\s+/).join(" ")),
    ["/ 2 1", "/pricing 1 1"],
  );
  assert.equal(await page.evaluate(() => getComputedStyle(document.querySelector("main")).display), "grid");
});

test("a guest is sent from the dashboard to the login, and told why once", async (t) => {
  const { url } = await startSite(t);
  const page = await visit(`${url}/stats`);
  assert.equal(await page.getByRole("alert").textContent(), "Log in to see the dashboard.");
  await page.reload();
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a name that looks like markup stays text", async (t) => {
  const name = `<img src=x> &amp; "Zoë" 'x'`;
  const page = await visit((await startSite(t)).url, name);
  assert.equal(await figure(page, "session"), `Hello, ${name}`);
});

test("a made-up session cookie is only a guest", async (t) => {
  const { url } = await startSite(t);
  for (const id of ["", "guess", "%ff".repeat(2000)]) {
    const response = await fetch(url, { headers: { cookie: `a=b; __Host-session=${id}` } });
    assert.match(await response.text(), /Your name/);
  }
});

test("bad requests are refused", async (t) => {
  const { url } = await startSite(t);
  assert.equal((await logIn(url, "  ")).status, 400);
  assert.equal((await logIn(url, "a".repeat(61))).status, 400);
  assert.equal((await logIn(url, "a".repeat(5000))).status, 413);
  assert.equal((await logIn(url, "Ada", { origin: "http://other.example" })).status, 403);
  assert.equal((await fetch(`${url}/app.js`)).status, 404);
  const [misdirected] = await once(get(url, { headers: { host: "other.example" } }), "response");
  assert.equal(misdirected.resume().statusCode, 403);
});

test("the server prints its address, and explains a port that it cannot use", async (t) => {
  const withPort = (PORT) => [
    "node",
    ["--import", inRoot("scripts/own-package.js"), inRoot("examples/node/main.js")],
    { env: { ...process.env, PORT } },
  ];
  const { url, stop } = await serve(...withPort("0"));
  t.after(stop);
  assert.equal((await fetch(url)).status, 200);
  await assert.rejects(run(...withPort(new URL(url).port)), /Set PORT to another port/);
  await assert.rejects(run(...withPort("eighty")), /PORT must be a number/);
});
