// SET and GET with other values, other keys, and by each way of calling.
import Redis from "ioredis";
import Mock from "ioredis-mock";
import { LRUCache } from "lru-cache";
import { startRedis } from "../../tests/support/redis.js";
import { load } from "../installed.js";
import { fresh, race } from "../measure.js";

const MILLIS = 300;
const VALUE = "0123456789abcdef";
const PIPELINE = 100;
const user = (at) => `user:${at}`;
const hex = (at) => (Math.imul(at + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, "0");

const KEYS = {
  Digits: String,
  UUID: (at) => `${hex(at)}-7b1d-4c3e-9a2f-5e6d${hex(~at)}`,
  "URL of 120 bytes": (at) => `https://shop.example.com/${"catalogue/".repeat(8)}?item=${hex(at)}`,
  Korean: (at) => `사용자:${String.fromCharCode(0xac00 + (at % 997), 0xac00 + Math.floor(at / 997))}`,
};

/** Each store is `{ set(keys), get(keys) }`. */
async function both([table, line], count, key, stores, batch) {
  const rows = [];
  for (const verb of ["set", "get"]) {
    const contenders = stores.map((store) => ({ key, run: store[verb] }));
    const [ours, theirs] = await race(count, contenders, { millis: MILLIS, batch });
    rows.push({ cell: [table, line, `\`${verb}\``], unit: "ns", ours, theirs });
  }
  return rows;
}

function plain(store, value) {
  return {
    set(keys) {
      for (const key of keys) store.set(key, value);
    },
    get(keys) {
      for (const key of keys) if (store.get(key).length !== value.length) throw new Error("wrong value");
    },
  };
}

async function values({ open }) {
  const rows = [];
  for (const [size, bytes] of Object.entries({ "16 B": 16, "1 KB": 1024, "100 KB": 102_400 })) {
    for (const [script, unit] of Object.entries({ ASCII: VALUE, Korean: "안녕하세요 " })) {
      const [db, map, value] = [open(), new Map(), fresh(unit.repeat(bytes / 16))];
      // A peer that kept the string itself would do no work at any size.
      const buffers = {
        set: (key, text) => map.set(key, Buffer.from(text)),
        get: (key) => `${map.get(key)}`,
      };
      const stores = [plain(db, value), plain(buffers, value)];
      const place = ["Values, beside a `Map` of `Buffer`s", `${size}, ${script}`];
      rows.push(...(await both(place, 200, user, stores, Math.min(2000, Math.ceil(2e6 / bytes)))));
      db.close();
    }
  }
  return rows;
}

async function keys({ open }) {
  const [rows, count] = [[], 30_000];
  for (const [shape, key] of Object.entries(KEYS)) {
    const stores = [plain(open(), VALUE), plain(new LRUCache({ max: count }), VALUE)];
    rows.push(...(await both(["Keys, beside lru-cache", shape], count, key, stores, 2000)));
  }
  return rows;
}

/** From `send(keys, add)`, which calls `add(target, key)` for each key. */
const sending = (send) => ({
  set: (keys) => send(keys, (target, key) => target.set(key, VALUE)),
  get: (keys) => send(keys, (target, key) => target.get(key)),
});

const singly = (store) =>
  sending(async (keys, add) => {
    for (const key of keys) {
      const reply = add(store, key);
      if (reply instanceof Promise) await reply;
    }
  });

const batched = (store, kind) =>
  sending(async (keys, add) => {
    for (let at = 0; at < keys.length; at += PIPELINE) {
      await keys
        .slice(at, at + PIPELINE)
        .reduce(add, store[kind]())
        .exec();
    }
  });

async function ways({ open }) {
  const { serve } = await load("brinkdb/node");
  const [db, mock] = [open(), new Mock()];
  const servers = [await serve(open(), { port: 0 }), await startRedis()];
  const clients = servers.map(({ host, port }) => new Redis({ host, port }));
  const byName = { set: (key, value) => db.call("SET", key, value), get: (key) => db.call("GET", key) };
  const lines = {
    "Typed method, beside ioredis-mock": [singly(db), singly(mock)],
    "`call`, beside ioredis-mock": [singly(byName), singly(mock)],
    "`pipeline`, beside ioredis-mock": [batched(db, "pipeline"), batched(mock, "pipeline")],
    "`multi`, beside ioredis-mock": [batched(db, "multi"), batched(mock, "multi")],
    "ioredis over TCP, beside native Redis": clients.map(singly),
    "ioredis's pipeline, beside native Redis": clients.map((client) => batched(client, "pipeline")),
  };
  const rows = [];
  for (const [way, stores] of Object.entries(lines)) {
    rows.push(...(await both(["Ways to call", way], 1000, user, stores, 500)));
  }
  return rows;
}

export const cases = { "sizes of value": values, "shapes of key": keys, "ways to call": ways };
