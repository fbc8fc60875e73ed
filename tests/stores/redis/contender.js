// One of four processes: `node contender.js LIBRARY URL SKEW`.
import { inventory, locks, rateLimiter } from "brinkdb";
import { fromRedis } from "brinkdb/redis";
import { times, until } from "../suite/assert.js";
import { clients } from "./clients.js";

const [library, url, skew] = process.argv.slice(2);
const { now } = Date;
Date.now = () => now() + Number(skew);
const { client, quit } = await clients[library](url);
const store = fromRedis(client);
await store.incr("ready");
await until(async () => (await store.get("ready")) === "4");

const log = rateLimiter(store, { name: "log", algorithm: "sliding-log", limit: 300, window: "1h" });
const bucket = rateLimiter(store, { name: "bucket", algorithm: "token-bucket", limit: 300, window: "365d" });
const sale = inventory(store, { name: "sale" });
const won = { log: 0, bucket: 0, held: 0 };
await Promise.all(
  times(5, async (caller) => {
    for (let at = 0; at < 30; at++) {
      if ((await log.limit("hot")).allowed) won.log++;
      if ((await bucket.limit("hot")).allowed) won.bucket++;
      if ((await sale.reserve("mug", `${skew} ${caller}`)).ok) won.held++;
    }
    await locks(store).run("k", { ttl: "1m", wait: "1m" }, async () =>
      store.set("guarded", Number(await store.get("guarded")) + 1),
    );
  }),
);
console.log(JSON.stringify(won));
await store.close();
quit();
