import { equal, sleep, times, until } from "./assert.js";

export const cache = [
  {
    name: "caches that share a store load a key once, and waiters get the value before the lease ends",
    async run({ brink, store }) {
      let loads = 0;
      const load = async (key) => {
        loads++;
        await sleep(40);
        return { key };
      };
      const all = times(3, () => brink.cache(store, { name: "users", lease: "1h", load }));
      equal(
        await Promise.all(times(30, (at) => all[at % 3].get("u1"))),
        times(30, () => ({ key: "u1" })),
      );
      equal(loads, 1);
    },
  },
  {
    name: "a cache's invalidations beat loads in flight",
    async run({ brink, store }) {
      const [users, other] = times(2, () => brink.cache(store, { tags: () => times(64, (at) => `t${at}`) }));
      for (const invalidate of [() => other.invalidate("k"), () => other.invalidateTag("t63")]) {
        equal(await users.getOrLoad("k", () => invalidate().then(() => "v1")), "v1");
        equal(await users.getOrLoad("k", () => "v2"), "v2");
        equal(await other.get("k"), "v2");
        await invalidate();
        equal(await users.get("k"), undefined);
      }
    },
  },
  {
    name: "a cache's reader takes over from a loader that never ends",
    async run({ brink, store }) {
      const [dead, alive] = times(2, () => brink.cache(store, { lease: "100ms" }));
      await new Promise((began) => dead.getOrLoad("k", () => new Promise(() => began())));
      equal(await alive.getOrLoad("k", () => 2), 2);
    },
  },
  {
    name: "a store serves as a member of a cache's ring",
    async run({ brink, store }) {
      const [memory, errors] = [times(2, () => brink.open()), []];
      const stores = brink.ring([store, ...memory], { timeout: "1m" });
      const values = brink.cache(stores, {
        save() {},
        tags: () => ["t"],
        onError: (error) => errors.push(`${error.cause ?? error}`),
      });
      const keys = times(9, (at) => `k${at}`);
      // Every runtime, and every version, must place keys alike.
      equal(keys.map((key) => stores.locate(key).name).join(""), "011100222");
      const getAll = () => Promise.all(keys.map((key) => values.get(key)));
      await Promise.all(
        keys.map((key, at) => (at % 2 ? values.set(key, key) : values.getOrLoad(key, String))),
      );
      equal(await getAll(), keys);
      await values.invalidate("k0");
      equal(await values.get("k0"), undefined);
      await values.invalidateTag("t");
      equal([(await getAll()).filter(Boolean), errors], [[], []]);
      for (const db of memory) db.close();
    },
  },
  {
    name: "a cache writes through and back, behind a local tier",
    async run({ brink, store }) {
      const [source, memory] = [new Map(), brink.open()];
      const save = (entries) => entries.map(([key, value]) => source.set(key, value));
      const through = brink.cache(store, { name: "through", save, local: { store: memory, ttl: "1m" } });
      for (const value of [1, 2]) {
        await through.set("k", value);
        equal([source.get("k"), await through.get("k"), await through.get("k")], [value, value, value]);
      }
      const back = brink.cache(store, { name: "back", save, write: "back", flushEvery: "50ms" });
      await Promise.all(times(150, (at) => back.set(`k${at}`, at)));
      await until(() => source.size === 151);
      await back.set("k0", "last");
      await back.close();
      equal([source.get("k0"), source.get("k149")], ["last", 149]);
      memory.close();
    },
  },
];
