import { type Db, type OpenOptions, open as openLua } from "brinkdb/lua";

export * from "brinkdb/lua";

/** The page waits for as long as a script runs, so the budget is small. */
const BUDGET_MS = 100;

export function open(options?: OpenOptions): Db {
  const store = openLua(options);
  store.call("CONFIG", "SET", "busy-reply-threshold", BUDGET_MS);
  return store;
}
