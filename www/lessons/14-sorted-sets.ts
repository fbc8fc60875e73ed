import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Sorted sets",
  summary: "Members with scores, always kept in order.",
  setup(store) {
    store.zadd("reminders", 9, "standup", 12, "lunch", 15, "review", 18, "gym");
  },
  steps: [
    {
      title: "A score for each member",
      text: `\`ZADD\` takes a score, then its member. The set is sorted as you write, so reading the top
        few is quick however large it is.`,
      commands: ["ZADD points 420 ada 310 grace 180 alan", "ZRANGE points 0 1 REV WITHSCORES"],
      after: "The order is lowest first. `REV` turns it round.",
    },
    {
      title: "Change a score",
      text: `A member appears only once, so a new score moves it. Watch Alan climb. Ranks count from 0.`,
      commands: ["ZINCRBY points 200 alan", "ZREVRANK points alan", "ZSCORE points alan"],
    },
    {
      title: "A score can be anything",
      text: `Use a price or a time as the score, and the set becomes an index that you can ask for a
        range. A \`(\` leaves that end out.`,
      commands: [
        "ZADD prices 4 pen 12 mug 25 shirt 60 lamp",
        "ZRANGE prices 10 30 BYSCORE",
        "ZCOUNT prices -inf (25",
      ],
    },
  ],
  challenge: {
    task: `In the sorted set \`reminders\` each score is an hour of the day. It is noon: remove those
        due **at 12 or before**, and keep the rest.`,
    hint: "`ZREMRANGEBYSCORE` takes the key, the lowest score and the highest.",
    check(store) {
      if (store.zcount("reminders", "-inf", 12) > 0) return "A reminder for 12 or earlier is still there.";
      return (
        store.zrange("reminders", 0, -1).join() === "review,gym" ||
        "`review` at 15 and `gym` at 18 should stay."
      );
    },
    solution: ["ZREMRANGEBYSCORE reminders -inf 12"],
    wrong: ["ZREMRANGEBYSCORE reminders -inf (12"],
  },
  worker: {
    text: "The five paths that are asked for most.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    await db.zincrby("popular", 1, new URL(request.url).pathname);
    return Response.json(await db.zrange("popular", 0, 4, "REV"));
  },
};`,
  },
} satisfies Lesson;
