import assert from "node:assert/strict";
import { after, test } from "node:test";
import { open, rateLimiter, sessions } from "brinkdb";
import { launchChromium } from "../support/chromium.js";
import { FRAMEWORKS, listen } from "./apps.js";

const browser = await launchChromium();
after(() => browser.close());

async function handle({ url, session }) {
  if (url.pathname === "/") {
    const note = (await session.takeFlash("note")) ?? "";
    const action = session.user ? "logout" : "login";
    const body = `<h1>${session.user ?? "guest"}</h1><p>${note}</p><form method="post" action="/${action}"><button>${action}</button></form>`;
    return { headers: { "Content-Type": "text/html" }, body };
  }
  if (url.pathname === "/login") {
    await session.login("ada");
    await session.flash("note", "Welcome");
  } else if (url.pathname === "/logout") await session.logout();
  else return { status: 404 };
  return { status: 303, headers: { Location: "/" } };
}

for (const [name, host] of [
  ["Hono", "localhost"],
  ["Express", "localhost"],
  ["Express", "127.0.0.1"],
]) {
  test(`a browser logs in and out of the ${name} app on http://${host}`, async (t) => {
    const db = open();
    const limits = [[rateLimiter(db, { name: "site", limit: 100, window: "1m" })]];
    const { url } = await listen(t, FRAMEWORKS[name].app({ limits, logins: [sessions(db)], handle }));
    const context = await browser.newContext();
    t.after(() => context.close());
    const page = await context.newPage();
    const shown = () => page.locator("h1, p").allTextContents();
    const press = async (button, next) => {
      await page.getByText(button).click();
      await page.getByText(next).waitFor();
    };

    await page.goto(url.replace("127.0.0.1", host));
    assert.deepEqual([await shown(), await context.cookies()], [["guest", ""], []]);
    await press("login", "logout");
    assert.deepEqual(await shown(), ["ada", "Welcome"]);
    const cookie = (await context.cookies()).find(({ name }) => name === "__Host-session");
    assert.deepEqual([cookie.httpOnly, cookie.secure, cookie.sameSite], [true, true, "Lax"]);
    assert.equal(await page.evaluate(() => document.cookie), "");

    // As in a browser that keeps no secure cookie here.
    if (host === "127.0.0.1") await context.clearCookies({ name: cookie.name });
    await page.reload();
    assert.deepEqual(await shown(), ["ada", ""]);
    await press("logout", "login");
    assert.deepEqual([await shown(), await context.cookies()], [["guest", ""], []]);
    assert.deepEqual(await sessions(db).list("ada"), []);
  });
}
