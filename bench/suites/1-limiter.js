import { MemoryStore } from "express-rate-limit";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { address, compare, fresh, weigh } from "../measure.js";

const ALGORITHMS = ["fixed-window", "sliding-window", "sliding-log", "token-bucket", "leaky-bucket"];
/** High enough that every call is allowed. A denial is cheaper for Brink, and dearer for the first peer. */
const LIMIT = 1000;
const HOUR = 3_600_000;

function peers() {
  const express = new MemoryStore();
  express.init({ windowMs: HOUR });
  return { express, flexible: new RateLimiterMemory({ points: LIMIT, duration: HOUR / 1000 }) };
}

function speed({ open, rateLimiter }, algorithm, count) {
  const limiter = rateLimiter(open(), { name: "api", algorithm, limit: LIMIT, window: HOUR });
  const { express, flexible } = peers();
  return compare(
    count,
    {
      key: address,
      async run(keys) {
        for (const key of keys) if (!(await limiter.limit(key)).allowed) throw new Error("denied");
      },
    },
    {
      name: "rate-limiter-flexible",
      target: 2,
      key: address,
      async run(keys) {
        for (const key of keys) await flexible.consume(key);
      },
    },
    {
      name: "express-rate-limit",
      target: count > 1000 ? 2 : 1,
      key: address,
      async run(keys) {
        for (const key of keys)
          if ((await express.increment(key)).totalHits > LIMIT) throw new Error("denied");
      },
    },
  );
}

async function memory({ open, rateLimiter }) {
  const count = 100_000;
  const fill = async (store, take) => {
    for (let at = 0; at < count; at++) await take(fresh(address(at)));
    return store;
  };
  const fillPeer = ({ express }) => fill(express, (key) => express.increment(key));
  const theirs = (await weigh(() => fillPeer(peers()))) / count;
  const rows = [];
  for (const algorithm of ALGORITHMS.filter((name) => name !== "sliding-log")) {
    const bytes = await weigh(() => {
      // A frozen clock, so that no client expires before it is weighed.
      const db = open({ clock: () => 1.8e12 });
      const limiter = rateLimiter(db, { name: "api", algorithm, limit: LIMIT, window: HOUR });
      return fill(db, (key) => limiter.limit(key));
    });
    rows.push({
      detail: algorithm,
      unit: "B",
      ours: bytes / count,
      peer: "express-rate-limit",
      theirs,
      bound: 100,
    });
  }
  return rows;
}

export const cases = {};
for (const count of [100_000, 1000]) {
  for (const algorithm of ALGORITHMS) {
    cases[`limit, ${algorithm}, ${count.toLocaleString("en-US")} keys`] = (brink) =>
      speed(brink, algorithm, count);
  }
}
cases["bytes a limited client"] = memory;
