// Starts the programs of this folder in Deno.
import { fileURLToPath } from "node:url";
import { run } from "../../support/process.js";

export const DENO_ENV = { ...process.env, DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };

/** Runs a program, with files as its only permission, and gives the JSON that it prints. */
export async function runInDeno(program, ...args) {
  const path = fileURLToPath(new URL(program, import.meta.url));
  const flags = ["--no-prompt", "--no-lock", "--unstable-kv", "--allow-read", "--allow-write"];
  return JSON.parse(await run("deno", ["run", ...flags, path, ...args], { env: DENO_ENV }));
}
