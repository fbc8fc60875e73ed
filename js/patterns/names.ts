import { invalid } from "../runtime/error.ts";
import { text } from "../runtime/options.ts";

const MAX_NAME = 200;

/**
 * The start of every key of one pattern. The name's separators, hash-tag braces and lone surrogates are
 * escaped, so no name and key can spell those of another.
 */
export function keyPrefix(kind: string, name: unknown): string {
  const raw = text("name", name);
  if (raw.length > MAX_NAME) throw invalid(`name may have at most ${MAX_NAME} characters`);
  return `${kind}:${raw.replace(/[%:{}\p{Surrogate}]/gu, (char) => `%${char.charCodeAt(0).toString(16)}`)}:`;
}
