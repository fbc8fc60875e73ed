import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Bitmaps",
  summary: "One bit for each user: a million yes-or-no answers in 125,000 bytes.",
  setup(store) {
    for (const user of [1, 4, 7, 10, 13]) store.setbit("week:1", user, 1);
    for (const user of [2, 4, 10, 15]) store.setbit("week:2", user, 1);
  },
  steps: [
    {
      title: "A row of switches",
      text: `A bitmap is a string that you address by bit. Let bit 3 mean "user 3 came on Monday". The
        string grows as far as the highest bit.`,
      commands: ["SETBIT seen:mon 3 1", "SETBIT seen:mon 5 1", "SETBIT seen:mon 12 1", "GETBIT seen:mon 5"],
    },
    {
      title: "Count the ones",
      text: "`BITCOUNT` gives the day's active users, exactly.",
      commands: ["BITCOUNT seen:mon", "STRLEN seen:mon"],
      after: `This suits ids that are small and dense. One bit at position 4,000,000,000 would take 500
        MB.`,
    },
    {
      title: "Combine days",
      text: `\`BITOP\` lays bitmaps over each other, and stores the result. \`OR\` finds who came on
        either day.`,
      commands: [
        "SETBIT seen:tue 5 1",
        "SETBIT seen:tue 9 1",
        "BITOP OR seen:any seen:mon seen:tue",
        "BITCOUNT seen:any",
      ],
    },
  ],
  challenge: {
    task: `Who came back? \`week:1\` and \`week:2\` hold the users of two weeks. Store those who came
        in **both** under \`loyal\`.`,
    hint: "It is like the last step, with another operation than `OR`.",
    check(store) {
      if (!store.exists("loyal")) return "There is no key `loyal`.";
      const isRight =
        store.bitcount("loyal") === 2 && [4, 10].every((user) => store.getbit("loyal", user) === 1);
      return isRight || "Only the bits that are set in both weeks should be set.";
    },
    solution: ["BITOP AND loyal week:1 week:2"],
    wrong: ["BITOP OR loyal week:1 week:2"],
  },
  worker: {
    text: "Today's active users.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const key = \`seen:\${new Date().toISOString().slice(0, 10)}\`;
    const userId = 42;
    await db.setbit(key, userId, 1);
    return Response.json({ active: await db.bitcount(key) });
  },
};`,
  },
} satisfies Lesson;
