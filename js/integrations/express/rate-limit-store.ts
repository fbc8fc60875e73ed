// A store for express-rate-limit, which does its own deciding and wants only a counter.
import type { Db } from "../../client/db.ts";
import { duration, known, text } from "../../runtime/options.ts";
import type { AsyncDb } from "../../stores/async-db.ts";
import { Keys, unlessNew } from "./keys.ts";

export interface Hits {
  totalHits: number;
  resetTime: Date;
}

/** BITFIELD, unlike DECR, can stop at zero. */
function adding(key: string, by: number): [string, ...(string | number)[]] {
  return ["BITFIELD", key, "OVERFLOW", "SAT", "INCRBY", "u32", 0, by];
}

function hitsOf(counted: unknown, left: unknown): Hits {
  return {
    totalHits: (counted as number[])[0] as number,
    resetTime: new Date(Date.now() + (left as number)),
  };
}

/** Counts each client's hits in a window that opens with its first. */
export class RateLimitStore {
  /** By this express-rate-limit tells two stores apart. */
  readonly prefix: string;
  readonly #keys: Keys;
  #window = 60_000;

  /** `name` keeps this limiter's counts apart from any other's. */
  constructor(store: Db | AsyncDb, options: { name: string }) {
    const { name } = known("RateLimitStore", options, ["name"]);
    this.#keys = new Keys("RateLimitStore", store, "hits", name);
    this.prefix = this.#keys.prefix;
  }

  init(options: { windowMs: number }): void {
    this.#window = duration("windowMs", options.windowMs);
  }

  async increment(client: string): Promise<Hits> {
    const key = this.#key(client);
    const [counted, , left] = await this.#keys.inPlace([
      adding(key, 1),
      // It opens the window, and cuts one that is too long because the clock has stepped back.
      ["PEXPIRE", key, this.#window, "LT"],
      ["PTTL", key],
    ]);
    return hitsOf(counted, left);
  }

  async decrement(client: string): Promise<void> {
    const key = this.#key(client);
    await this.#keys.inPlace([adding(key, -1), unlessNew(key)]);
  }

  async get(client: string): Promise<Hits | undefined> {
    const key = this.#key(client);
    const [counted, left] = await this.#keys.atomically([
      ["BITFIELD_RO", key, "GET", "u32", 0],
      ["PTTL", key],
    ]);
    return (left as number) < 0 ? undefined : hitsOf(counted, left);
  }

  async resetKey(client: string): Promise<void> {
    await this.#keys.db.del(this.#key(client));
  }

  resetAll(): Promise<void> {
    return this.#keys.clear();
  }

  /** Apps often give a user's number. */
  #key(client: string | number): string {
    return this.prefix + text("the key", typeof client === "number" ? `${client}` : client);
  }
}
