import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { inRoot } from "../shell.js";

/**
 * `dev` is the quick build, and `names` is a release build that keeps function names for a profiler.
 * @typedef {"release" | "dev" | "names"} Mode
 */

/** @typedef {{ features: string[], "stack-bytes": number, "gzipped-bytes": number }} Build */

/**
 * @typedef {{
 *   target: string,
 *   "target-features": string[],
 *   "llvm-args": string[],
 *   profile: Record<"release" | "dev", Record<string, string | number | boolean>>,
 *   "wasm-opt": { flags: string[] },
 *   build: Record<string, Build>,
 * }} Settings
 */

export const settings = /** @type {Settings} */ (parse(readFileSync(inRoot("wasm-pack.toml"), "utf8")));
