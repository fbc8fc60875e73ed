import type { Lesson } from "../lesson.ts";
import { Registers } from "../pictures/registers.tsx";
import { Visitors } from "../pictures/visitors.tsx";
import { numbered } from "../pictures/work.ts";

/** Each day's visitors, as a range of ids. The ranges overlap, since people come back. */
const DAYS = {
  "visitors:fri": [0, 4000],
  "visitors:sat": [3000, 9000],
  "visitors:sun": [6000, 11_000],
} as const;
const WEEKEND = ["visitors:sat", "visitors:sun"];

export default {
  chapter: "Real uses",
  title: "Page views",
  summary: "Count a million different visitors in 12 KB, without keeping who they were.",
  setup(store) {
    for (const [key, [from, to]] of Object.entries(DAYS)) store.pfadd(key, numbered("visitor:", from, to));
  },
  steps: [
    {
      title: "Views are easy, visitors are not",
      text: `Views need only a counter. But to count **different** visitors you have to know who came before. A set
        does that exactly, by keeping every id.`,
      commands: ["INCRBY views:home 3", "SADD seen:home ada grace ada", "SCARD seen:home"],
    },
    {
      title: "Count without remembering",
      text: `A **HyperLogLog** answers the same question with an estimate. It keeps no ids, so it cannot list its
        visitors or remove one. In return, it never grows past 12 KB.`,
      commands: ["PFADD visitors:home ada grace ada", "PFADD visitors:home grace", "PFCOUNT visitors:home"],
      picture: Visitors,
      after: `The **standard error** is 0.81%: about two counts in three are that close, and nearly all are within
        2.5%. That is fine for a dashboard, and wrong for a bill.`,
    },
    {
      title: "How it works",
      text: `Toss a coin until it lands heads. If somebody in a room needed ten tosses, the room probably holds
        about a thousand people. A HyperLogLog uses the bits of each id's hash as the tosses.

        One room could be lucky, so 14 bits of the hash first pick one of 16,384 **registers**. Each keeps only the
        longest run it has seen, in 6 bits, and the estimate draws on them all. The same id always has the same
        hash, so a visitor who returns changes nothing.`,
      picture: Registers,
    },
    {
      title: "Days do not add up",
      text: `Someone who came on Friday and on Saturday is in both counts, so their sum is too high. Given several
        keys, \`PFCOUNT\` takes the higher of each register, which counts that person once. \`PFMERGE\` stores the
        result.`,
      commands: [
        "PFCOUNT visitors:fri",
        "PFCOUNT visitors:sat",
        "PFCOUNT visitors:fri visitors:sat",
        "PFMERGE visitors:both visitors:fri visitors:sat",
      ],
      after: `Brink's \`analytics(db)\` keeps a counter and a HyperLogLog for each page and day, and merges them for
        whatever range you ask about.`,
    },
  ],
  challenge: {
    task: `Make \`visitors:weekend\` a HyperLogLog of everyone who came on **Saturday or Sunday**. Leave the count of
      each day as it is.`,
    hint: "The first key of `PFMERGE` is the one that it writes. What that key already holds stays in it.",
    check(store) {
      for (const [key, [from, to]] of Object.entries(DAYS)) {
        const isIntact = Math.abs(store.pfcount(key) / (to - from) - 1) < 0.03;
        if (!isIntact) return `\`${key}\` no longer counts its own day. Reset the lesson to try again.`;
      }
      if (!store.exists("visitors:weekend")) return "There is no key `visitors:weekend`.";
      const [own, wanted] = [store.pfcount("visitors:weekend"), store.pfcount(WEEKEND)];
      if (store.pfcount("visitors:weekend", ...WEEKEND) !== wanted)
        return "It holds visitors who did not come at the weekend. Nobody can be taken out, so `DEL` it first.";
      return own === wanted || `It counts ${own} visitors, and the weekend had about ${wanted}.`;
    },
    solution: ["PFMERGE visitors:weekend visitors:sat visitors:sun", "PFCOUNT visitors:weekend"],
    wrong: ["PFMERGE visitors:weekend visitors:sat"],
  },
  worker: {
    text: `The middleware counts each HTML page that a browser asks for. It leaves out bots, and needs no cookie or
      script. \`dashboard()\`, from the same module, draws the counts.`,
    code: `
import { env } from "cloudflare:workers";
import { analytics } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { pageViews } from "brinkdb/http";
export { BrinkObject } from "brinkdb/cloudflare";

const site = analytics(connect(env.BRINK));

export default {
  fetch: pageViews(site)(async () => {
    const day = new Date().toISOString().slice(0, 10);
    const today = await site.count({ from: day, to: day });
    return new Response(\`<p>\${today.visitors} visitors today\`, {
      headers: { "content-type": "text/html" },
    });
  }),
};`,
  },
} satisfies Lesson;
