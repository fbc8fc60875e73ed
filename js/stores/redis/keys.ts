// Where the patterns' keys stand in Redis. Each is named by its `idOf`.
import type { Word } from "./clients/client.ts";

/** A step on these uses keys that share no hash tag, so all keys of the name get one. */
const UNTAGGED = /^((?:session|views):[^:{}]*):(?!\{)/;
/** The keys that a pattern also gives to standard commands. */
const OF_PATTERN = /^(limit:[^:{}]*:(\d+:)?\{|~cache:\{|\{lock:)/;

export function isOfPattern(id: string): boolean {
  return OF_PATTERN.test(id);
}

export function placeOf(id: string): string {
  return id.replace(UNTAGGED, "{$1}:");
}

/** The part of a key that a cluster hashes. */
export function tagOf(place: string): string {
  const from = place.indexOf("{") + 1;
  const to = from === 0 ? 0 : place.indexOf("}", from);
  return to > from ? place.slice(from, to) : place;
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
