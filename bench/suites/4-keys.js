import { LRUCache } from "lru-cache";
import { compare, fresh, weigh } from "../measure.js";

const VALUE = "0123456789abcdef";
const HOUR = 3_600_000;
const key = (at) => `user:${at}`;

function set({ open }, count) {
  const [db, cache] = [open(), new LRUCache({ max: count, ttl: HOUR })];
  const ours = {
    key,
    run(keys) {
      for (const name of keys) db.set(name, VALUE, "PX", HOUR);
    },
  };
  return compare(count, ours, {
    name: "lru-cache",
    target: 1.5,
    key,
    run(keys) {
      for (const name of keys) cache.set(name, VALUE, { ttl: HOUR });
    },
  });
}

function get({ open }, count, value, target) {
  const [db, cache] = [open(), new LRUCache({ max: count, ttl: HOUR })];
  for (let at = 0; at < count; at++) {
    db.set(key(at), value, "PX", HOUR);
    cache.set(fresh(key(at)), fresh(value));
  }
  const ours = {
    key,
    run(keys) {
      for (const name of keys) if (db.get(name).length !== value.length) throw new Error("wrong value");
    },
  };
  return compare(count, ours, {
    name: "lru-cache",
    target,
    key,
    run(keys) {
      for (const name of keys) if (cache.get(name).length !== value.length) throw new Error("wrong value");
    },
  });
}

async function memory({ open }, count) {
  const fill = (store, put) => {
    for (let at = 0; at < count; at++) put(store, fresh(key(at)), fresh(`${at}`.padStart(16, "v")));
    return store;
  };
  const ours = await weigh(() => fill(open(), (db, name, value) => db.set(name, value, "PX", HOUR)));
  const theirs = await weigh(() =>
    fill(new LRUCache({ max: count, ttl: HOUR }), (cache, name, value) => cache.set(name, value)),
  );
  return [{ unit: "B", ours: ours / count, peer: "lru-cache", theirs: theirs / count, bound: 73 }];
}

export const cases = {
  "set with a TTL, 100,000 keys": (api) => set(api, 100_000),
  "get, 100,000 keys": (api) => get(api, 100_000, VALUE, 1),
  "get, 1,000 keys": (api) => get(api, 1000, VALUE, 0.4),
  "get, 1,000 keys of 1 KB": (api) => get(api, 1000, VALUE.repeat(64)),
  "bytes a key, 100,000 keys": (api) => memory(api, 100_000),
  "bytes a key, 1,000,000 keys": (api) => memory(api, 1_000_000),
};
