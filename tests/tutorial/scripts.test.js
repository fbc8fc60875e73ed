// The lesson on scripts, which runs on the Lua build.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchChromium } from "../support/chromium.js";
import { check, followSteps, play, serveSite, type, visit } from "./site.js";

const [browser, site] = await Promise.all([launchChromium(), serveSite()]);
after(() => Promise.all([browser.close(), site.stop()]));
const page = await visit(browser, `${site.url}/#/scripts`);
await page.waitForLoadState("load");
await page.evaluate(() => document.fonts.ready.then(() => {}));
await site.stop();
const shows = (text) => page.locator(".lesson").getByText(text).first().waitFor();

test("the steps spend the card once, and release the lock", async () => {
  await followSteps(page);
  assert.deepEqual(await page.evaluate(() => brink.store.mget("card:1", "lock:report")), ["10", null]);
});

test("two commands overdraw the card unless they are lucky, and a script never does", async () => {
  await shows("the card is at -30");
  await play(page, [{ set: "Time between tills", to: 45 }]);
  await shows("That was luck");
  await play(page, [{ press: "One script" }, { set: "Time between tills", to: 0 }]);
  await shows("2 tills were paid, and the card is at 10. No timing");
});

test("each runaway script is stopped, and its first write stays", async () => {
  const reasons = {
    Loop: /more work/,
    "Caught loop": /more work/,
    Memory: /more memory/,
    Recursion: /stack overflow/,
  };
  for (const [press, reason] of Object.entries(reasons)) {
    await play(page, [{ press }, { press: "Run it" }]);
    await shows(reason);
  }
  assert.equal(await page.locator(".stat", { hasText: "GET runs" }).locator("dd").innerText(), "4");
});

test("the challenge says why a script is wrong, and survives one that never ends", async () => {
  for (const [script, reason] of [
    ["redis.call('SET', KEYS[1], ARGV[1])", /a bid of 95 should leave 100/],
    ["if then", /The script failed/],
    ["while true do end", /more work/],
  ]) {
    await type(page, `SET script:bid "${script}"`);
    assert.match(await check(page), reason);
  }
});

test("the JavaScript pane runs scripts and patterns, with the server gone", async () => {
  await page.getByRole("button", { name: "JavaScript", exact: true }).click();
  await page.getByRole("textbox", { name: "JavaScript" }).fill(`import { cache, locks } from "brinkdb";
    import { open } from "brinkdb/lua";
    db.eval("return redis.call('SET', KEYS[1], ARGV[1])", 1, "from", "lua");
    console.log(open().eval("return 6 * 7", 0), await locks(db).run("k", () => cache(db).getOrLoad("k", () => "ok")));`);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  const output = page.getByRole("log", { name: "Output" });
  await output.getByText(/Finished|Failed/).waitFor();
  assert.match(await output.innerText(), /42 ok\s+Finished\./);
  assert.equal(await page.evaluate(() => brink.store.get("from")), "lua");
  assert.deepEqual(page.errors, []);
});
