// The door to every npm script: gets the tools that a task needs, then runs the task with them on PATH.
// It runs on the machine's own Node, which may be old, and before node_modules exists.
import { spawn } from "node:child_process";
import { bun, chromium, deno, node, packages, redis, rust, valkey, wasmBindgen } from "./setup/tools.js";
import { Failure, inRoot, root, say } from "./shell.js";

const toBuild = [node, packages, rust, wasmBindgen];
const toTest = [...toBuild, bun, deno, redis, valkey, chromium];

/** @type {Record<string, (() => void)[]>} */
const NEEDS = {
  start: toBuild,
  build: toBuild,
  lint: toBuild,
  format: [node, packages, rust],
  test: toTest,
  bench: toTest,
};

// npm 10 runs `prepare` even for `npm pack --ignore-scripts`, which would rebuild dist/ under running tests.
if (process.env.npm_lifecycle_event === "prepare" && process.env.npm_config_ignore_scripts === "true") {
  process.exit();
}

const [task = "", ...args] = process.argv.slice(2);
try {
  if (!Object.hasOwn(NEEDS, task)) throw new Failure(`name a task: ${Object.keys(NEEDS).join(", ")}`);
  for (const provide of NEEDS[task]) provide();
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  say(error.message);
  process.exit(1);
}

const child = spawn("node", [inRoot("scripts", "tasks.js"), task, ...args], { cwd: root, stdio: "inherit" });
process.on("SIGINT", () => child.kill("SIGINT"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
child.on("exit", (code) => process.exit(code ?? 1));
