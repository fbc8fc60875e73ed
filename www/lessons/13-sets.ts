import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Sets",
  summary: 'Members without order or repeats, and an instant answer to "is this one of them?"',
  setup(store) {
    store.sadd("follows:ada", "alan", "edsger", "barbara");
    store.sadd("follows:grace", "alan", "barbara", "ken", "radia");
  },
  steps: [
    {
      title: "Each member once",
      text: `\`SADD\` answers how many members were new. So one command both records a vote and tells you
        whether it is a repeat.`,
      commands: ["SADD voters ada grace", "SADD voters ada", "SCARD voters"],
    },
    {
      title: "Ask about one",
      text: `\`SISMEMBER\` takes the same time in a set of ten as in one of ten million. A list would
        have to be searched.`,
      commands: ["SISMEMBER voters grace", "SREM voters grace", "SISMEMBER voters grace"],
    },
    {
      title: "Combine sets",
      text: `Ada and Grace each follow some people. The store can find those whom both follow, either
        follows, or only Ada does, without sending you the whole sets.`,
      commands: [
        "SINTER follows:ada follows:grace",
        "SUNION follows:ada follows:grace",
        "SDIFF follows:ada follows:grace",
      ],
      after: "Each has a twin that ends in `STORE`, which saves the result under a key.",
    },
  ],
  challenge: {
    task: `Suggest people to Ada. Fill the set \`suggest:ada\` with those whom **Grace follows and Ada
        does not**.`,
    hint: "`SDIFFSTORE` takes the new key, then the set to start from, then the set to take away.",
    check(store) {
      const suggested = store.smembers("suggest:ada").sort().join();
      if (suggested === "") return "There is no set `suggest:ada`.";
      const wanted = store.sdiff("follows:grace", "follows:ada").sort().join();
      return (
        suggested === wanted ||
        "Those are not the people whom only Grace follows. The order of the sets matters."
      );
    },
    solution: ["SDIFFSTORE suggest:ada follows:grace follows:ada"],
    wrong: ["SDIFFSTORE suggest:ada follows:ada follows:grace"],
  },
  worker: {
    text: "One vote each, however many requests race.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    const voter = new URL(request.url).searchParams.get("voter");
    const isNew = await db.sadd("voters", voter ?? "guest");
    return new Response(isNew ? "Thank you" : "You have voted");
  },
};`,
  },
} satisfies Lesson;
