// The lines typed at the prompt, kept in a file that only the user can read.
import { appendFileSync, chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import process from "node:process";

export const HISTORY_LINES = 1000;

/** By the text, not its words, so that a line with a quote left open is caught too. */
export function holdsPassword(line: string): boolean {
  return /^\s*(auth\b|(hello|migrate)\s.*\bauth2?\b|acl\s+setuser\b|config\s+set\s.*(requirepass|masterauth))/i.test(
    line.replace(/["']/g, ""),
  );
}

export class History {
  /** What earlier runs left, newest first. */
  readonly earlier: string[] = [];
  #file: string | undefined;
  readonly #warn: (message: string) => void;

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
    this.#attempt(() => {
      const file = process.env.BRINK_HISTFILE ?? join(homedir(), ".brinkdb_history");
      if (file === "") return;
      appendFileSync(file, "", { mode: 0o600 });
      // The mode of /dev/null is not ours to change.
      if (!statSync(file).isFile()) return;
      chmodSync(file, 0o600);
      const lines = readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean);
      const kept = lines.slice(-HISTORY_LINES);
      if (kept.length < lines.length) writeFileSync(file, `${kept.join("\n")}\n`);
      this.earlier.push(...kept.reverse());
      this.#file = file;
    });
  }

  add(line: string): void {
    const file = this.#file;
    if (file === undefined || line.trim() === "" || holdsPassword(line)) return;
    this.#attempt(() => appendFileSync(file, `${line}\n`, { mode: 0o600 }));
  }

  /** The prompt works without a history, so a failure is told once and ends only that. */
  #attempt(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#file = undefined;
      this.#warn(`history is not saved: ${(error as Error).message}`);
    }
  }
}
