// Limiters on a real redis-server, each through an ioredis client of its own.
import Redis from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";
import { startRedis } from "../../tests/support/redis.js";
import { load } from "../installed.js";
import { address, median, rounds } from "../measure.js";

const LIMIT = 1e9;
const HOUR = 3_600_000;
const MILLIS = 2000;

/** Calls a second, when `callers` share the `hosts` and each waits for its answer. */
async function rate(hosts, callers, calls, key) {
  let made = 0;
  const start = performance.now();
  await Promise.all(
    Array.from({ length: callers }, async (_, caller) => {
      while (made < calls) await hosts[caller % hosts.length](key(made++));
    }),
  );
  return (calls * 1000) / (performance.now() - start);
}

/** A host is a client and a store, which knows only what it has seen itself. */
async function race({ rateLimiter }, { hosts = 1, callers, keys, target }) {
  const { fromRedis } = await load("brinkdb/redis");
  const redis = await startRedis();
  const ours = () => {
    const limiter = rateLimiter(fromRedis(new Redis(redis.url)), { name: "api", limit: LIMIT, window: HOUR });
    return (key) => limiter.limit(key);
  };
  const theirs = () => {
    const storeClient = new Redis(redis.url);
    const limiter = new RateLimiterRedis({ storeClient, points: LIMIT, duration: HOUR / 1000 });
    return (key) => limiter.consume(key);
  };
  const contenders = [ours, theirs].map((make) => Array.from({ length: hosts }, make));
  const rates = [[], []];
  const key = () => address(Math.floor(Math.random() * keys));
  for (const counts of rounds(MILLIS)) {
    for (const [at, all] of contenders.entries()) {
      const perSecond = await rate(all, callers, callers > 1 ? 2500 : 500, key);
      if (counts) rates[at].push(perSecond);
    }
  }
  await redis.stop();
  const [own, peer] = rates.map(median);
  return [{ unit: "calls/s", ours: own, peer: "rate-limiter-flexible", theirs: peer, target }];
}

export const cases = Object.fromEntries(
  Object.entries({
    "one caller, 1,000 keys": { callers: 1, keys: 1000, target: 1 },
    "64 callers, 1,000 keys": { callers: 64, keys: 1000, target: 2 },
    "64 callers on 4 hosts, 1,000 keys": { hosts: 4, callers: 64, keys: 1000 },
    "64 callers, one hot key": { callers: 64, keys: 1 },
    "64 callers on 4 hosts, one hot key": { hosts: 4, callers: 64, keys: 1 },
  }).map(([name, setting]) => [`limit on Redis, ${name}`, (brink) => race(brink, setting)]),
);
