import { collect, equal, fails, ok, times, until } from "./assert.js";

export const commands = [
  {
    name: "strings and counters come back as stored",
    async run({ store }) {
      equal(await store.get("k"), null);
      equal(await store.set("k", '{"é":"🙂"}'), "OK");
      equal(await store.set("k", "other", "NX"), null);
      equal(await store.append("k", "!"), 14);
      equal(await store.mset("{t}a", "007", "{t}b", ""), "OK");
      equal(await store.mget("k", "{t}a", "{t}b", "none"), ['{"é":"🙂"}!', "007", "", null]);
      equal(await store.incrby("n", 2n ** 60n), 2n ** 60n);
      equal(await store.incrbyfloat("f", 1.5), "1.5");
      equal(await store.del("k", "{t}a", "none"), 2);
      equal(await store.call("exists", "k", "{t}b"), 1);
    },
  },
  {
    name: "keys and values may be any bytes",
    needs: ["bytes"],
    async run({ store }) {
      const [key, value] = [Uint8Array.of(0, 255, 13, 10), Uint8Array.from(times(256, (byte) => byte))];
      await store.set(key, value);
      await store.set("", "empty");
      equal(await store.callBytes("GET", key), value);
      equal(await store.get(Uint8Array.of(0, 254, 13, 10)), null);
      equal(await store.get(""), "empty");
    },
  },
  {
    name: "hashes, lists, sets and sorted sets work",
    async run({ store }) {
      equal(await store.hset("h", { a: 1, b: "two" }), 2);
      equal(await store.hincrby("h", "a", 4), 5);
      equal(await store.hgetall("h"), { a: "5", b: "two" });
      equal(await store.rpush("l", "a", "b", "c"), 3);
      equal(await store.lmove("l", "{l}m", "LEFT", "RIGHT"), "a");
      equal(
        [await store.lrange("l", 0, -1), await store.lpop("{l}m"), await store.exists("{l}m")],
        [["b", "c"], "a", 0],
      );
      await store.sadd("s", 1, 2, "x");
      await store.sadd("{s}t", 2, "x", "y");
      equal(await store.sinterstore("{s}u", "s", "{s}t"), 2);
      const popped = await store.spop("{s}u");
      equal([popped, ...(await store.smembers("{s}u"))].sort(), ["2", "x"]);
      await store.zadd("z", 2, "b", 1, "a");
      equal(await store.zincrby("z", 1.5, "a"), "2.5");
      await store.rename("z", "{z}y");
      equal(await store.zrange("{z}y", 0, -1, "WITHSCORES"), ["b", "2", "a", "2.5"]);
      equal([await store.type("{z}y"), await store.type("z")], ["zset", "none"]);
    },
  },
  {
    name: "streams, bitmaps, HyperLogLogs and places work",
    async run({ store }) {
      equal(await store.xadd("x", "1-1", "f", "v"), "1-1");
      await store.xadd("x", "*", "f", "w");
      await store.call("XGROUP", "CREATE", "x", "g", "0");
      equal(await store.xreadgroup("GROUP", "g", "c", "COUNT", 1, "STREAMS", "x", ">"), [
        ["x", [["1-1", ["f", "v"]]]],
      ]);
      equal(await store.xpending("x", "g"), [1, "1-1", "1-1", [["c", "1"]]]);
      equal([await store.xack("x", "g", "1-1"), await store.xlen("x")], [1, 2]);
      await store.setbit("b", 100, 1);
      equal([await store.bitcount("b"), await store.strlen("b")], [1, 13]);
      await store.pfadd("p", "a", "b");
      await store.pfadd("{p}q", "b", "c");
      equal(await store.pfcount("p", "{p}q"), 3);
      await store.geoadd("g", 13.4, 52.5, "Berlin", 2.35, 48.86, "Paris");
      equal(await store.geosearch("g", "FROMLONLAT", 13, 52, "BYRADIUS", 200, "km"), ["Berlin"]);
    },
  },
  {
    name: "an error has a code and Redis's message, and changes nothing",
    async run({ store }) {
      await store.set("k", "text");
      await fails(() => store.lpush("k", "x"), "WRONGTYPE");
      equal(
        (await fails(() => store.incr("k"), "ERR")).message,
        "ERR value is not an integer or out of range",
      );
      await fails(() => store.call("NOSUCHCOMMAND", "k"), "ERR");
      await fails(() => store.call("GET"), "ERR");
      await fails(() => store.set("k", undefined), "INVALID");
      equal(await store.get("k"), "text");
    },
  },
  {
    name: "keys and fields expire",
    async run({ store }) {
      await store.set("long", "v", "EX", 1000);
      await store.set("kept", "v", "EX", 1000);
      equal(await store.persist("kept"), 1);
      await store.set("short", "v", "PX", 30);
      await store.hset("h", { short: 1, kept: 2 });
      equal(await store.call("HPEXPIRE", "h", 30, "FIELDS", 1, "short"), [1]);
      await until(
        async () => (await store.get("short")) === null && (await store.hget("h", "short")) === null,
      );
      equal(await store.hgetall("h"), { kept: "2" });
      equal([await store.ttl("kept"), await store.ttl("short")], [-1, -2]);
      const left = await store.ttl("long");
      ok(left > 0 && left <= 1000);
      equal(await store.incr("short"), 1);
    },
  },
  {
    name: "iterators yield all of a hash, a set and a sorted set",
    async run({ store }) {
      const names = times(300, (at) => `m${at}`).sort();
      await store.hset("h", Object.fromEntries(names.map((name) => [name, "1"])));
      await store.sadd("s", names);
      await store.zadd("z", ...names.flatMap((name) => [1, name]));
      const pairs = names.map((name) => [name, "1"]);
      equal((await collect(store.hscanIterator("h", { count: 100 }))).sort(), pairs);
      equal((await collect(store.sscanIterator("s", { count: 100 }))).sort(), names);
      equal((await collect(store.zscanIterator("z", { count: 100 }))).sort(), pairs);
    },
  },
  {
    name: "a value of three megabytes and a long list come back whole",
    needs: ["large"],
    async run({ store }) {
      const text = times(300_000, (at) => `${at}`.padStart(10)).join("");
      await store.set("text", text);
      ok((await store.get("text")) === text);
      const items = times(20_000, (at) => `item ${at}`);
      equal(await store.rpush("list", items), items.length);
      equal(await store.lrange("list", 0, -1), items);
    },
  },
];
