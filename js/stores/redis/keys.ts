// Keys, each named by its `idOf`.
import { bytesOf } from "../swap/ids.ts";
import type { Word } from "./clients/client.ts";

/** The keys that a pattern also gives to standard commands. */
const OF_PATTERN = /^(limit:[^:{}]*:(\d+:)?\{|~cache:\{|\{lock:)/;

export function isOfPattern(id: string): boolean {
  return OF_PATTERN.test(id);
}

/** The part of a key that a cluster hashes. */
export function tagOf(id: string): string {
  const from = id.indexOf("{") + 1;
  const to = from === 0 ? 0 : id.indexOf("}", from);
  return to > from ? id.slice(from, to) : id;
}

/** Libraries send text faster than bytes, and ASCII is both. */
export function wordOf(id: string): Word {
  return /[\x80-\xff]/.test(id) ? bytesOf(id) : id;
}
