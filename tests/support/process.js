// Programs and folders that a test starts and cleans up.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";

/** Turns a hang into a failure. It is far above what any of these programs take, and is no measure of speed. */
const HUNG_MS = 120_000;

const folders = [];
process.once("exit", () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A folder outside the checkout, removed when the process exits. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "brink-test-"));
  folders.push(folder);
  return folder;
}

/** Writes `{ path: text }` under a folder. */
export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Runs a program until it exits by itself and returns its stdout. Throws with all its output if it fails. */
export async function run(program, args, options) {
  try {
    return (await promisify(execFile)(program, args, { timeout: HUNG_MS, ...options })).stdout;
  } catch (error) {
    throw new Error(`${error.killed ? "It never exited. " : ""}${error.message}\n${error.stdout}`);
  }
}

/** Starts a server, and resolves to `{ url, stop() }` once it has printed its loopback address. */
export function serve(program, args, options) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
  };
  let output = "";
  return new Promise((resolve, reject) => {
    const read = (chunk) => {
      output += chunk;
      const url = stripVTControlCharacters(output).match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/)?.[0];
      if (url) resolve({ url, stop });
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exited.then(() => reject(new Error(`${program} exited:\n${output}`)), reject);
  });
}
