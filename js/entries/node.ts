// `brinkdb` in Node, Deno and Bun.
import { type Db, type OpenOptions, openOn } from "../client/db.ts";
import { platform } from "../platforms/server.ts";

export * from "../index.ts";

/** Opens a store in this isolate's memory. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
