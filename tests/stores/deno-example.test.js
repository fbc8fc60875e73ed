// examples/deno and the examples of docs/deno.md, in a project outside the checkout.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRoot } from "../../scripts/shell.js";
import { examplesFor, toModule } from "../support/examples.js";
import { run, serve, temporaryFolder, writeFiles } from "../support/process.js";
import { DENO_ENV } from "./deno/run.js";
import { times } from "./suite/assert.js";

/** Options for running Deno in a copy of the example, with a default database of its own. */
function project() {
  const cwd = temporaryFolder();
  cpSync(inRoot("examples/deno"), cwd, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
  for (const part of ["package.json", "dist"]) {
    cpSync(inRoot(part), join(cwd, "node_modules/brinkdb", part), { recursive: true });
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
  const json = async (url, init) => (await fetch(url, init)).json();
  const [first, second] = [await start(), await start()];

  const login = await fetch(`${first.url}/login?user=ada`, { method: "POST" });
  const headers = { Cookie: login.headers.get("Set-Cookie").split(";")[0] };
  assert.deepEqual(await json(`${second.url}/pricing`, { headers }), { user: "ada", remaining: 28 });
  await first.stop();
  const third = await start();
  assert.deepEqual(await json(`${third.url}/pricing`, { headers }), { user: "ada", remaining: 27 });
  await json(`${third.url}/logout`, { method: "POST", headers });
  assert.equal((await json(`${second.url}/`, { headers })).user, null);
  assert.deepEqual(await json(`${third.url}/stats`), {
    views: 3,
    visitors: 2,
    top: [
      { name: "/pricing", views: 2, visitors: 1 },
      { name: "/", views: 1, visitors: 1 },
    ],
  });

  const burst = await Promise.all(times(40, (at) => fetch([second, third][at % 2].url)));
  const denied = burst.filter(({ status }) => status !== 200);
  assert.equal(denied.length, 16);
  assert.ok(denied.every(({ status, headers }) => status === 429 && headers.get("Retry-After") > 0));
});

test("the examples of docs/deno.md run in Deno with no permissions", async () => {
  const [options, blocks] = [project(), examplesFor("tests/stores/deno-example.test.js")];
  assert.ok(blocks.length > 0);
  writeFiles(options.cwd, { "page.js": toModule(blocks) });
  await run("deno", ["run", "--no-prompt", "page.js"], options);
});
