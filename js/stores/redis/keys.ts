// Keys, each named by its `idOf`.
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

/** The reverse of `idOf`. */
export function bytesOf(id: string): Uint8Array {
  const bytes = new Uint8Array(id.length);
  for (let at = 0; at < id.length; at++) bytes[at] = id.charCodeAt(at);
  return bytes;
}

/** Libraries send text faster than bytes, and ASCII is both. */
export function wordOf(id: string): Word {
  return /[\x80-\xff]/.test(id) ? bytesOf(id) : id;
}
