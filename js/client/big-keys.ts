// The largest keys, found a slice at a time.
import { known, wholeNumber } from "../runtime/options.ts";
import { nextTurn } from "../runtime/timers.ts";

export interface BigKeysOptions {
  /** How many keys to give, up to 1,000. Default 10. */
  limit?: number;
}

export interface BigKey {
  key: string;
  /** As TYPE gives it. */
  type: string;
  /** The memory of the key and its value. */
  bytes: number;
  /** A string's bytes, or a collection's items. */
  length: number;
}

type Slice = [cursor: number, largest: [key: string, type: string, bytes: number, length: number][]];

const MAX_LIMIT = 1000;

export async function bigKeys(
  call: (...words: (string | number)[]) => unknown,
  options: BigKeysOptions,
): Promise<BigKey[]> {
  const { limit = 10 } = known("bigKeys", options, ["limit"]);
  wholeNumber("limit", limit, 1, MAX_LIMIT);
  let largest: BigKey[] = [];
  for (let cursor = 0; ; await nextTurn()) {
    const [next, rows] = (await call("MEMORY", "BIGKEYS", cursor, limit)) as Slice;
    for (const [key, type, bytes, length] of rows) largest.push({ key, type, bytes, length });
    largest = largest.sort((a, b) => b.bytes - a.bytes).slice(0, limit);
    if (next === 0) return largest;
    cursor = next;
  }
}
