// The per-user cache of tools, shared by every checkout.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { say } from "../shell.js";

const tools = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "brinkdb", "tools");

/** No install takes this long, so an unpublished folder of this age was interrupted. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;

/** @param {string} name */
export function isCached(name) {
  return existsSync(join(tools, name));
}

/**
 * The `bin` folder of a cached tool, installed first if need be.
 *
 * Each run installs into a folder of its own, then publishes it with one symbolic link, which is atomic.
 * So no lock is needed and nobody sees half an install. A rename would not do: conda prefixes cannot move.
 * @param {string} name The tool and its version.
 * @param {(prefix: string) => void} install
 */
export function cached(name, install) {
  const link = join(tools, name);
  if (!isCached(name)) {
    say(`installing ${name} into ${tools} (once)`);
    mkdirSync(tools, { recursive: true });
    removeAbandoned(name);
    const attempt = mkdtempSync(`${link}_`);
    try {
      install(join(attempt, "prefix"));
      symlinkSync(join(attempt, "prefix"), link, "junction");
    } catch (error) {
      rmSync(attempt, { recursive: true, force: true });
      const anotherRunWon = isCached(name);
      if (!anotherRunWon) throw error;
    }
  }
  return join(link, "bin");
}

/** @param {string} name */
function removeAbandoned(name) {
  for (const entry of readdirSync(tools).filter((entry) => entry.startsWith(`${name}_`))) {
    const path = join(tools, entry);
    const touched = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - touched > ABANDONED_MS) rmSync(path, { recursive: true, force: true });
  }
}
