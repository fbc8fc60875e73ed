import type { Lesson } from "../lesson.ts";
import { HitRatio } from "../pictures/cache-hits.tsx";
import { Stampede, WriteBack } from "../pictures/cache-load.tsx";
import { LateLoad, StaleRead } from "../pictures/cache-stale.tsx";
import { Strategies } from "../pictures/cache-strategies.tsx";

const SHOWS_TEAPOT = ["page:/teapot", "page:/sale", "page:/gifts"];
const OTHER_PAGES = ["page:/about", "page:/lamp"];

export default {
  chapter: "Real uses",
  title: "Caches",
  summary: "Keep a copy of what is slow to get, and know when the copy is wrong.",
  setup(store) {
    for (const page of SHOWS_TEAPOT) store.set(page, "<p>Teapot, $30</p>");
    for (const page of OTHER_PAGES) store.set(page, "<p>Welcome to the shop</p>");
    store.sadd("tag:teapot", SHOWS_TEAPOT);
  },
  steps: [
    {
      title: "Ask the cache first",
      text: `Look for a copy. If there is none, which is a **miss**, query the database and store the result with a
        TTL. Until it expires, each read is a **hit** and the database does nothing. This is **cache-aside**.`,
      commands: ["GET price:mug", "SET price:mug 19 EX 60", "GET price:mug", { skip: 61 }, "GET price:mug"],
    },
    {
      title: "Five strategies",
      text: `Two are ways to read. With **cache-aside**, your code loads each miss. With **read-through**, the cache
        has the loader and calls it. The waits are the same, but every caller shares that code.

        Three are ways to write. **Write-around** saves to the database and drops the copy. **Write-through** saves
        and then updates the copy. **Write-back** updates only the copy, and saves later.`,
      picture: Strategies,
      after: `In Brink, \`getOrLoad(key, loader)\` is cache-aside, and \`cache(db, { load, save, write })\` gives the
        other four.`,
    },
    {
      title: "A small cache goes a long way",
      text: `The **hit ratio** is the share of reads that find a copy. Real traffic is uneven: in the usual rule of
        thumb, 80% of reads go to 20% of the keys. A full cache **evicts** what is little used, so the popular keys
        stay, and it hits far more often than its size suggests.`,
      picture: HitRatio,
    },
    {
      title: "A stale read",
      text: `The cache does not know when the database changes. It serves the old value until the TTL ends, or until
        you **invalidate** the copy with \`DEL\`. Change the database first and invalidate second, or a reader in
        between would cache the old value again.`,
      picture: StaleRead,
    },
    {
      title: "Even DEL can lose a race",
      text: `A slow reader may have fetched the old row before the write, and store it after the \`DEL\`. So always set
        a TTL: it bounds how long such a mistake lasts. Brink's cache gives each load a token, which an invalidation
        cancels.`,
      picture: LateLoad,
    },
    {
      title: "A stampede",
      text: `When a popular key expires, every reader misses until the first load is back, and each sends the same
        query. The cure is to let one load while the others wait for it, as \`getOrLoad\` does across all your
        servers. With \`staleFor\`, they get the old value at once, and nobody waits.`,
      picture: Stampede,
    },
    {
      title: "What write-back risks",
      text: `Write-back turns many writes of a key into one. But until that one is saved, the cache has the only copy.
        If its memory is lost, so are writes that you have already confirmed.`,
      picture: WriteBack,
      after: `That may do for likes, but not for orders. On a durable store, such as a Durable Object, Brink's unsaved
        writes survive a restart.`,
    },
  ],
  challenge: {
    task: `The teapot now costs **24** in the database. Cache that under \`price:teapot\`, for at most 10 minutes. Then
      invalidate each page that shows the old price, and no other. The set \`tag:teapot\` lists them.`,
    hint: "`SMEMBERS tag:teapot` names the pages, and `DEL` takes several keys. The price needs `EX`.",
    check(store) {
      const dropped = OTHER_PAGES.find((page) => !store.exists(page));
      if (dropped)
        return `\`${dropped}\` did not show the teapot, but it is gone. \`SET\` it again, or reset the lesson.`;
      if (store.get("price:teapot") !== "24") return "`price:teapot` does not hold 24.";
      const millis = store.pttl("price:teapot");
      if (millis === -1) return "`price:teapot` has no TTL, so a stale copy would stay for ever.";
      if (millis > 600_000) return "`price:teapot` lives for more than 10 minutes.";
      const stale = SHOWS_TEAPOT.find((page) => store.get(page)?.includes("30"));
      return !stale || `\`${stale}\` still shows the old price.`;
    },
    solution: ["SET price:teapot 24 EX 600", "SMEMBERS tag:teapot", `DEL ${SHOWS_TEAPOT.join(" ")}`],
    wrong: ["SET price:teapot 24 EX 600", "DEL page:/teapot"],
  },
  worker: {
    text: `Concurrent misses share one load, in every isolate. After a change, \`invalidateTag("teapot")\` drops each
      entry with that tag in one step.`,
    code: `
import { env, waitUntil } from "cloudflare:workers";
import { cache } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

const products = cache(connect(env.BRINK), {
  ttl: "5m",
  staleFor: "1m",
  waitUntil,
});

// Your database query goes here.
const load = async (id) => ({ id, price: 24 });

export default {
  async fetch() {
    const teapot = await products.getOrLoad("teapot", load, {
      tags: ["teapot"],
    });
    return Response.json(teapot);
  },
};`,
  },
} satisfies Lesson;
