// What the two stores for other libraries' middleware share.
import type { Db } from "../../client/db.ts";
import type { Pipeline } from "../../client/pipeline.ts";
import { channelOf } from "../../client/store.ts";
import { keyPrefix } from "../../patterns/names.ts";
import type { AsyncDb } from "../../stores/async-db.ts";

type Commands = readonly (readonly [string, ...(string | number | string[])[]])[];

/** The keys under one name. @internal */
export class Keys {
  readonly db: AsyncDb;
  readonly prefix: string;

  constructor(owner: string, store: Db | AsyncDb, kind: string, name: unknown) {
    channelOf(owner, store);
    // Every result is awaited, which makes the two alike.
    this.db = store as AsyncDb;
    this.prefix = keyPrefix(kind, name);
  }

  /** Runs commands as one transaction, and gives their replies. */
  atomically(commands: Commands): Promise<unknown[]> {
    return this.#run(this.db.multi(), commands);
  }

  /**
   * The same for commands that take no room if their key exists. A full store refuses any transaction that could add
   * a key, so there they run one by one.
   */
  inPlace(commands: Commands): Promise<unknown[]> {
    return this.atomically(commands).catch((error) => {
      if (error.code !== "OOM") throw error;
      return this.#run(this.db.pipeline(), commands);
    });
  }

  async #run(batch: Pipeline<[], null, "async">, commands: Commands): Promise<unknown[]> {
    for (const [name, ...args] of commands) batch.call(name, ...args);
    return ((await batch.exec()) ?? []).map(([error, reply]) => {
      if (error) throw error;
      return reply;
    });
  }

  /** All of them, each once. */
  async list(): Promise<Set<string>> {
    const found = new Set<string>();
    const match = `${this.prefix.replace(/[*?[\]\\]/g, "\\$&")}*`;
    for await (const key of this.db.scanIterator({ match })) found.add(key);
    return found;
  }

  async clear(): Promise<void> {
    const keys = [...(await this.list())];
    while (keys.length > 0) await this.db.call("DEL", keys.splice(-1000));
  }
}

/** Every key here has a deadline. So one without has just been made by this transaction, and this removes it. */
export function unlessNew(key: string): [string, ...(string | number)[]] {
  return ["PEXPIRE", key, 0, "NX"];
}
