import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Streams",
  summary: "A log of events that only grows at its end, and that many readers can follow.",
  setup(store) {
    for (const temp of [19, 20, 22, 21]) store.xadd("sensor", "*", "temp", temp);
  },
  steps: [
    {
      title: "Append an event",
      text: `An entry has fields, like a hash, and an **id**. With \`*\` the store makes the id from the
        time in milliseconds and a counter, so ids always rise.`,
      commands: ["XADD orders * item mug qty 2", "XADD orders * item pen qty 10", "XLEN orders"],
    },
    {
      title: "Reading takes nothing away",
      text: `Unlike a pop from a list, a read leaves the entry for the next reader. \`-\` and \`+\` stand
        for the lowest id and the highest.`,
      commands: ["XRANGE orders - +", "XREVRANGE orders + - COUNT 1"],
    },
    {
      title: "Follow it live",
      text: `A reader asks for what came after the last id that it saw, and can wait for it. \`$\` means
        "from now on".`,
      commands: [
        { run: "XREAD BLOCK 0 STREAMS orders $", client: "B" },
        { run: "XADD orders * item lamp qty 1", client: "A" },
      ],
    },
    {
      title: "Put a limit on it",
      text: "A stream grows until you trim it. `MAXLEN` drops the oldest entries as you add.",
      commands: ["XADD orders MAXLEN 3 * item shirt qty 1"],
    },
  ],
  challenge: {
    task: `Add an entry whose field \`temp\` is **23** to the stream \`sensor\`, and leave only the
        **three** newest entries there.`,
    hint: "`MAXLEN` goes between the key and the id.",
    check(store) {
      const [newest] = store.xrevrange("sensor", "+", "-", "COUNT", 1);
      if (newest?.[1].join(" ") !== "temp 23") return "The newest entry of `sensor` is not `temp 23`.";
      const length = store.xlen("sensor");
      return length === 3 || `The stream holds ${length} entries, not 3.`;
    },
    solution: ["XADD sensor MAXLEN 3 * temp 23"],
    wrong: ["XADD sensor * temp 23"],
  },
  worker: {
    text: "A log of the last thousand requests.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const { pathname } = new URL(request.url);
    await db.xadd("log", "MAXLEN", 1000, "*", "path", pathname);
    return Response.json(await db.xrevrange("log", "+", "-", "COUNT", 5));
  },
};`,
  },
} satisfies Lesson;
