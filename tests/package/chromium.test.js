import { once } from "node:events";
import { after, test } from "node:test";
import express from "express";
import { launchChromium } from "../support/chromium.js";
import { run, serve } from "../support/process.js";
import { freePort } from "../support/redis.js";
import { assertJobsRan, install, pack } from "./consumer.js";

const cwd = await install(await pack());
const browser = await launchChromium();
after(() => browser.close());

async function assertPageRunsJobs(url) {
  const page = await browser.newPage();
  const failed = new Promise((_, reject) => page.on("pageerror", reject));
  const seen = page
    .goto(url)
    .then(() => page.locator("output:not(:empty)").textContent({ timeout: 120_000 }));
  assertJobsRan(await Promise.race([seen, failed]));
}

async function startVite(t, command) {
  const address = ["--host", "127.0.0.1", "--port", String(await freePort())];
  const { url, stop } = await serve("vite", [command, ...address], { cwd });
  t.after(stop);
  return url;
}

test("the three jobs run under Vite's dev server with no configuration", async (t) => {
  await assertPageRunsJobs(await startVite(t, "dev"));
});

test("the three jobs run in a Vite build with no configuration", async (t) => {
  await run("vite", ["build"], { cwd });
  await assertPageRunsJobs(await startVite(t, "preview"));
});

test("the three jobs run from a plain script tag", async (t) => {
  const server = express().use(express.static(cwd)).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  await assertPageRunsJobs(`http://127.0.0.1:${server.address().port}/script-tag.html`);
});
