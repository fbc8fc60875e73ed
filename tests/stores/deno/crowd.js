// One of several processes on one database file. It prints how many of its calls each limiter allowed.
import { analytics, rateLimiter } from "brinkdb";
import { fromKv } from "brinkdb/deno";
import { sleep, times, until } from "../suite/assert.js";

const { path, processes, calls, algorithms, at } = JSON.parse(Deno.args[0]);
const kv = await Deno.openKv(path);
const store = fromKv(kv);

async function meet(name) {
  await store.incr(name);
  await until(async () => Number(await store.get(name)) === processes);
}

/** Spread out a little, or each process would settle all its calls in one commit. */
const crowd = (call) => Promise.all(times(calls, (n) => sleep(n % 50).then(() => call(n))));

const allowed = {};
for (const algorithm of algorithms) {
  // A leaky bucket lets one call through ahead of its queue.
  const burst = algorithm === "leaky-bucket" ? 99 : undefined;
  const limiter = rateLimiter(store, { name: algorithm, algorithm, limit: 100, burst, window: "3650d" });
  await meet(algorithm);
  allowed[algorithm] = (await crowd(() => limiter.limit("u1"))).filter((result) => result.allowed).length;
}

const site = analytics(store);
await meet("tracking");
await crowd((n) => site.track({ path: `/${n % 20}`, visitor: n % 10, at }));
await meet("tracked");
const day = new Date(at).toISOString().slice(0, 10);
console.log(JSON.stringify({ allowed, counts: await site.count({ from: day, to: day }) }));
kv.close();
