// The store in a folder.
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { OPEN_OPTIONS, type OpenOptions, startEngine } from "../../client/db.ts";
import { platform } from "../../platforms/server.ts";
import { known, text } from "../../runtime/options.ts";
import { type AsyncDb, asyncDb } from "../async-db.ts";
import { Host } from "../host.ts";
import { failure } from "./disk.ts";
import { REPLICA_MARK } from "./folder.ts";
import { FileStorage } from "./storage.ts";

/**
 * Opens the store in a folder, which is made if need be. A write resolves once it is on disk.
 * Only one store can have the folder open: a second fails with the code `LOCKED`.
 */
export async function openFile(dir: string | URL, options: OpenOptions = {}): Promise<AsyncDb> {
  const path = resolve(dir instanceof URL ? fileURLToPath(dir) : text("openFile's folder", dir));
  const settings = { ...known("openFile", options, OPEN_OPTIONS) };
  const instance = startEngine(platform, settings);
  try {
    const storage = await FileStorage.open(path);
    const host = await new Host(instance, storage).open();
    host.restart = () => startEngine(platform, settings);
    await storage.tidy();
    // From here on the folder may get data of its own, which no primary's may replace unasked.
    await rm(join(path, REPLICA_MARK), { force: true }).catch(async (error) => {
      await host.close();
      throw error;
    });
    return asyncDb(host);
  } catch (error) {
    instance.close();
    throw failure(`open ${path}`, error);
  }
}
