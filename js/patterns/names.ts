import { invalid } from "../runtime/error.ts";
import { text } from "../runtime/options.ts";

const MAX_NAME = 200;

/** Escapes separators, hash-tag braces and lone surrogates, so that no part of a key can spell another. */
export function escaped(part: string): string {
  return part.replace(/[%:{}\p{Surrogate}]/gu, (char) => `%${char.charCodeAt(0).toString(16)}`);
}

/** The start of every key of one pattern. */
export function keyPrefix(kind: string, name: unknown): string {
  const raw = text("name", name);
  if (raw.length > MAX_NAME) throw invalid(`name may have at most ${MAX_NAME} characters`);
  return `${kind}:${escaped(raw)}:`;
}

/** As `keyPrefix`, with the name as a hash tag, which keeps the keys together wherever keys are sharded. */
export function taggedPrefix(kind: string, name: unknown): string {
  return keyPrefix(kind, name).replace(/:(.*):/s, ":{$1}:");
}
