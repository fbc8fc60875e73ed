import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Lists",
  summary: "Items in the order that you put them, quick to add and to take at either end.",
  setup(store) {
    store.rpush("playlist", "rain", "neon", "tide");
  },
  steps: [
    {
      title: "Two ends",
      text: `\`RPUSH\` adds on the right and \`LPUSH\` on the left. \`LRANGE\` reads by position: 0 is
        the first item, and -1 the last.`,
      commands: ["RPUSH todo wash dry fold", "LPUSH todo sort", "LRANGE todo 0 -1"],
    },
    {
      title: "A queue, or a stack",
      text: `Push on the right and pop on the left, and the oldest item comes out first: a queue. Pop on
        the side that you push, and it is a stack.`,
      commands: ["LPOP todo", "RPOP todo", "LLEN todo"],
      after: "A list that loses its last item is deleted. So are sets and hashes.",
    },
    {
      title: "Keep only the latest",
      text: `Push, then trim, and a list never grows past its size. This is how "recently viewed" works.`,
      commands: ["LPUSH recent /home /shop /mugs /cart", "LTRIM recent 0 2"],
    },
    {
      title: "Wait for an item",
      text: `\`BLPOP\` **blocks** until there is something to pop, so a worker never has to poll. Let a
        second client wait, then give it a job.`,
      commands: [
        { run: "BLPOP jobs 0", client: "B" },
        { run: "RPUSH jobs send-mail", client: "A" },
      ],
      after: "The 0 is a timeout in seconds, and means no limit.",
    },
  ],
  challenge: {
    task: `The list \`playlist\` holds three songs. Make \`encore\` play **last** and \`intro\`
        **first**, and leave the others in order.`,
    hint: "One push on each end.",
    check(store) {
      const songs = store.lrange("playlist", 0, -1);
      if (songs[0] !== "intro") return "`intro` is not the first song.";
      if (songs.at(-1) !== "encore") return "`encore` is not the last song.";
      return (
        songs.slice(1, -1).join() === "rain,neon,tide" ||
        "Between them should be `rain`, `neon` and `tide`. `LREM` removes an item."
      );
    },
    solution: ["LPUSH playlist intro", "RPUSH playlist encore"],
    wrong: ["RPUSH playlist intro encore"],
  },
  worker: {
    text: `The ten paths that were asked for last. A pipeline sends all three commands in one trip.`,
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const [, , recent] = await db
      .pipeline()
      .lpush("recent", new URL(request.url).pathname)
      .ltrim("recent", 0, 9)
      .lrange("recent", 0, -1)
      .exec();
    return Response.json(recent);
  },
};`,
  },
} satisfies Lesson;
