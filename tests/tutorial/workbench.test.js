// The workbench, in one page whose server has gone.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { launchChromium } from "../support/chromium.js";
import { assertAccessible, promptOf, reset, serveSite, type, visit } from "./site.js";

const [browser, site] = await Promise.all([launchChromium(), serveSite()]);
after(() => Promise.all([browser.close(), site.stop()]));
const page = await visit(browser, `${site.url}/#/workbench`);
await page.evaluate(() => document.fonts.ready.then(() => {}));
await site.stop();
afterEach(async () => {
  await reset(page, "Reset everything");
  assert.deepEqual(page.errors.splice(0), []);
});

const prompt = promptOf(page);
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const log = (client = "A") => page.getByRole("log", { name: `Replies to ${client}` });
const card = (name) => page.locator(".key", { has: page.getByText(name, { exact: true }) });
const shows = (locator, text) => locator.getByText(text).first().waitFor();

function paste(text) {
  return prompt.evaluate((input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  }, text);
}

async function runScript(code) {
  await press("JavaScript");
  if (code) await page.getByRole("textbox", { name: "JavaScript" }).fill(code);
  await press("Run");
  return page.getByRole("log", { name: "Output" });
}

test("pasted lines run in turn, and print as in redis-cli", async () => {
  await paste('rpush l "a b" \'c\'\r\n\r\n  LRANGE l 0 -1\nGET "open\nGET l\nQUIT\nHELP get');
  await shows(log(), "Example:");
  const [pushed, range] = await log().locator(".reply").allInnerTexts();
  assert.deepEqual([pushed, range], ["(integer) 2", '1) "a b"\n2) "c"']);
  assert.match((await log().locator(".error").allInnerTexts()).join(), /closing " is missing.*WRONGTYPE/);
});

test("a long paste runs whole, and waits behind a blocking command", async () => {
  await paste(`BLPOP go 0\n${"INCR n\n".repeat(3000)}`);
  await shows(page, "with 3000 more to run");
  await type(page, "RPUSH go now", "B");
  await shows(card("n"), "3000");
});

test("the prompt completes, hints and recalls, and lets Tab go when there is nothing to complete", async () => {
  await page.keyboard.type("/PING\nzincr");
  await prompt.press("Tab");
  assert.equal(await prompt.inputValue(), "zincrby ");
  await shows(page.locator(".ghost"), "key increment member");
  await prompt.press("ArrowUp");
  assert.equal(await prompt.inputValue(), "PING");
  await prompt.press("ArrowDown");
  assert.equal(await prompt.inputValue(), "zincrby ");
  await prompt.press("Tab");
  assert.equal(await prompt.evaluate((input) => input === document.activeElement), false);
});

test("the clock pauses, and moving it ends TTLs and waits", async () => {
  await press("Pause the clock");
  await paste("SET brief v EX 70\nBLPOP none 5");
  await shows(card("brief"), "TTL 1 min 10 s");
  await press("+1 min");
  await shows(card("brief"), "TTL 10 s");
  await shows(log(), "(nil)");
  await press("+10 s");
  await press("+10 s");
  await card("brief").waitFor({ state: "detached" });
});

test("a second client hears messages, can be cancelled, and monitors only the learner", async () => {
  await type(page, "SUBSCRIBE news", "B");
  await type(page, "PUBLISH news hello");
  await shows(log("B"), '"hello"');
  await press("Cancel");
  await type(page, "MONITOR", "B");
  await type(page, "SET seen v");
  await card("seen").waitFor();
  assert.equal((await log("B").innerText()).match(/in-process/g).length, 1);
});

test("each type is drawn as what it is, markup as text, and accessibly in both themes", async () => {
  const markup = "<img/src=x/onerror=alert(1)>";
  const lines = [
    "SET M M",
    "RPUSH l M",
    "SADD s M",
    "ZADD z 1 M",
    "HSET h M M",
    "XADD x * M M",
    "GEOADD g 1 2 M",
  ];
  await paste(
    `${lines.join("\n").replaceAll(/\bM\b/g, markup)}\nSETBIT b 1 1\nPFADD p a b c\nSET "\\xff" ""`,
  );
  for (const kind of ["string", "list", "set", "zset", "hash", "stream", "geo"])
    await shows(page.locator(`.value-${kind}`), markup.slice(0, 20));
  await shows(card("p"), "about 3 distinct");
  await shows(card('"\\xff"'), '""');
  assert.deepEqual(await card("b").locator(".bit-1").allInnerTexts(), ["1"]);
  assert.equal(await page.locator("img").count(), 0);
  await assertAccessible(page);
  await press("Use the dark theme");
  await assertAccessible(page);
});

test("the view leaves idle times alone, and reads no value while none changes", async () => {
  await type(page, "SET k v");
  await card("k").waitFor();
  const hits = () => page.evaluate(() => brink.store.stats().hits);
  const before = await hits();
  await press("+1 h");
  await type(page, "SET other v");
  await card("other").waitFor();
  assert.equal(await hits(), before + 1);
  await type(page, "SET other changed");
  await shows(card("other"), "changed");
  assert.ok((await page.evaluate(() => brink.store.call("OBJECT", "IDLETIME", "k"))) >= 3599);
});

test("among 100,000 keys the view reads one page, which has the key just written", async () => {
  await page.evaluate(() => {
    for (let at = 0; at < 100_000; at++) brink.store.set(`key:${at}`, at);
  });
  await shows(page.locator(".totals"), "100,000 keys");
  const commands = () => page.evaluate(() => brink.keyspace.commands);
  const before = await commands();
  await type(page, "SET zebra v");
  await card("zebra").waitFor();
  assert.ok((await commands()) - before < 500);
  assert.equal(await page.locator(".key").count(), 30);
  await page.getByLabel("Filter keys").fill("y:99999");
  await card("key:99999").waitFor();
});

test("JavaScript runs on the learner's keys", async () => {
  await type(page, "SET runs 41");
  const output = await runScript();
  await shows(output, "Finished.");
  assert.match(await output.innerText(), /runs: 42.*3 allowed\s+4 denied/s);
  await assertAccessible(page);
  await type(page, "GET runs");
  await shows(log(), '"42"');
});

test("JavaScript that fails or is stopped changes nothing, and no write at a prompt is lost to it", async () => {
  await shows(await runScript('db.set("k", 1); oops('), "SyntaxError");
  await shows(await runScript('db.set("k", 1); db.lpush("k", 1)'), "WRONGTYPE");
  const output = await runScript('db.set("k", 1); for (;;) console.log("again")');
  await shows(output, "Only 500 lines");
  await press("Stop");
  await shows(output, "Stopped");
  await runScript(
    'db.set("k", 1); const go = new BroadcastChannel("go"); console.log("up"); await new Promise((end) => go.onmessage = end)',
  );
  await shows(output, /^up$/);
  await type(page, "SET mine v");
  await page.evaluate(() => new BroadcastChannel("go").postMessage(1));
  await shows(output, "writes were dropped");
  assert.deepEqual(await page.evaluate(() => brink.store.keys("*")), ["mine"]);
});
