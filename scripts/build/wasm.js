// Rust to js/generated/: cargo, wasm-bindgen, wasm-opt.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ask, Failure, inRoot, root, run, say } from "../shell.js";
import { wrapGlue, wrapGlueTypes } from "./glue.js";
import { shortenPanics } from "./panics.js";
import { settings } from "./settings.js";

/** @import { Mode } from "./settings.js" */

/** Besides cargo's output, these decide what the later steps make. */
const RECIPE = [
  "wasm-pack.toml",
  "package-lock.json",
  "scripts/build/wasm.js",
  "scripts/build/glue.js",
  "scripts/build/panics.js",
];

/** @param {Mode} mode */
export async function buildWasm(mode) {
  const compiled = compile(mode === "dev" ? "dev" : "release");

  // Each mode keeps its last result, so that going back and forth between them costs nothing.
  const work = inRoot("target", "bindings", mode);
  const stamp = join(work, "inputs.sha256");
  const hash = createHash("sha256");
  for (const file of [compiled, ...RECIPE.map((it) => inRoot(it))]) hash.update(readFileSync(file));
  const inputs = hash.digest("hex");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== inputs) {
    rmSync(work, { recursive: true, force: true });
    await bind(compiled, work, mode);
    writeFileSync(stamp, inputs);
  }

  cpSync(join(work, "generated"), inRoot("js", "generated"), { recursive: true });
  if (mode === "release") checkBudget(readFileSync(inRoot("js", "generated", "engine.wasm")));
}

/**
 * Returns the path of cargo's output.
 * @param {"release" | "dev"} base
 */
function compile(base) {
  const profile = `wasm-${base}`;
  const config = Object.entries({ inherits: base, ...settings.profile[base] }).flatMap(([key, value]) => [
    "--config",
    `profile.${profile}.${key}=${JSON.stringify(value)}`,
  ]);
  const flags = [
    `-Ctarget-feature=${settings["target-features"].map((it) => `+${it}`).join(",")}`,
    `-Clink-arg=-zstack-size=${settings["stack-bytes"]}`,
    // Panics name their source file, which must not give away this machine's folders.
    `--remap-path-prefix=${root}=brinkdb`,
    `--remap-path-prefix=${process.env.CARGO_HOME || join(homedir(), ".cargo")}=cargo`,
    `--remap-path-prefix=${ask("rustc", ["--print", "sysroot"])}=rust`,
  ];
  const llvm = base === "release" ? settings["llvm-args"].map((it) => `-Cllvm-args=${it}`) : [];
  // Only the cdylib: cargo leaves out link-time optimisation when it builds the rlib too.
  const what = ["--lib", "--crate-type", "cdylib", "--target", settings.target, "--profile", profile];
  run("cargo", ["rustc", "--locked", ...what, "--target-dir", "target", ...config, "--", ...llvm], {
    env: { ...process.env, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") },
  });
  return inRoot("target", settings.target, profile, "brinkdb.wasm");
}

/**
 * Writes the module and its glue to `work`/generated.
 * @param {string} compiled
 * @param {string} work
 * @param {Mode} mode
 */
async function bind(compiled, work, mode) {
  const web = ["--target", "web", "--omit-default-module-path"];
  run("wasm-bindgen", [compiled, ...web, "--out-dir", work, "--out-name", "engine"]);
  const module = join(work, "engine_bg.wasm");
  if (mode !== "dev") {
    say("wasm-opt");
    await shortenPanics(module);
    const names = mode === "names" ? "--debuginfo" : "--strip-debug";
    run("wasm-opt", [module, ...settings["wasm-opt"].flags, names, "--output", module]);
  }

  const bytes = readFileSync(module);
  const files = {
    "engine.wasm": bytes,
    "engine-base64.js": `export default "${bytes.toString("base64")}";\n`,
    "engine-base64.d.ts": "declare const base64: string;\nexport default base64;\n",
    "glue.js": wrapGlue(readFileSync(join(work, "engine.js"), "utf8")),
    "glue.d.ts": wrapGlueTypes(readFileSync(join(work, "engine.d.ts"), "utf8")),
  };
  mkdirSync(join(work, "generated"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(work, "generated", name), content);
}

/** @param {Uint8Array} module */
function checkBudget(module) {
  const gzipped = gzipSync(module, { level: 9 }).length;
  const budget = settings.budget["gzipped-bytes"];
  say(`engine.wasm is ${module.length} bytes, ${gzipped} gzipped, of a budget of ${budget}`);
  if (gzipped > budget) throw new Failure(`engine.wasm is ${gzipped - budget} bytes over its budget`);
}
