import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { examplesFor } from "../support/examples.js";
import { run, temporaryFolder, writeFiles } from "../support/process.js";
import { assertJobsRan, install, pack } from "./consumer.js";

const COMPATIBILITY_DATE = "2026-01-01";
const cwd = await install(await pack());

/** Bundles a file as `wrangler deploy` would, with no configuration file, and runs the result in workerd. */
async function startWorker(t, file) {
  const out = temporaryFolder();
  const worker = [file, "--name", "app", "--compatibility-date", COMPATIBILITY_DATE];
  // The last two keep wrangler from calling out, to report use and to look for a newer version.
  const env = {
    ...process.env,
    WRANGLER_LOG_PATH: cwd,
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_HIDE_BANNER: "true",
  };
  await run("wrangler", ["deploy", ...worker, "--dry-run", "--outdir", out], { cwd, env });

  const wasm = readdirSync(out).filter((name) => name.endsWith(".wasm"));
  const modules = [
    { type: "ESModule", path: join(out, file) },
    ...wasm.map((name) => ({ type: "CompiledWasm", path: join(out, name) })),
  ];
  const options = {
    modules,
    modulesRoot: out,
    compatibilityDate: COMPATIBILITY_DATE,
    host: "127.0.0.1",
    cf: false,
  };
  const miniflare = new Miniflare(convertV4MiniflareOptions(options));
  t.after(() => miniflare.dispose());
  const url = await miniflare.ready;
  return async (path) => {
    const response = await miniflare.dispatchFetch(new URL(path, url));
    const body = await response.text();
    assert.equal(response.status, 200, body);
    return body;
  };
}

test("a Worker that opens its store at the top of the module", async (t) => {
  const get = await startWorker(t, "worker.js");
  const call = async (...args) =>
    JSON.parse(await get(`/call?${new URLSearchParams(args.map((arg) => ["arg", arg]))}`));

  await t.test("runs the three jobs", async () => assertJobsRan(await get("/jobs")));

  await t.test("keeps its state from one request to the next", async () => {
    assert.equal(await call("GET", "from-the-top"), "kept");
    assert.deepEqual([await call("INCR", "visits"), await call("INCR", "visits")], [1, 2]);
  });

  await t.test("expires keys although the request that set them has ended", async () => {
    assert.equal(await call("SET", "brief", "v", "PX", 20), "OK");
    assert.equal(await call("SET", "lasting", "v", "EX", 3600), "OK");
    await sleep(50);
    assert.deepEqual(await call("MGET", "brief", "lasting"), [null, "v"]);
  });
});

for (const { page, line, code } of examplesFor("tests/package/workerd.test.js")) {
  test(`the Worker at ${page}:${line} answers`, async (t) => {
    writeFiles(cwd, { "example.js": code });
    const get = await startWorker(t, "example.js");
    await get("/");
  });
}
