// Deno KV enforces its limits itself, so one that the store overlooked would show here as STORAGE.
import { equal, fails, ok, times } from "../suite/assert.js";

const pairs = (count, keyOf, value) => times(count, (at) => [keyOf(at), value]).flat();

/** The largest size for which `attempt` works. Every larger one that is tried must be TOOLARGE. */
async function largest(attempt, refused) {
  let fits = 0;
  while (refused - fits > 1) {
    const size = (fits + refused) >> 1;
    try {
      await attempt(size);
      fits = size;
    } catch (error) {
      equal([size, error.code], [size, "TOOLARGE"]);
      refused = size;
    }
  }
  return fits;
}

export const limits = [
  {
    name: "keys, values and transactions work up to Deno KV's limits, and are refused past them",
    async run({ store }) {
      equal(await largest((size) => store.set("k".repeat(size), "v"), 5000), 2028);
      equal(await largest((size) => store.set(new Uint8Array(size), "v"), 5000), 1014);
      equal(await largest((size) => store.set("k", "v".repeat(size)), 100_000), 65_493);
      equal(await store.set("k".repeat(2028), "v".repeat(60_000)), "OK");
      equal(await largest((size) => store.mset(pairs(size, String, "v")), 300), 100);
      const long = (size) => pairs(40, (at) => `${at}`.padEnd(size), "v");
      ok((await largest((size) => store.mset(long(size)), 2000)) >= 1000);
      ok((await largest((size) => store.mset(pairs(20, String, "v".repeat(size))), 65_000)) > 40_000);
    },
  },
  {
    name: "a write-back cache holds 2,000 unsaved keys and large values, and saves them in batches that fit",
    async run({ brink, store }) {
      let saved = 0;
      const options = { write: "back", batchSize: 10_000, flushEvery: "1h" };
      const notes = brink.cache(store, { ...options, save: (entries) => (saved += entries.length) });
      await Promise.all(times(2000, (at) => notes.set(`${at}`.padEnd(20), at)));
      await notes.flush();
      await Promise.all(times(30, (at) => notes.set(`${at}`, "v".repeat(60_000))));
      await Promise.all(times(30, (at) => notes.set(`${at}`.padEnd(1900), at)));
      await fails(() => notes.set("k", "v".repeat(70_000)), "TOOLARGE");
      await notes.close();
      equal(saved, 2060);
    },
  },
  {
    name: "a write that would not fit changes nothing, and fails no other call",
    async run({ store }) {
      await store.rpush("list", "x".repeat(60_000));
      const outcomes = await Promise.allSettled([
        store.incr("n"),
        store.multi().incr("n").rpush("list", "y".repeat(10_000)).exec(),
        store.setrange("sparse", 20_000_000, "x"),
        store.get("k".repeat(3000)),
        store.incr("n"),
      ]);
      equal(
        outcomes.map(({ value, reason }) => value ?? reason.code),
        [1, "TOOLARGE", "TOOLARGE", "TOOLARGE", 2],
      );
      equal([await store.llen("list"), await store.exists("sparse")], [1, 0]);
    },
  },
  {
    name: "calls that together pass the limits of a commit are stored in several",
    async run({ fromKv, kv, store }) {
      const keys = times(400, (at) => `k${at}`);
      const valueAt = (at) => `${at}`.padEnd(at < 40 ? 60_000 : 10);
      await Promise.all(keys.map((key, at) => store.set(key, valueAt(at))));
      ok((await fromKv(kv).mget(keys)).every((value, at) => value === valueAt(at)));
    },
  },
  {
    name: "a call is refused while 100,000 others wait",
    async run({ store }) {
      const pipeline = store.pipeline();
      for (let at = 0; at < 100_000; at++) pipeline.ping();
      await Promise.all([pipeline.exec(), fails(() => store.incr("n"), "OVERLOADED")]);
      equal(await store.incr("n"), 1);
    },
  },
  {
    name: "more sessions than a commit can hold are listed and ended",
    async run({ brink, store }) {
      const logins = brink.sessions(store);
      const made = await Promise.all(times(300, () => logins.create({ user: "u1" })));
      equal((await logins.list("u1")).length, 300);
      equal(await logins.destroyAll("u1"), 300);
      equal(new Set(await Promise.all(made.map(({ id }) => logins.get(id)))).size, 1);
      equal(await logins.list("u1"), []);
    },
  },
  {
    name: "options whose values could outgrow Deno KV are refused at construction",
    async run({ brink, store }) {
      const log = (limit) => ({ name: "log", algorithm: "sliding-log", limit, window: "1h" });
      brink.rateLimiter(store, log(10_000));
      for (const [make, words] of [
        [() => brink.rateLimiter(store, log(10_001)), "sliding-log may be at most 10000 on Deno KV"],
        [() => brink.analytics(store, { maxPaths: 601 }), "maxPaths may be at most 600 on Deno KV"],
        [() => brink.analytics(store, { maxReferrers: 601 }), "maxReferrers may be at most 600"],
      ]) {
        ok((await fails(make, "INVALID")).message.includes(words), words);
      }
      for (const pattern of ["queue", "leaderboard"]) {
        await fails(() => store[Symbol.for("brinkdb.channel")].admit(pattern), "UNSUPPORTED");
      }
    },
  },
  {
    name: "commands that need more than their keys are refused by name, with their whole pipeline",
    async run({ store }) {
      const lines = "KEYS *,RANDOMKEY,INFO,CONFIG GET x,MOVE k 1,COPY k l DB 1,SPUBLISH c m,OBJECT FREQ k";
      for (const words of lines.split(",").map((line) => line.split(" "))) {
        const { message } = await fails(() => store.call(...words), "UNSUPPORTED");
        ok(message.startsWith(words[0]) && message.includes("Deno KV"), message);
      }
      await fails(() => store.xread("BLOCK", 0, "STREAMS", "x", "$"), "UNSUPPORTED");
      await fails(() => store.call("XREAD", "BLOCK", 0, "STREAMS", "x", "$"), "UNSUPPORTED");
      await fails(() => store.stats(), "UNSUPPORTED");
      await fails(() => store.pipeline().set("k", "v").dbsize().exec(), "UNSUPPORTED");
      equal([await store.get("k"), await store.ping()], [null, "PONG"]);
    },
  },
  {
    name: "a command finds the keys that its values name",
    async run({ fromKv, kv, store }) {
      await Promise.all([store.rpush("ids", 1, 2), store.mset("w1", 9, "w2", 3, "n1", "one", "n2", "two")]);
      equal(await fromKv(kv).call("SORT", "ids", "BY", "w*", "GET", "n*"), ["two", "one"]);
    },
  },
  {
    name: "a bad database or option is named",
    async run({ fromKv, kv }) {
      for (const [args, word] of [
        [[Promise.resolve(kv)], "await Deno.openKv()"],
        [[kv, { eviction: "allkeys-lru" }], "eviction"],
        [[kv, { name: "n".repeat(101) }], "name"],
        [[kv, { clock: 5 }], "clock"],
      ]) {
        ok((await fails(() => fromKv(...args), "INVALID")).message.includes(word), word);
      }
    },
  },
];
