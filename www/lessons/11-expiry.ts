import type { Lesson } from "../lesson.ts";
import { Lifetime } from "../pictures/lifetime.tsx";

export default {
  chapter: "Data types",
  title: "Expiry",
  summary: "Give a key a time to live, and the store forgets it for you.",
  steps: [
    {
      title: "A key that deletes itself",
      text: `\`EX\` gives a key a **time to live**, or TTL, in seconds. This login code is good for a minute.
        You need not wait for it: the store runs on a clock that you control.`,
      commands: ["SET code:ada 493817 EX 60", "TTL code:ada", { skip: 20 }, "TTL code:ada"],
      picture: Lifetime,
    },
    {
      title: "Then it is gone",
      text: "An expired key is just like one that never existed. No job of yours has to clean up.",
      commands: [{ skip: 60 }, "GET code:ada", "TTL code:ada"],
      after: "`TTL` answers -2 for a key that is missing, and -1 for one that never expires.",
    },
    {
      title: "A plain SET drops the TTL",
      text: `\`EXPIRE\` puts a TTL on a key of any type. But \`SET\` replaces the whole key, TTL included, which
        is how caches come to hold things forever. \`KEEPTTL\` prevents that.`,
      commands: [
        "SET draft hello",
        "EXPIRE draft 300",
        'SET draft "hello again" KEEPTTL',
        "TTL draft",
        "SET draft oops",
        "TTL draft",
      ],
    },
  ],
  challenge: {
    task: "Store any token under `reset:grace`, so that it stops working after **15 minutes**.",
    hint: "`EX` counts in seconds.",
    check(store) {
      const seconds = store.ttl("reset:grace");
      if (seconds === -2) return "There is no key `reset:grace`.";
      if (seconds === -1) return "`reset:grace` has no TTL, so it would work forever.";
      return (seconds > 780 && seconds <= 900) || `It has ${seconds} seconds left, which is not 15 minutes.`;
    },
    solution: ["SET reset:grace f81d4fae EX 900"],
    wrong: ["SET reset:grace f81d4fae EX 15"],
  },
  worker: {
    text: "A token that is good for 15 minutes.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const key = \`reset:\${crypto.randomUUID()}\`;
    await db.set(key, "grace", "EX", 900);
    return Response.json({ seconds: await db.ttl(key) });
  },
};`,
  },
} satisfies Lesson;
