// A site on loopback whose tabs can open the built package's stores.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { after } from "node:test";
import { inRoot } from "../../../scripts/shell.js";

const imports = {
  brinkdb: "/dist/browser.js",
  "brinkdb/browser": "/dist/indexeddb.js",
  "node:assert/strict": "/tests/stores/browser/node-assert.js",
};
const PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>
<script type="module" src="/tests/stores/browser/page.js"></script>`;

const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, origin);
  if (pathname === "/") return response.setHeader("content-type", "text/html").end(PAGE);
  const script = await readFile(inRoot(pathname)).catch(() => undefined);
  response.writeHead(script ? 200 : 404, {
    "content-type": "text/javascript",
    "cache-control": "max-age=600",
  });
  response.end(script);
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close().closeAllConnections());

export const origin = `http://127.0.0.1:${server.address().port}`;

/** A tab with the globals of page.js. The test fails if anything in it goes uncaught. */
export async function newTab(t, context) {
  const tab = await context.newPage();
  const uncaught = [];
  tab.on("pageerror", (error) => uncaught.push(error));
  t.after(async () => {
    await tab.close();
    assert.deepEqual(uncaught, []);
  });
  await tab.goto(origin);
  return tab;
}

/** Tabs that have the test's own store open as `db`. The first is the writer, and the others follow in order. */
export async function openTabs(t, context, count, options) {
  const tabs = await Promise.all(Array.from({ length: count }, () => newTab(t, context)));
  for (const tab of tabs) await tab.evaluate((args) => openDb(...args), [t.name, options]);
  return tabs;
}

/** Kills a tab's process, so that it gets no event and says no goodbye. */
export async function crash(tab) {
  const session = await tab.context().newCDPSession(tab);
  const crashed = tab.waitForEvent("crash");
  session.send("Page.crash").catch(() => {});
  await crashed;
}
