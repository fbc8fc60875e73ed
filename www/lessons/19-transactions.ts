import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Transactions",
  summary: "Run several commands as one step, with no other client in between.",
  setup(store) {
    store.mset("coins:ada", 100, "coins:grace", 20, "seats", 10);
  },
  steps: [
    {
      title: "Queue, then run",
      text: `After \`MULTI\`, commands are only queued. \`EXEC\` runs them all at once, so no one ever
        sees the money gone from Ada and not yet with Grace.`,
      commands: [
        { run: "MULTI", client: "A" },
        { run: "DECRBY coins:ada 30", client: "A" },
        { run: "INCRBY coins:grace 30", client: "A" },
        { run: "MGET coins:ada coins:grace", client: "B" },
        { run: "EXEC", client: "A" },
      ],
      after: `\`DISCARD\` drops the queue instead. There is **no rollback**: if one command fails while it
        runs, the others still take effect.`,
    },
    {
      title: "Decide first, with WATCH",
      text: `You cannot read a value inside a transaction and act on it. So \`WATCH\` the key, read it,
        decide, and then queue. Here Ada has enough for a purchase, but client B spends her coins
        first.`,
      commands: [
        { run: "WATCH coins:ada", client: "A" },
        { run: "GET coins:ada", client: "A" },
        { run: "DECRBY coins:ada 60", client: "B" },
        { run: "MULTI", client: "A" },
        { run: "DECRBY coins:ada 50", client: "A" },
        { run: "EXEC", client: "A" },
      ],
      after: `\`EXEC\` answers \`(nil)\` and runs nothing, because the watched key has changed. The app
        then starts again from \`WATCH\`.`,
    },
  ],
  challenge: {
    task: `Sell a ticket in one transaction: take 1 from the counter \`seats\`, and add \`ada\` to the
        set \`guests\`.`,
    hint: "Start with `MULTI`. Nothing happens until `EXEC`.",
    check(store) {
      if (!store.sismember("guests", "ada"))
        return "`ada` is not in `guests`. If the prompt shows `(TX)`, it waits for `EXEC`.";
      return store.get("seats") === "9" || "There were 10 seats, so 9 should be left.";
    },
    solution: ["MULTI", "DECR seats", "SADD guests ada", "EXEC"],
    wrong: ["MULTI", "DECR seats", "SADD guests ada"],
  },
  worker: {
    text: "`multi()` collects the commands, and `exec()` runs them as one step.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const replies = await db
      .multi()
      .decrby("coins:ada", 30)
      .incrby("coins:grace", 30)
      .exec();
    return Response.json(replies);
  },
};`,
  },
} satisfies Lesson;
