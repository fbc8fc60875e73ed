// The example and the docs, on the packed package, bundled as `wrangler deploy` would.
import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { inRoot } from "../../scripts/shell.js";
import { tour } from "../middleware/tour.js";
import { install, pack } from "../package/consumer.js";
import { examplesFor } from "../support/examples.js";
import { run, temporaryFolder, writeFiles } from "../support/process.js";

const cwd = await install(await pack());
for (const file of ["worker.js", "wrangler.jsonc"])
  cpSync(inRoot("examples/cloudflare", file), join(cwd, file));
cpSync(inRoot("node_modules/hono"), join(cwd, "node_modules/hono"), { recursive: true });
const config = JSON.parse(readFileSync(join(cwd, "wrangler.jsonc"), "utf8"));

async function deploy(t) {
  const out = temporaryFolder();
  // These keep wrangler from calling out.
  const quiet = { WRANGLER_LOG_PATH: cwd, WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };
  await run("wrangler", ["deploy", "--dry-run", "--outdir", out], { cwd, env: { ...process.env, ...quiet } });
  const wasm = readdirSync(out).filter((name) => name.endsWith(".wasm"));
  assert.equal(wasm.length, 1, "the Worker and the object share one copy of the engine");
  const [{ name, class_name: className }] = config.durable_objects.bindings;
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      modules: [
        { type: "ESModule", path: join(out, config.main) },
        { type: "CompiledWasm", path: join(out, wasm[0]) },
      ],
      modulesRoot: out,
      compatibilityDate: config.compatibility_date,
      durableObjects: {
        [name]: { className, useSQLite: config.migrations[0].new_sqlite_classes.includes(className) },
      },
      host: "127.0.0.1",
      cf: false,
    }),
  );
  t.after(() => miniflare.dispose());
  const url = await miniflare.ready;
  return (path, init) => miniflare.dispatchFetch(new URL(path, url), init);
}

test("the example logs in, counts views and limits requests", async (t) => {
  const send = await deploy(t);
  await tour([send], { "CF-Connecting-IP": "203.0.113.1" });
  assert.match(
    await (await send("/", { headers: { "CF-Connecting-IP": "203.0.113.2" } })).text(),
    /29 requests left/,
  );
});

for (const { page, line, code } of examplesFor("tests/stores/cloudflare-example.test.js")) {
  test(`the Worker at ${page}:${line} answers`, async (t) => {
    writeFiles(cwd, { [config.main]: code });
    const response = await (await deploy(t))("/");
    assert.equal(response.status, 200, await response.text());
  });
}
