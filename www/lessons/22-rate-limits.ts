import type { Lesson } from "../lesson.ts";
import { LimitClicks, LimitReplay } from "../pictures/limits.tsx";

const LOG = "exports:grace";

export default {
  chapter: "Real uses",
  title: "Rate limits",
  summary: "Five ways to say “not so fast”, and what each one lets through.",
  setup(store) {
    store.zadd(LOG, 5200, "a", 6100, "b", 7300, "c", 9400, "d");
  },
  steps: [
    {
      title: "Count, and let the count expire",
      text: `The simplest limiter is a counter for each client. Add one for every request, and refuse once the
        answer is over the limit. \`NX\` sets the TTL only if there is none, so the count starts afresh a minute
        after it began. This is a **fixed window**.`,
      commands: ["INCR hits:ada", "EXPIRE hits:ada 60 NX", "INCR hits:ada", { skip: 60 }, "GET hits:ada"],
      after: `Send the first two in one \`MULTI\`. A crash between them would leave a counter that never expires.`,
    },
    {
      title: "The hole at the edge",
      text: `A fixed window forgets everything at once. A client that spends its whole quota just before the edge
        can spend it again just after: **twice the limit** in one second. Here five real limiters get the very
        same requests. Their windows follow the clock, so the edges are the same for every client.`,
      picture: LimitReplay,
    },
    {
      title: "Slide the window",
      text: `A **sliding log** has no edge. It keeps each request in a sorted set, with its time as the score. At
        second 100, with a window of 60, it drops what is older, counts the rest, and adds the new request if
        there is room.`,
      commands: [
        "ZADD log:ada 10 a 35 b 70 c",
        "ZREMRANGEBYSCORE log:ada -inf 40",
        "ZCARD log:ada",
        "ZADD log:ada 100 d",
        "EXPIRE log:ada 60",
      ],
      after: `That is exact, but costs an entry for each request. A **sliding window** comes close with only two
        counters: this window's, plus the last one's weighted by how much of it still overlaps. It is Brink's
        default.`,
    },
    {
      title: "Two kinds of bucket",
      text: `A **token bucket** starts full and refills steadily, and each request takes a token. It allows a burst
        on top of the average rate, on purpose. A **leaky bucket** queues a burst and lets it out evenly, which
        suits calls to somebody else's API.

        Now you are the client. Send five, skip to the edge, and send five more. This timeline runs on the
        lesson's clock, so you can pause it.`,
      picture: LimitClicks,
    },
    {
      title: "Decide in one step",
      text: `If two servers each count and then add, both can see room for one more. With Redis, a Lua script makes
        the two into one step. Brink has a command for it, which \`rateLimiter()\` sends. This is a bucket of 2
        tokens that refills at 2 a minute. The first number of the reply is 1 for allowed, and the fifth is the
        milliseconds until a retry will pass.`,
      commands: Array<string>(3).fill("LIMIT.TAKE api:ada token-bucket 2 60000 2 0 1"),
    },
  ],
  challenge: {
    task: `Be the sliding log. Grace may export **3 times an hour**, and \`${LOG}\` holds the second of each export.
      It is now second **10000**, and she asks again. Drop what no longer counts, record the request if it fits,
      and have the log expire after an idle hour.`,
    hint: `An hour is 3600 seconds, so everything up to second 6400 is out of the window. The new entry needs a
      name that no other has, or it would only move that one.`,
    check(store) {
      const times = store
        .zrange(LOG, 0, -1, "WITHSCORES")
        .filter((_, at) => at % 2 === 1)
        .map(Number);
      const lost = [7300, 9400].find((time) => !times.includes(time));
      if (lost) return `The export at second ${lost} is within the hour, so it must be in the log.`;
      if (times.some((time) => time <= 6400)) return `The export at second ${times[0]} is over an hour old.`;
      if (!times.includes(10_000)) return "Two exports count, so a third fits. Record it at second 10000.";
      if (times.length > 3)
        return `The log has ${times.length} entries, and she has made only 3 in the hour.`;
      const seconds = store.ttl(LOG);
      if (seconds === -1) return "The log has no TTL, so it would stay for good if she never came back.";
      return (
        (seconds > 3300 && seconds <= 3660) || `The log has ${seconds} seconds left, which is not an hour.`
      );
    },
    solution: [
      `ZREMRANGEBYSCORE ${LOG} -inf 6400`,
      `ZCARD ${LOG}`,
      `ZADD ${LOG} 10000 e`,
      `EXPIRE ${LOG} 3600`,
    ],
    wrong: [`ZADD ${LOG} 10000 e`, `EXPIRE ${LOG} 3600`],
  },
  worker: {
    text: `The middleware counts by the client's address, and answers 429 with \`Retry-After\` past the limit.
      Change \`algorithm\` to any of the five.`,
    code: `
import { env } from "cloudflare:workers";
import { rateLimiter } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { rateLimit } from "brinkdb/http";
export { BrinkObject } from "brinkdb/cloudflare";

const limiter = rateLimiter(connect(env.BRINK), {
  name: "api",
  algorithm: "sliding-window",
  limit: 100,
  window: "1m",
});

export default {
  fetch: rateLimit(limiter)(() => new Response("Hello")),
};`,
  },
} satisfies Lesson;
