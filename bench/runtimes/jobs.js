// What is timed in every runtime and on every store. It uses nothing of Node's.
import { LRUCache } from "lru-cache";
import RateLimiterMemory from "rate-limiter-flexible/lib/RateLimiterMemory.js";
import { address, race } from "../measure.js";

const COUNT = 100_000;
/** Long turns, because a Worker's clock moves in whole milliseconds. */
const PACE = { millis: 450, batch: 20_000 };
const STORE_MS = 200;
const CALLERS = 64;
const HOUR = 3_600_000;
const VALUE = "0123456789abcdef";
const RULE = { name: "api", limit: 1e9, window: HOUR };
const SESSION = { cart: [{ sku: "A-1042", quantity: 2 }], theme: "dark", visits: 1 };

const awaiting = (step, key = address) => ({
  key,
  async run(keys) {
    for (const name of keys) await step(name);
  },
});

const calling = (step) => ({
  key: address,
  run(keys) {
    for (const name of keys) step(name);
  },
});

/** `peers` has what only some runtimes can run: `limiter: true`, a session `store` and a `tracker`. */
export async function inMemory(runtime, { open, rateLimiter, sessions, analytics }, peers) {
  const rows = [];
  const time = async (job, contenders) => {
    const db = open({ maxMemory: "128mb" });
    const [ours, theirs] = await race(COUNT, (await contenders(db)).filter(Boolean), PACE);
    rows.push({ cell: ["Runtimes", runtime, job], unit: "ns", ours, theirs });
    db.close();
  };
  const lru = new LRUCache({ max: COUNT, ttl: HOUR });
  await time("`set`", (db) => [
    calling((key) => db.set(key, VALUE, "PX", HOUR)),
    calling((key) => lru.set(key, VALUE)),
  ]);
  await time("`get`", (db) => {
    for (let at = 0; at < COUNT; at++) db.set(address(at), VALUE, "PX", HOUR);
    return [calling((key) => db.get(key).length), calling((key) => lru.get(key).length)];
  });
  await time("`track`", (db) => {
    const site = analytics(db);
    const view = (visitor) => ({ path: `/${visitor.slice(-2)}`, visitor, referrer: "https://example.com/" });
    return [
      awaiting((id) => site.track(view(id))),
      peers.tracker && awaiting((id) => peers.tracker(view(id))),
    ];
  });
  await time("Session `get`", async (db) => {
    const [logins, ids, { store }] = [sessions(db), [], peers];
    for (let at = 0; at < COUNT; at++) {
      ids.push((await logins.create({ user: `u${at}`, data: SESSION })).id);
      store?.set(ids[at], { cookie: { originalMaxAge: HOUR }, user: `u${at}`, ...SESSION });
    }
    const theirs = (id) => new Promise((resolve) => store.get(id, (_, found) => resolve(found)));
    const key = (at) => ids[at];
    return [awaiting((id) => logins.get(id), key), store && awaiting(theirs, key)];
  });
  await time("`limit`", (db) => {
    const limiter = rateLimiter(db, RULE);
    const flexible = new RateLimiterMemory({ points: RULE.limit, duration: HOUR / 1000 });
    return [awaiting((key) => limiter.limit(key)), peers.limiter && awaiting((key) => flexible.consume(key))];
  });
  return rows;
}

/** Microseconds of wall time a call, when each of `callers` waits for its answer. */
async function perCall(step, callers) {
  const start = performance.now();
  let calls = 0;
  const caller = async () => {
    do await step(address(calls++ % 1000));
    while (performance.now() - start < STORE_MS);
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return ((performance.now() - start) * 1000) / calls;
}

export async function onStore(store, db, { rateLimiter }) {
  const limiter = rateLimiter(db, RULE);
  const steps = {
    "`set`": (key) => db.set(key, VALUE),
    "`get`": (key) => db.get(key),
    "`limit`": (key) => limiter.limit(key),
  };
  const rows = [];
  for (const [job, step] of Object.entries(steps)) {
    await perCall(step, CALLERS);
    for (const callers of [1, CALLERS]) {
      const column = callers === 1 ? job : `${job}, ${callers} callers`;
      rows.push({ cell: ["Stores", store, column], unit: "µs", ours: await perCall(step, callers) });
    }
  }
  await db.close();
  return rows;
}
