import { promisify } from "node:util";
import { fromKv } from "brinkdb/deno";
import { RateLimitStore, SessionStore } from "brinkdb/express";

const kv = await Deno.openKv(":memory:");
const store = new SessionStore(fromKv(kv));
const ask = (method, ...args) => promisify(store[method]).call(store, "id", ...args);

await ask("set", { cookie: {} });
const [first, second] = [await ask("get"), await ask("get")];
await Promise.all([ask("set", Object.assign(first, { a: 1 })), ask("set", Object.assign(second, { b: 2 }))]);
const merged = await ask("get");
await ask("destroy");
await ask("set", Object.assign(first, { c: 3 }));

const counted = await Promise.all(
  [1, 2, 3].map(() => new RateLimitStore(fromKv(kv), { name: "a" }).increment("k")),
);
const hits = counted.map(({ totalHits }) => totalHits).sort();
console.log(JSON.stringify({ merged, destroyed: await ask("get"), hits }));
kv.close();
