import type { Lesson } from "../lesson.ts";
import { BigKeys } from "../pictures/big-keys.tsx";
import { Encodings } from "../pictures/encodings.tsx";
import { Evictions } from "../pictures/eviction.tsx";
import { Stall } from "../pictures/stall.tsx";
import { numbered } from "../pictures/work.ts";

const LOG = "log:requests";
const LOGGED = 20_000;
const LINE = "GET /item/";

export default {
  chapter: "Running it well",
  title: "Speed and memory",
  summary: "One slow command holds up everyone, and memory runs out. Plan for both.",
  setup(store) {
    for (const key of numbered("user:", 1, 25)) store.hset(key, { plan: "free" });
    store.rpush(LOG, numbered(LINE, 0, LOGGED));
    store.sadd("newsletter", numbered("reader:", 0, 3000));
    for (const [score, item] of numbered("item:", 0, 800).entries()) store.zadd("trending", score, item);
    store.set("page:home", "<p>Hello".repeat(2000));
    store.set("export:old", "0,".repeat(60_000));
  },
  steps: [
    {
      title: "One command at a time",
      text: `Redis runs commands one after another, which is what makes each one atomic. So while one runs,
        everybody waits. Brink shares its thread with your app, which waits too.

        \`KEYS\` looks at every key in one go. \`SCAN\` looks at a few, and returns a **cursor** to pass to the next
        call. You are done when the cursor comes back as 0, not when a page is empty.`,
      commands: ["KEYS user:*7", "SCAN 0 MATCH user:*7 COUNT 10"],
      picture: Stall,
      after: `\`SCAN\` does no less work, but others get their turns in between. It may return a key twice.
        \`db.scanIterator()\` follows the cursor for you.`,
    },
    {
      title: "Big keys",
      text: `One big key is the same trap: \`SMEMBERS\`, \`HGETALL\` and \`LRANGE 0 -1\` return all of it at once. Ask
        for its size first, read it in pages, and give everything that grows a bound.`,
      commands: [
        "MEMORY USAGE newsletter",
        "SCARD newsletter",
        "SSCAN newsletter 0 COUNT 5",
        "UNLINK export:old",
      ],
      picture: BigKeys,
      after: `In Redis, \`DEL\` frees a big key while everyone waits, and \`UNLINK\` does so in the background. In
        Brink both free it in slices. \`SLOWLOG GET\` lists the commands that took over 10 ms.`,
    },
    {
      title: "When memory is full",
      text: `At \`maxmemory\`, the **eviction policy** decides. The default refuses new writes. Others drop a key: any,
        the least recently used (**LRU**), or the least frequently used (**LFU**). Send the readers, then a crawler
        that asks for every page once, and see which store keeps its popular pages.`,
      commands: ["CONFIG GET maxmemory maxmemory-policy"],
      picture: Evictions,
      after: `\`noeviction\` looks good here only because the popular pages came first: it can never take in a new one.

        An \`allkeys-\` policy may drop any key, so it suits a store that is only a cache. Its \`volatile-\` twin
        drops only keys with a TTL. Sessions and limits have one too, so keep them where nothing is evicted.`,
    },
    {
      title: "Small is compact",
      text: `A small hash, set or sorted set is packed into one run of bytes, a **listpack**, and searched from the
        start. Past 128 entries, or with one over 64 bytes, Brink moves it to a structure that is quick at any
        size but takes several times the memory. Redis does the same, at thresholds of its own.`,
      commands: ["OBJECT ENCODING user:1", "OBJECT ENCODING newsletter"],
      picture: Encodings,
      after: `That is why many small hashes take less room than one huge one. The plot follows this store's settings: try
        \`CONFIG SET hash-max-listpack-entries 400\`.`,
    },
  ],
  challenge: {
    task: `The largest key here is a list that grows at its tail. Cut it to its **newest 100** entries. Then cap
      the store at **8mb**, with a policy that makes room by evicting, but never evicts a key that has no TTL.`,
    hint: `\`LTRIM\` keeps a range, and negative indexes count from the tail. \`CONFIG SET\` takes \`maxmemory\` and
      \`maxmemory-policy\`.`,
    check(store) {
      if (!store.lrange(LOG, 0, -1).includes(`${LINE}${LOGGED - 1}`))
        return `The newest entries of \`${LOG}\` are gone. Reset the lesson to try again.`;
      if (store.llen(LOG) !== 100) return `\`${LOG}\` has ${store.llen(LOG)} entries, not 100.`;
      const { maxMemory } = store.stats();
      if (maxMemory !== 8 * 2 ** 20 && maxMemory !== 8e6)
        return `\`maxmemory\` is ${maxMemory} bytes, not 8mb.`;
      const [, policy = ""] = store.config("GET", "maxmemory-policy");
      if (policy === "noeviction") return "`noeviction` makes no room: it refuses writes.";
      return policy.startsWith("volatile-") || `\`${policy}\` may evict any key, even one with no TTL.`;
    },
    solution: [`LTRIM ${LOG} -100 -1`, "CONFIG SET maxmemory 8mb maxmemory-policy volatile-lru"],
    wrong: [`LTRIM ${LOG} -100 -1`, "CONFIG SET maxmemory 8mb maxmemory-policy allkeys-lru"],
  },
  worker: {
    text: "A subclass gives the Durable Object its bound and its policy. The iterator reads a page at a time.",
    code: `
import * as brink from "brinkdb/cloudflare";

export class BrinkObject extends brink.BrinkObject {
  static options = {
    maxMemory: "16mb",
    eviction: "allkeys-lfu",
  };
}

export default {
  async fetch(request, env) {
    const db = brink.connect(env.BRINK);
    const pages = new Set();
    for await (const key of db.scanIterator({ match: "page:*" }))
      pages.add(key);
    return Response.json({ cached: pages.size });
  },
};`,
  },
} satisfies Lesson;
