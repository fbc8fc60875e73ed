import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { inRoot } from "../shell.js";

/**
 * `dev` is the quick build, and `names` is a release build that keeps function names for a profiler.
 * @typedef {"release" | "dev" | "names"} Mode
 */

/**
 * @typedef {{
 *   target: string,
 *   "target-features": string[],
 *   "stack-bytes": number,
 *   "llvm-args": string[],
 *   profile: Record<"release" | "dev", Record<string, string | number | boolean>>,
 *   "wasm-opt": { flags: string[] },
 *   budget: { "gzipped-bytes": number },
 * }} Settings
 */

export const settings = /** @type {Settings} */ (parse(readFileSync(inRoot("wasm-pack.toml"), "utf8")));
