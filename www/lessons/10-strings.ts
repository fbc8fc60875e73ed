import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Strings and counters",
  summary: "Redis is one big dictionary. The simplest thing that a key can hold is a string.",
  setup(store) {
    store.set("stock:mugs", 40);
  },
  steps: [
    {
      title: "Store something",
      text: `Click a command to run it, or type it at the prompt. \`SET\` stores a value under a **key**,
        and \`GET\` reads it back. Watch the key appear in the workbench.`,
      commands: ['SET greeting "hello, world"', "GET greeting", "GET nothing"],
      after: "`(nil)` means that there is no such key. A value with spaces needs quotes.",
    },
    {
      title: "Name keys like paths",
      text: `There are no tables. By custom, colons give keys a structure: what kind of thing, which one,
        and which part. A value is any bytes, so JSON fits too.`,
      commands: [
        "SET user:1:name Ada",
        'SET user:1:prefs \'{"theme":"dark"}\'',
        "MGET user:1:name user:1:prefs",
        "DEL user:1:prefs",
      ],
    },
    {
      title: "Count without a race",
      text: `Commands run **one at a time**. \`INCR\` reads, adds and writes in a single step, so a
        thousand clients can count at once and none is lost. A missing key starts from 0.`,
      commands: ["INCR likes:7", "INCRBY likes:7 10", { run: "INCR greeting", fails: true }],
      after: "The last one fails, since that text is no number. The value stays as it was.",
    },
    {
      title: "First come, first served",
      text: `With \`NX\`, \`SET\` writes only if the key does not exist. Of two people who want the same
        name, exactly one hears \`OK\`.`,
      commands: ["SET handle:ada user:1 NX", "SET handle:ada user:2 NX", "GET handle:ada"],
    },
  ],
  challenge: {
    task: `The key \`stock:mugs\` counts the mugs in a shop. Someone has bought **three**. Take them
        off the count with one command.`,
    hint: "`INCRBY` has an opposite. Type `DECR` at the prompt to see what starts with it.",
    check(store) {
      const left = store.get("stock:mugs");
      if (left === null) return "`stock:mugs` is gone. Set it to 40 and try again.";
      if (left === "40") return "All 40 mugs are still there.";
      return left === "37" || "There were 40 mugs, so 37 should be left. Set it to 40 and try again.";
    },
    solution: ["DECRBY stock:mugs 3"],
    wrong: ["DECR stock:mugs"],
  },
  worker: {
    text: `In an app each command is a method, with the same arguments. This Cloudflare Worker keeps
        its keys in a Durable Object, bound as \`BRINK\`.`,
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const visits = await db.incr("visits");
    return new Response(\`You are visitor \${visits}\`);
  },
};`,
  },
} satisfies Lesson;
