import type { Db } from "brinkdb";
import type { Lesson } from "../lesson.ts";
import { Points, ThreeWays } from "../pictures/nodes.tsx";
import { Outage } from "../pictures/nodes-outage.tsx";

const OWNED = { "cart:ada": "2 mugs", "credit:ada": "$40", "cart:bob": "1 lamp", "credit:bob": "$15" };

/** Whatever the key is called by now. */
function slotOfValue(store: Db, value: string): number | undefined {
  const keys = store.keys("*").filter((key) => store.type(key) === "string" && store.get(key) === value);
  return keys.length === 1 ? Number(store.call("CLUSTER", "KEYSLOT", keys[0])) : undefined;
}

export default {
  chapter: "Running it well",
  title: "Many nodes",
  summary:
    "Spread keys over nodes by slots or on a ring, so that few have to move when a node comes or goes.",
  setup(store) {
    for (const [key, value] of Object.entries(OWNED)) store.set(key, value);
  },
  steps: [
    {
      title: "Hash the key",
      text: `When one node is not enough, every client must agree on which node has a key, without asking. So each
        hashes the key's name. Redis Cluster's hash gives a number from 0 to 16,383, the key's **slot**. Names that look
        alike land far apart.`,
      commands: ["CLUSTER KEYSLOT user:1", "CLUSTER KEYSLOT user:2", "CLUSTER KEYSLOT user:3"],
    },
    {
      title: "From a hash to a node",
      text: `**Modulo** divides the hash by the number of nodes, and takes the remainder. Change that number, and most
        keys belong somewhere else. For a cache, each of them is a miss.

        Redis Cluster keeps a table of who has each of the **slots**, and a new node is handed some from each of the
        others. A **ring** needs no table. Nodes are hashed to points on a circle, and a key belongs to the next point.`,
      picture: ThreeWays,
      after: `Slots travel with their data, so they suit what must not be lost. A ring moves no data: a key that changes
        owner is simply missing there. That suits only a cache.`,
    },
    {
      title: "Keep related keys together",
      text: `A transaction or a script runs on one node, so all its keys must be in one slot. Otherwise a cluster answers
        \`CROSSSLOT\`. If a name has a part in braces, its **hash tag**, only that part is hashed.`,
      commands: [
        "CLUSTER KEYSLOT post:7:likes",
        "CLUSTER KEYSLOT post:7:views",
        "CLUSTER KEYSLOT {post:7}:likes",
        "CLUSTER KEYSLOT {post:7}:views",
      ],
      after:
        "Tag no more than you must. A slot cannot be split, so `{post}` would put every post on one node.",
    },
    {
      title: "Even out the ring",
      text: `With one point for each node, luck decides who gets the long stretches. Give each many points, and the luck
        evens out. A bigger node gets more of them: that is its **weight**.`,
      picture: Points,
    },
    {
      title: "The node that comes back",
      text: `A cache node that is down costs only misses. The danger is its return, with values whose invalidation it
        never heard.

        Brink's \`ring()\` leaves a **seal** for each value on the next two nodes. An invalidation removes those too, and
        a value is served only while it has one. The price is a second request for each read.`,
      picture: Outage,
      after: `No way of placing keys helps with one **hot key**, which always lands on the same node. Keep a copy of it in
        each server for a second or two, as the cache's \`local\` option does.`,
    },
  ],
  challenge: {
    task: `Checkout changes a user's cart and credit in one transaction, and the shop is moving to a cluster. Rename
      \`cart:ada\`, \`credit:ada\`, \`cart:bob\` and \`credit:bob\`, so that each user's two keys share a slot, but
      Ada's slot is not Bob's.`,
    hint: "`RENAME cart:ada cart:{ada}` makes `ada` the hash tag. `CLUSTER KEYSLOT` shows where a name lands.",
    check(store) {
      const slots = Object.values(OWNED).map((value) => slotOfValue(store, value));
      const lost = Object.keys(OWNED).find((_, at) => slots[at] === undefined);
      if (lost)
        return `The value of \`${lost}\` should be under exactly one name. Reset the lesson to get it back.`;
      for (const [name, cart, credit] of [
        ["Ada", slots[0], slots[1]],
        ["Bob", slots[2], slots[3]],
      ])
        if (cart !== credit) return `${name}'s cart is in slot ${cart}, and the credit in slot ${credit}.`;
      return (
        slots[0] !== slots[2] || `All four keys are in slot ${slots[0]}, so one node would serve every user.`
      );
    },
    solution: Object.keys(OWNED).map((key) => `RENAME ${key} ${key.replace(/\w+$/, "{$&}")}`),
    wrong: Object.keys(OWNED).map((key) => `RENAME ${key} {shop}:${key}`),
  },
  worker: {
    text: `\`shards\` spreads a store over Durable Objects by slots, and works with every pattern. Changing the count takes
      a \`reshard\`. To grow a ring, add a name and deploy.`,
    code: `
import { env, waitUntil } from "cloudflare:workers";
import { cache, open, rateLimiter, ring } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

// Slots, for what must not be lost.
const db = connect(env.BRINK, { shards: 16 });
const api = rateLimiter(db, { name: "api", limit: 100, window: "1m" });

// A ring, for what can be loaded again.
const nodes = ["a", "b", "c"].map((name) => ({
  name,
  store: connect(env.BRINK, { name }),
}));
const pages = cache(ring(nodes), {
  local: { store: open(), ttl: "2s" },
  waitUntil,
});

export default {
  async fetch(request) {
    const ip = request.headers.get("cf-connecting-ip") ?? "local";
    const { allowed } = await api.limit(ip);
    if (!allowed) return new Response("Slow down", { status: 429 });
    const { pathname } = new URL(request.url);
    const page = await pages.getOrLoad(pathname, () => "Hello");
    return new Response(page);
  },
};`,
  },
} satisfies Lesson;
