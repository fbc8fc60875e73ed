// A store with something of everything in it, and the check that all of it is still there.
import * as brink from "brinkdb";
import { collect, equal, ok, times } from "../suite/assert.js";

let day;
/** Not at the top of the module, where a Worker's clock shows zero. */
const today = () => (day ??= new Date().toISOString().slice(0, 10));
const FAR = 4e12;
const LIMIT = { name: "api", algorithm: "sliding-log", limit: 5, window: "1h" };

/** 200 views by 40 visitors, the same ones each time. */
export function visit(store) {
  const site = brink.analytics(store);
  const view = (n) => ({
    path: n % 4 ? "/a" : "/b",
    visitor: `v${n % 40}`,
    referrer: "https://x.example/",
    at: Date.parse(`${today()}T00:30Z`),
  });
  return Promise.all(times(200, (n) => site.track(view(n))));
}

/** It must answer exactly as one engine does that had the same visits. */
export async function checkVisits(store, rounds) {
  using memory = brink.open();
  for (let round = 0; round < rounds; round++) await visit(memory);
  const range = { from: today(), to: today() };
  const report = (site) =>
    Promise.all([
      site.count(range),
      site.count({ ...range, path: "/b" }),
      site.series(range),
      site.series({ ...range, by: "hour", path: "/a" }),
      site.top(range),
      site.top({ ...range, by: "referrer" }),
    ]);
  const found = await report(brink.analytics(store));
  equal(found[0].views, 200 * rounds);
  equal(found, await report(brink.analytics(memory)));
}

/** Gives what `check` needs to know. */
export async function fill(store, keys) {
  await Promise.all(times(keys, (at) => store.set(`k${at}`, at, "PXAT", FAR + at)));
  await store
    .pipeline()
    .rpush("list", "a", "b")
    .hset("hash", "f", "v", "g", "w")
    .call("HPEXPIREAT", "hash", FAR, "FIELDS", 1, "f")
    .hset("session:mine:user:1", "name", "Ada")
    .set(Uint8Array.of(255, 0), "bytes")
    .xadd("stream", "1-1", "f", "v")
    .call("XGROUP", "CREATE", "stream", "g", 0)
    .xreadgroup("GROUP", "g", "c", "STREAMS", "stream", ">")
    .exec();
  const logins = brink.sessions(store);
  const ids = await Promise.all(
    times(30, async (n) => (await logins.create({ user: `u${n % 2}`, data: { n } })).id),
  );
  await visit(store);
  await brink.rateLimiter(store, LIMIT).limit("u1", { cost: 2 });
  await brink.queue(store, { name: "mail" }).add("hello");
  await brink.leaderboard(store, { name: "steps" }).set("ada", 7);
  await brink.cache(store, { ttl: "1h" }).set("k", 1, { tags: ["t"] });
  const sale = brink.inventory(store, { name: "sale" });
  await sale.stock("tea", 5);
  await sale.reserve("tea", "ada");
  await brink.locks(store).acquire("report", { ttl: "1h" });
  return { keys, ids };
}

export async function check(store, { keys, ids }, rounds = 1) {
  const names = times(keys, (at) => `k${at}`);
  equal(await store.mget(names), times(keys, String));
  equal((await collect(store.scanIterator({ match: "k*" }))).sort(), names.sort());
  equal(await store.pexpiretime("k7"), FAR + 7);
  equal([await store.lrange("list", 0, -1), await store.ttl("list")], [["a", "b"], -1]);
  equal(await store.call("HPEXPIRETIME", "hash", "FIELDS", 2, "f", "g"), [FAR, -1]);
  equal(await store.hgetall("session:mine:user:1"), { name: "Ada" });
  equal([await store.get(Uint8Array.of(255, 0)), (await store.xpending("stream", "g"))[0]], ["bytes", 1]);
  const logins = brink.sessions(store);
  equal(await Promise.all(ids.map(async (id) => (await logins.get(id))?.data.n)), times(30, Number));
  const listed = (await logins.list("u1")).map(({ data }) => data.n).sort((a, b) => a - b);
  equal(
    listed,
    times(15, (n) => 2 * n + 1),
  );
  await checkVisits(store, rounds);
  equal((await brink.rateLimiter(store, LIMIT).peek("u1")).remaining, 3);
  equal((await brink.queue(store, { name: "mail" }).counts()).waiting, 1);
  equal((await brink.leaderboard(store, { name: "steps" }).rank("ada")).score, 7);
  equal(await brink.cache(store).get("k"), 1);
  equal(await brink.inventory(store, { name: "sale" }).available("tea"), 4);
  ok((await brink.locks(store).acquire("report", { ttl: "1s" })) === null, "the lock was lost");
}
