// SCAN and its relatives as async iterators.
import { known, text, wholeNumber } from "../runtime/options.ts";
import { nextTurn } from "../runtime/timers.ts";

export interface ScanOptions {
  /** A glob pattern, such as `"user:*"`. */
  match?: string;
  /** About how many items to look at in each turn of the event loop. Default 1000. */
  count?: number;
}

export interface KeyScanOptions extends ScanOptions {
  /** Only keys of this type, such as `"hash"`. */
  type?: string;
}

type Page = [cursor: string, items: string[]];

/** Checks the options, and gives them as a command's arguments. */
export function scanArguments(owner: string, options: KeyScanOptions, hasType: boolean): (string | number)[] {
  const {
    match,
    count = 1000,
    type,
  } = known(owner, options, hasType ? ["match", "count", "type"] : ["match", "count"]);
  const args = ["COUNT", wholeNumber("count", count, 1)];
  if (match !== undefined) args.push("MATCH", text("match", match));
  if (type !== undefined) args.push("TYPE", text("type", type));
  return args;
}

/** Follows a cursor to its end, and lets the event loop turn between pages. */
export async function* scanItems(
  page: (cursor: string) => Page | Promise<Page>,
): AsyncGenerator<string, void> {
  for (let cursor = "0"; ; await nextTurn()) {
    const [next, items] = await page(cursor);
    for (const item of items) yield item;
    if (next === "0") return;
    cursor = next;
  }
}

export async function* inPairs(items: AsyncIterable<string>): AsyncGenerator<[string, string], void> {
  let first: string | undefined;
  for await (const item of items) {
    if (first !== undefined) yield [first, item];
    first = first === undefined ? item : undefined;
  }
}
