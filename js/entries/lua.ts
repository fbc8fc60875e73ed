// `brinkdb/lua` in Node, Deno and Bun.
import { type Db, type OpenOptions, openOn } from "../client/db.ts";
import { platform } from "../platforms/lua.ts";

export * from "../index.ts";
export { engine } from "../platforms/lua.ts";

/** Opens a store in this isolate's memory that runs Lua scripts. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
