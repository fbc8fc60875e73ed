// A store that strangers have filled, as seen by a client that was there before.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { analytics, cache, inventory, locks, queue, rateLimiter, sessions } from "brinkdb";
import { RateLimitStore, SessionStore } from "brinkdb/express";
import { frozen } from "../support/clock.js";
import { cookieOf, FRAMEWORKS, listen } from "./apps.js";

const DAY = 86_400_000;
const RULE = { name: "api", algorithm: "sliding-log", limit: 3, window: "1m" };
/** More of each than the store has room for. */
const CALLS = 3000;

/** Each gives the call to repeat. Waiters are sent as commands, so none ever comes back. */
const FLOODS = {
  "limiter keys": (db) => (at) => rateLimiter(db, RULE).limit(`stranger ${at}`),
  "limiter keys that then grow": (db) => (at) =>
    rateLimiter(db, { ...RULE, name: "wide", limit: 1000 })
      .limit(`stranger ${at}`)
      .catch(() => rateLimiter(db, { ...RULE, name: "wide", limit: 1000 }).limit(`stranger ${at % 500}`)),
  sessions: (db) => (at) => sessions(db).create({ user: `stranger ${at}` }),
  paths(db) {
    const site = analytics(db, { retention: "1d", hourlyRetention: "1d" });
    return (at) => site.track({ path: `/${at}`, visitor: at, referrer: `r${at}.example` });
  },
  "cache entries": (db) => (at) => cache(db).set(`${at}`, "x".repeat(100), { tags: [`${at}`] }),
  "abandoned lock waiters": (db) => async (at) =>
    db.call("LOCK.ACQUIRE", `k${at % 3}`, "fence", 60_000, 0, 60_000, 0),
  leases: (db) => (at) => locks(db).acquire(`${at}`),
  holds: (db) => async (at) => {
    const sale = inventory(db, { name: "sale", perBuyer: 1 });
    await sale.stock("mug", CALLS);
    await sale.reserve("mug", `stranger ${at}`);
  },
  jobs: (db) => (at) => queue(db, { name: "mail" }).add(at),
};

async function flood(db, kind) {
  const call = FLOODS[kind](db);
  for (let at = 0; at < CALLS; at++) await call(at).catch((error) => assert.equal(error.code, "OOM"));
  const { usedBytes, maxMemory } = db.stats();
  assert.ok(usedBytes <= maxMemory && usedBytes > maxMemory / 3, `${usedBytes} bytes`);
}

const handle = async ({ url, session }) => {
  if (url.pathname === "/login") await session.login("u1");
  return { body: `${session.user}` };
};

for (const kind of Object.keys(FLOODS)) {
  describe(`a flood of ${kind}`, () => {
    test("logs nobody out and lifts no limit, and the store recovers", async (t) => {
      const { db, clock } = frozen({ maxMemory: "128kb" });
      const clients = [];
      for (const [name, { app }] of Object.entries(FRAMEWORKS)) {
        const limits = [[rateLimiter(db, { ...RULE, name }), { onError() {} }]];
        const send = await listen(t, app({ limits, logins: [sessions(db)], handle }));
        clients.push([send, { headers: cookieOf(await send("/login")) }]);
      }
      const [hits, theirs] = [new RateLimitStore(db, { name: "hits" }), new SessionStore(db)];
      const [get, set] = [theirs.get, theirs.set].map((method) => promisify(method.bind(theirs)));
      await hits.increment("u1");
      await set("id", { cookie: {}, user: "u1" });

      await flood(db, kind);
      clock.now += 1000;
      for (const [send, options] of clients) {
        for (let call = 0; call < 2; call++) assert.equal((await send("/", options)).text, "u1");
        assert.equal((await send("/", options)).status, 429);
      }
      assert.equal((await hits.increment("u1")).totalHits, 2);
      const saving = set("id", Object.assign(await get("id"), { cart: "x".repeat(500) }));
      await saving.catch((error) => assert.equal(error.code, "OOM"));
      clock.now += DAY - 1;
      assert.equal((await get("id")).user, "u1");

      // Jobs do not expire.
      await queue(db, { name: "mail" }).work(() => {}, { idle: 0 }).done;
      clock.now += 3 * DAY;
      for (const [send] of clients) assert.equal((await send("/login")).text, "u1");
      db.set("large", "x".repeat(100_000));
    });
  });
}
