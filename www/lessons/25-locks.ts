import type { Lesson } from "../lesson.ts";
import { FairSale, Holds, Oversell } from "../pictures/flash-sale.tsx";
import { DeadOwner, Fencing, SlowOwner } from "../pictures/lock-races.tsx";

const OWNERS = { "lock:emails": "w7", "lock:invoices": "w2", "lock:reports": "w7" };

export default {
  chapter: "Real uses",
  title: "Locks and a flash sale",
  summary: "Sell ten mugs to a hundred buyers, and learn what a lock can and cannot promise.",
  setup(store) {
    for (const [key, owner] of Object.entries(OWNERS)) store.set(key, owner);
  },
  steps: [
    {
      title: "First, oversell",
      text: `One mug is left. Two servers each check the stock, see 1, and sell it. Each command is atomic, but another
        client can act **between** two of yours.`,
      commands: [
        "SET stock 1",
        { run: "GET stock", client: "A" },
        { run: "GET stock", client: "B" },
        { run: "DECR stock", client: "A" },
        { run: "DECR stock", client: "B" },
      ],
      picture: Oversell,
    },
    {
      title: "A lock is a key",
      text: `\`SETNX\` sets a key only if it is missing, so of all who try, one gets 1. That client holds the **lock**.
        It checks the stock, sells, and deletes the key. The others get 0, and try again.`,
      commands: [
        { run: "SETNX lock:mug a", client: "A" },
        { run: "SETNX lock:mug b", client: "B" },
        { run: "DEL lock:mug", client: "A" },
        { run: "SETNX lock:mug b", client: "B" },
        { run: "DEL lock:mug", client: "B" },
      ],
    },
    {
      title: "Let it expire",
      text: `If the owner crashes, the key stays and nobody can buy. So give it a TTL, in the same command: a crash
        could come between \`SETNX\` and \`EXPIRE\` too.`,
      commands: [
        { run: "SET lock:mug a NX EX 60", client: "A" },
        { run: "SET lock:mug b NX EX 60", client: "B" },
        { skip: 61 },
        { run: "SET lock:mug b NX EX 60", client: "B" },
      ],
      picture: DeadOwner,
    },
    {
      title: "Release only your own",
      text: `Suppose that A was only slow. B has the lock now, and A's \`DEL\` would remove it. So store a value that is
        yours alone, and delete the key only if it still holds that. \`DELEX\` compares and deletes in one step.`,
      commands: [
        { run: "DELEX lock:mug IFEQ a", client: "A" },
        { run: "DELEX lock:mug IFEQ b", client: "B" },
      ],
      picture: SlowOwner,
      after: "`DELEX` came with Redis 8.4. Older servers need a Lua script or `WATCH` for this.",
    },
    {
      title: "Fence off the late writer",
      text: `No lock can stop an owner that stalls past its TTL and then carries on. Only the thing that it writes to
        can. Give each owner a rising number, its **fencing token**, to send with every write. The resource refuses a
        token lower than the highest it has seen.`,
      commands: [
        { run: "INCR fence:mug", client: "A" },
        { run: "INCR fence:mug", client: "B" },
      ],
      picture: Fencing,
      after: `The lock and its token must be taken in one step. Brink's \`locks(db).run(key, work)\` does that, renews the
        TTL while you work, and releases only its own lock.`,
    },
    {
      title: "Better still, no lock",
      text: `A lock makes buyers take turns. If the check and the write fit in one command, you need none: \`DECR\`
        answers with what is left, and a buyer who gets less than 0 is too late.`,
      picture: FairSale,
    },
    {
      title: "Hold, then pay",
      text: `Paying takes minutes, and some buyers walk away. Brink's \`inventory()\` **holds** a mug in one atomic step.
        A hold that is not confirmed in time goes back on sale.`,
      picture: Holds,
    },
  ],
  challenge: {
    task: `You are the worker \`w7\`, back from a long stall. You held \`lock:emails\`, \`lock:invoices\` and
      \`lock:reports\`, but may have lost some. Release those that are still yours. Then take \`lock:payouts\` as \`w7\`,
      so that a crash would block others for at most 5 minutes.`,
    hint: "`DELEX key IFEQ w7` is safe on any lock. Take the new one with `SET`, `NX` and `EX`.",
    check(store) {
      for (const [key, owner] of Object.entries(OWNERS)) {
        const isKept = store.get(key) === owner;
        if (owner === "w7" && isKept) return `You still hold \`${key}\`.`;
        if (owner !== "w7" && !isKept)
          return `\`${key}\` belonged to \`${owner}\`, who is now working without it. Reset the lesson to try again.`;
      }
      if (store.get("lock:payouts") !== "w7") return "`lock:payouts` does not name `w7` as its owner.";
      const millis = store.pttl("lock:payouts");
      if (millis === -1) return "`lock:payouts` has no TTL, so a crash would block the others for ever.";
      return millis <= 300_000 || "`lock:payouts` lasts more than 5 minutes.";
    },
    solution: [...Object.keys(OWNERS).map((key) => `DELEX ${key} IFEQ w7`), "SET lock:payouts w7 NX EX 300"],
    wrong: ["DELEX lock:emails IFEQ w7", "SET lock:payouts w7 NX EX 300"],
  },
  worker: {
    text: "Use `inventory` for what can be counted, and a lock for work that must not run twice at once.",
    code: `
import { env } from "cloudflare:workers";
import { inventory, locks } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

const db = connect(env.BRINK);
const sale = inventory(db, { name: "sale", hold: "10m" });
const guard = locks(db, { ttl: "10s", wait: "2s" });

export default {
  async fetch(request) {
    if (new URL(request.url).pathname === "/report") {
      return guard.run("report", async ({ token }) => {
        // Send the token with each write.
        return Response.json({ token });
      });
    }
    // This sets the total, so it is safe to repeat.
    await sale.stock("mug", 10);
    const hold = await sale.reserve("mug", "ada");
    return Response.json(hold, { status: hold.ok ? 200 : 409 });
  },
};`,
  },
} satisfies Lesson;
