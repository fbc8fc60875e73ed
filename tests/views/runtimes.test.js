// Counting goes on after the response on the real platforms, and their isolates share one key.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inRoot } from "../../scripts/shell.js";
import { prepare } from "../stores/cloudflare/workerd.js";
import { DENO_ENV } from "../stores/deno/run.js";
import { run } from "../support/process.js";
import { FIREFOX } from "./apps.js";

test("two Workers count one person once", { timeout: 120_000 }, async (t) => {
  const start = await prepare(inRoot("tests/views/worker.js"), { BRINK: "BrinkObject" }, { workers: 2 });
  const { urls, kill } = await start();
  t.after(kill);
  const text = async (url) => (await fetch(url, { headers: { "user-agent": FIREFOX } })).text();
  await Promise.all([...urls, ...urls].map(text));
  let csv = "";
  while (!csv.includes('"/",4')) csv = await text(`${urls[0]}/stats?csv=pages`);
  assert.equal(csv, 'path,views,visitors\r\n"/",4,1\r\n');
  assert.match(await text(`${urls[1]}/stats`), /<dd>4<\/dd>/);
});

test("two servers on Deno KV count one person once", async () => {
  const flags = ["--no-prompt", "--no-lock", "--unstable-kv", "--allow-net=127.0.0.1"];
  const csv = await run("deno", ["run", ...flags, inRoot("tests/views/deno.js"), FIREFOX], { env: DENO_ENV });
  assert.equal(csv, 'path,views,visitors\r\n"/",2,1\n');
});
