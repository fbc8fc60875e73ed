import { test } from "node:test";
import { run, temporaryFolder } from "../support/process.js";
import { assertJobsRan, install, pack } from "./consumer.js";

const cwd = await install(await pack());

const RUNTIMES = {
  "Node, imported": ["node", "main.js"],
  "Node, required": ["node", "main.cjs"],
  "Deno with no permissions": ["deno", "run", "--no-prompt", "main.js"],
  Bun: ["bun", "--no-install", "main.js"],
};

for (const [runtime, [program, ...args]] of Object.entries(RUNTIMES)) {
  test(`the three jobs run in ${runtime}, and keys with a TTL do not keep the process alive`, async () => {
    assertJobsRan(await run(program, args, { cwd }));
  });
}

test("the three jobs run from one file bundled for Node, away from node_modules", async () => {
  const outfile = `${temporaryFolder()}/bundle.mjs`;
  await run("esbuild", ["main.js", "--bundle", "--platform=node", "--format=esm", `--outfile=${outfile}`], {
    cwd,
  });
  assertJobsRan(await run("node", [outfile]));
});
