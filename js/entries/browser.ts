// `brinkdb` in browsers.
import { type Db, type OpenOptions, openOn } from "../client/db.ts";
import { platform } from "../platforms/browser.ts";

export * from "../index.ts";

/** Opens a store in this isolate's memory. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
