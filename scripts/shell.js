// Running programs from the checkout's root. Loaded before node_modules exists, so it imports only Node.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url)).replace(/[\\/]$/, "");

/** A failure whose message says all there is to say, so it is shown without a stack. */
export class Failure extends Error {}

/** @param {...string} parts */
export function inRoot(...parts) {
  return join(root, ...parts);
}

/** Progress goes to stderr, because npm reads the stdout of `prepare` in `npm pack --json`.
 * @param {string} message */
export function say(message) {
  console.error(`brink: ${message}`);
}

/**
 * Runs a program to its end, and throws unless it succeeds.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  const { error, status, signal } = spawnSync(program, args, { cwd: root, stdio: [0, 2, 2], ...options });
  if (status === 0) return;
  throw new Failure(`\`${[program, ...args].join(" ")}\` failed (${error?.message ?? signal ?? status})`);
}

/**
 * What a program prints, or undefined when it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 */
export function ask(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/** @param {string} directory */
export function addToPath(directory) {
  process.env.PATH = directory + delimiter + process.env.PATH;
}
