import { bytesOf, collect, equal, fails, times } from "./assert.js";

export const keyspace = [
  {
    name: "all keys are counted, scanned and flushed",
    needs: ["keyspace"],
    async run({ store }) {
      const names = times(250, (at) => `user:${at}`).sort();
      await Promise.all(names.map((name) => store.set(name, "v")));
      await store.sadd("other", "m");
      equal([await store.dbsize(), await store.keys("o*")], [251, ["other"]]);
      equal((await collect(store.scanIterator({ match: "user:*", count: 100 }))).sort(), names);
      equal(await collect(store.scanIterator({ type: "set" })), ["other"]);
      equal([await store.flushall(), await store.dbsize(), await store.get("user:1")], ["OK", 0, null]);
    },
  },
  {
    name: "a snapshot moves all data to another store and back",
    needs: ["snapshot"],
    async run({ brink, store }) {
      const { id } = await brink.sessions(store).create({ user: "u1" });
      await store.zadd("z", 1, "a");
      await store.set("k", "v", "PXAT", 4e12);
      const memory = brink.open();
      await memory.restore(store.snapshot());
      equal([memory.zscore("z", "a"), memory.pexpiretime("k")], ["1", 4e12]);
      memory.rpush("l", "new");
      await store.set("later", "v");
      await store.restore(memory.snapshot());
      memory.close();
      equal([await store.lpop("l"), await store.get("later"), await store.get("k")], ["new", null, "v"]);
      equal((await brink.sessions(store).get(id)).user, "u1");
    },
  },
  {
    name: "a restore that fails leaves the old data",
    needs: ["snapshot"],
    async run({ store }) {
      await store.set("k", "first");
      const bytes = await bytesOf(store.snapshot());
      await store.set("k", "second");
      await fails(() => store.restore(bytes.subarray(0, -1)), "CORRUPT");
      await fails(
        () => store.restore(bytes.map((byte, at) => (at === bytes.length >> 1 ? ~byte : byte))),
        "CORRUPT",
      );
      equal(await store.append("k", "!"), 7);
      await store.restore(bytes);
      equal(await store.get("k"), "first");
    },
  },
];
