// The store and the patterns that the soak loads and checks.
import { load } from "../installed.js";

const brink = await load("brinkdb");
const { openFile } = await load("brinkdb/node");

/** What a limiter allows each key, and the stock of each item. */
export const QUOTA = 100;
export const IDLE_MS = 60_000;
export const MAX_MEMORY = 32 * 2 ** 20;

const ALGORITHMS = ["fixed-window", "sliding-window", "sliding-log", "token-bucket", "leaky-bucket"];

export async function openShop(folder) {
  const db = await openFile(folder, { maxMemory: MAX_MEMORY });
  // Nothing refills during a run. A leaky bucket lets one call pass beside those that it queues.
  const quota = (name) => ({
    name,
    algorithm: name,
    limit: name === "leaky-bucket" ? QUOTA - 1 : QUOTA,
    window: "3650d",
  });
  return {
    db,
    quotas: Object.fromEntries(ALGORITHMS.map((name) => [name, brink.rateLimiter(db, quota(name))])),
    passing: brink.rateLimiter(db, { name: "passing", limit: 5, window: "10s" }),
    logins: brink.sessions(db, { idle: IDLE_MS }),
    site: brink.analytics(db),
    pages: brink.cache(db, { ttl: "2m" }),
    guard: brink.locks(db, { ttl: "2s", wait: "1m" }),
    jobs: brink.queue(db, { name: "jobs", lease: "2s", attempts: 100 }),
    board: brink.leaderboard(db, { name: "board" }),
    sale: brink.inventory(db, { name: "sale", hold: "5s" }),
  };
}
