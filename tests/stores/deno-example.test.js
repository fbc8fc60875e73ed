// examples/deno and the examples of docs/deno.md, in a project outside the checkout.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRoot } from "../../scripts/shell.js";
import { tour } from "../middleware/tour.js";
import { examplesFor, toModule } from "../support/examples.js";
import { run, serve, temporaryFolder, writeFiles } from "../support/process.js";
import { DENO_ENV } from "./deno/run.js";

/** Options for running Deno in a copy of the example, with a default database of its own. */
function project() {
  const cwd = temporaryFolder();
  cpSync(inRoot("examples/deno"), cwd, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
  for (const part of ["package.json", "dist"]) {
    cpSync(inRoot(part), join(cwd, "node_modules/brinkdb", part), { recursive: true });
  }
  for (const name of Object.keys(JSON.parse(readFileSync(inRoot("package.json"))).dependencies)) {
    cpSync(inRoot("node_modules", name), join(cwd, "node_modules", name), { recursive: true });
  }
  return { cwd, env: { ...DENO_ENV, DENO_DIR: join(cwd, "cache"), HOST: "127.0.0.1", PORT: "0" } };
}

test("two instances of the example share sessions, views and one limit, which outlive a restart", async (t) => {
  const options = project();
  const [program, ...args] = JSON.parse(readFileSync(inRoot("examples/deno/deno.json"))).tasks.start.split(
    " ",
  );
  const start = async () => {
    const server = await serve(program, args, options);
    t.after(server.stop);
    return server;
  };
  const servers = [await start(), await start()];
  const sends = [0, 1].map((at) => (path, init) => fetch(servers[at].url + path, init));
  await tour(sends, {}, async () => {
    await servers[0].stop();
    servers[0] = await start();
  });
});

test("the examples of docs/deno.md run in Deno with no permissions", async () => {
  const [options, blocks] = [project(), examplesFor("tests/stores/deno-example.test.js")];
  assert.ok(blocks.length > 0);
  writeFiles(options.cwd, { "page.js": toModule(blocks) });
  await run("deno", ["run", "--no-prompt", "page.js"], options);
});
