import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Hashes",
  summary: "A small record under one key, whose fields you read and change one by one.",
  setup(store) {
    store.hset("cart:7", "mug", 1, "pen", 4, "lamp", 1);
  },
  steps: [
    {
      title: "Fields and values",
      text: "A hash is like a flat object. Read one field, or all.",
      commands: ["HSET user:1 name Ada city London plan free", "HGET user:1 city", "HGETALL user:1"],
    },
    {
      title: "Change just one field",
      text: `With JSON in a string you would read, edit and write it all, and might undo what another
        request wrote in between. Two writes to different fields never clash.`,
      commands: ["HSET user:1 plan pro", "HINCRBY user:1 logins 1", "HDEL user:1 city"],
    },
    {
      title: "A field can expire",
      text: `\`HEXPIRE\` gives single fields a [time to live](#/expiry), while the rest of the record
        stays.`,
      commands: [
        "HSET user:1 coupon SPRING",
        "HEXPIRE user:1 30 FIELDS 1 coupon",
        { skip: 31 },
        "HGETALL user:1",
      ],
    },
    {
      title: "A key has one type",
      text: `Each command is for one type, which its first letter often tells. Use the wrong one, and you
        get an error and lose nothing.`,
      commands: ["TYPE user:1", { run: "GET user:1", fails: true }],
    },
  ],
  challenge: {
    task: `The hash \`cart:7\` maps products to quantities. Add **two more** of \`mug\`, and take
        \`lamp\` out of the cart.`,
    hint: "`HINCRBY` adds to a field, and `HDEL` removes one.",
    check(store) {
      const { mug, lamp, pen } = store.hgetall("cart:7");
      if (mug !== "3") return "The cart had one `mug`, so it should now have 3.";
      if (lamp !== undefined) return "The field `lamp` is still there.";
      return pen === "4" || "The 4 of `pen` should stay.";
    },
    solution: ["HINCRBY cart:7 mug 2", "HDEL cart:7 lamp"],
    wrong: ["HSET cart:7 mug 2 lamp 0"],
  },
  worker: {
    text: "`hgetall` gives an object, whose values are strings.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    await db.hincrby("cart:7", "mug", 1);
    return Response.json(await db.hgetall("cart:7"));
  },
};`,
  },
} satisfies Lesson;
