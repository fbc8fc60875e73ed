// `brinkdb/browser`: a store in IndexedDB that all of a site's tabs and workers share.
import { OPEN_OPTIONS, type OpenOptions, startEngine } from "../client/db.ts";
import { platform } from "../platforms/browser.ts";
import { BrinkError } from "../runtime/error.ts";
import { known, text } from "../runtime/options.ts";
import { type AsyncDb, asyncDb } from "../stores/async-db.ts";
import { homeOf } from "../stores/browser/protocol.ts";
import { Tab } from "../stores/browser/tab.ts";

export type { AsyncDb, OpenOptions };

/** Opens the store of this name, or creates it. Give it the same options in every tab: the writer's apply. */
export async function openIndexedDb(name: string, options: OpenOptions = {}): Promise<AsyncDb> {
  const home = homeOf(text("name", name));
  const settings = { ...known("openIndexedDb", options, OPEN_OPTIONS) };
  if (typeof indexedDB === "undefined") {
    throw new BrinkError("UNSUPPORTED", "openIndexedDb needs IndexedDB, so it runs only in a browser");
  }
  if (navigator.locks === undefined) {
    throw new BrinkError(
      "UNSUPPORTED",
      "openIndexedDb needs Web Locks, which browsers give only to secure contexts: use https or localhost",
    );
  }
  return asyncDb(await new Tab(home, () => startEngine(platform, settings)).open());
}
