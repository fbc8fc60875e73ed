import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { inRoot, root } from "../../scripts/shell.js";
import { run, writeFiles } from "../support/process.js";
import { install, pack } from "./consumer.js";

const tarball = await pack();
const cwd = await install(tarball);

test("publint has no warning", () => run("publint", ["run", tarball, "--strict"]));

test("the types resolve as the code does", () =>
  run("attw", [tarball, "--profile", "esm-only", "--no-definitely-typed"]));

const PROJECTS = {
  "a Node project": {
    module: "nodenext",
    lib: ["es2022"],
    types: ["node"],
    typeRoots: [inRoot("node_modules/@types")],
  },
  "a browser project": { module: "preserve", lib: ["es2022", "dom"], types: [] },
};

for (const [project, options] of Object.entries(PROJECTS)) {
  test(`the types check in ${project} that is strict and checks its libraries`, async () => {
    const compilerOptions = { strict: true, skipLibCheck: false, noEmit: true, target: "es2022", ...options };
    writeFiles(cwd, {
      "tsconfig.json": JSON.stringify({ compilerOptions, files: ["typed.ts", "typed-http.ts"] }),
    });
    await run("tsc", ["--project", cwd]);
  });
}

test("installing the package brings in only its cookie parser and its list of bots", () => {
  const installed = readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["brinkdb", "cookie", "isbot"]);
});

test("the framework entries load with no framework installed", () =>
  run(
    "node",
    [
      "--input-type=module",
      "--eval",
      ["hono", "express", "ioredis", "upstash"].map((name) => `import "brinkdb/${name}";`).join(""),
    ],
    {
      cwd,
    },
  ));

test("the integrations fit the types of Hono, Express, ioredis and Upstash", async () => {
  const cwd = await install(tarball);
  mkdirSync(join(cwd, "node_modules/@types"));
  const types = ["node", "express", "express-session"].map((name) => `@types/${name}`);
  for (const name of ["hono", "express-rate-limit", "ioredis", "@upstash", ...types]) {
    symlinkSync(inRoot("node_modules", name), join(cwd, "node_modules", name));
  }
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", types: ["node"] };
  writeFiles(cwd, { "tsconfig.json": JSON.stringify({ compilerOptions, files: ["typed-frameworks.ts"] }) });
  await run("tsc", ["--project", cwd]);
});

test("the module names no folder of the machine that built it", () => {
  const module = readFileSync(join(cwd, "node_modules/brinkdb/dist/engine.wasm"));
  const folders = [join(root, "src"), homedir(), process.env.CARGO_HOME].filter(Boolean);
  for (const folder of folders) assert.ok(!module.includes(`${folder}/`), `it holds ${folder}`);
});
