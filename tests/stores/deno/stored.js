// What stands in the database. fixtures/v1/keys.json was written by version 1, and must never be written again.
import { frame, KEY, record } from "../format-bytes.js";
import { equal, fails } from "../suite/assert.js";
import { kvKey, spyOn } from "./spy.js";

const NOW = Date.parse("2027-01-05T10:00Z");
const SESSION_ID = "YA-eANL_f6INXtGn0vOeOOPmGo2XlrIn";

export const stored = [
  {
    name: "single keys of version 1 open, and their patterns go on",
    async run({ brink, fromKv, kv }) {
      const fixture = await Deno.readTextFile(new URL("../../fixtures/v1/keys.json", import.meta.url));
      for (const [key, hex] of Object.entries(JSON.parse(fixture))) {
        await kv.set(kvKey(key), Uint8Array.fromHex(hex));
      }
      // The time is learnt from the first frame.
      const store = fromKv(kv, { clock: () => NOW - 1000 });
      equal([await store.pttl("text"), await store.mget("text", "removed")], [90_000, ["hi", null]]);
      equal([await store.hgetall("hash"), await store.smembers("set")], [{ a: "1" }, ["m"]]);
      equal([await store.lrange("list", 0, -1), await store.zscore("zset", "m")], [["a", "b"], "2.5"]);
      equal(await store.xrange("stream", "-", "+"), [["1-1", ["f", "v"]]]);
      const limiter = brink.rateLimiter(store, { name: "api", limit: 5, window: "1m" });
      equal((await limiter.limit("u1")).remaining, 3);
      const logins = brink.sessions(store);
      equal([(await logins.get(SESSION_ID)).data, await logins.destroyAll("u1")], [{ cart: ["tea"] }, 1]);
      const site = brink.analytics(store);
      await site.track({ path: "/a", visitor: "v2" });
      equal(await site.top({ from: "2027-01-05", to: "2027-01-05" }), [
        { name: "/a", views: 2, visitors: 2 },
      ]);
    },
  },
  {
    name: "a key is stored as documented, and one of a newer version is refused",
    async run({ fromKv, kv }) {
      const store = fromKv(kv, { clock: () => NOW });
      const records = Uint8Array.of(...record(1, [0], ["k"]), ...record(7, [0], ["v"]));
      await store.set("k", "v");
      equal((await kv.get(kvKey("k"))).value, new Uint8Array(frame(KEY, NOW, records)));
      await kv.set(kvKey("k"), new Uint8Array(frame(KEY, NOW, records, { version: 2 })));
      await fails(() => store.set("k", "other"), "VERSION");
    },
  },
  {
    name: "a damaged, misplaced or foreign value fails only its own calls, and is not overwritten",
    async run({ fromKv, kv, store }) {
      await store.mset("k", "value", "other", "value");
      const [{ value: sound }, { value: misplaced }] = await kv.getMany(["k", "other"].map(kvKey));
      const flipped = [...sound.keys()].map((at) => sound.with(at, sound[at] ^ 1));
      for (const value of [...flipped, sound.slice(0, -1), misplaced, "text"]) {
        const { versionstamp } = await kv.set(kvKey("k"), value);
        const [, other] = await Promise.all([
          fails(() => store.append("k", "!"), "CORRUPT"),
          store.get("other"),
        ]);
        equal([other, (await kv.get(kvKey("k"))).versionstamp], ["value", versionstamp]);
      }
      await kv.delete(kvKey("k"));
      equal(await fromKv(kv).append("k", "!"), 1);
    },
  },
  {
    name: "Deno KV is told to drop a key two minutes after its deadline or removal",
    async run({ fromKv, kv }) {
      const spy = spyOn(kv);
      const store = fromKv(spy, { clock: () => NOW });
      await store.set("k", "v", "PX", 5000);
      await store.persist("k");
      await store.del("k");
      equal(spy.used.expiries, [125_000, undefined, 120_000]);
    },
  },
];
