import type { Lesson } from "../lesson.ts";
import { OneStep, Runaway } from "../pictures/scripts.tsx";
import { SPEND, SPEND_LINE, SPEND_SHA } from "../pictures/scripts-source.ts";

const RELEASE =
  "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";
const BIDS = [
  { held: "90", bid: "100", after: "100" },
  { held: "100", bid: "95", after: "100" },
  { held: "7", bid: "8", after: "8" },
];

function saved(condition: string): string {
  return `SET script:bid "if ${condition} then redis.call('SET', KEYS[1], ARGV[1]) end"`;
}

export default {
  chapter: "Real uses",
  title: "Lua scripts",
  summary: "Send the decision to the data, so that nobody can act between your read and your write.",
  engine: "lua",
  setup(store) {
    store.set("bid:lamp", 90);
  },
  steps: [
    {
      title: "Check, then act, too late",
      text: `A gift card holds 50. Two tills each check that it covers 40, and then take 40. Both checks were true when
        they were made.`,
      commands: [
        "SET card:1 50",
        { run: "GET card:1", client: "A" },
        { run: "GET card:1", client: "B" },
        { run: "DECRBY card:1 40", client: "A" },
        { run: "DECRBY card:1 40", client: "B" },
      ],
      after:
        "`MULTI` cannot help, since a transaction cannot look at a reply before it goes on. A script can.",
    },
    {
      title: "KEYS and ARGV",
      text: `\`EVAL\` runs a program in Lua, inside the store. The number after it says how many of the arguments are
        keys. Those arrive in \`KEYS\`, and the rest in \`ARGV\`. Lua counts from 1, and \`redis.call\` runs a command.`,
      commands: [
        `EVAL "return 6 * 7" 0`,
        `EVAL "return {KEYS[1], ARGV[1], ARGV[2]}" 1 card:1 red green`,
        `EVAL "return redis.call('SET', KEYS[1], ARGV[1])" 1 card:1 50`,
      ],
      after: `Pass every key in \`KEYS\`, so that a [cluster](#/many-nodes) can find its node. Pass every value in \`ARGV\`:
        pasted into the script, a user's text would be run as code.`,
    },
    {
      title: "One step that nobody can split",
      text: `Nothing else runs while a script does. So put the check and the write in one. Arguments and stored values
        are strings, and need \`tonumber\` before you compare them.`,
      picture: OneStep,
    },
    {
      title: "Send it once",
      text: `\`SCRIPT LOAD\` keeps a script, and answers with its SHA-1. \`EVALSHA\` then runs it by that name. Till A
        leaves 10 on the card, and B gets nil, which is what Lua's \`false\` becomes.`,
      commands: [
        `SCRIPT LOAD "${SPEND_LINE}"`,
        { run: `EVALSHA ${SPEND_SHA} 1 card:1 40`, client: "A" },
        { run: `EVALSHA ${SPEND_SHA} 1 card:1 40`, client: "B" },
      ],
      after: `A restart forgets loaded scripts, and so does reloading this page. \`EVALSHA\` then answers \`NOSCRIPT\`, and
        client libraries send the text again.`,
    },
    {
      title: "Release only your own lock",
      text: `The best-known script deletes a [lock](#/locks) only if the caller still owns it. With \`GET\` and then
        \`DEL\`, the lock could expire and pass to someone else in between.`,
      commands: [
        { run: "SET lock:report b NX EX 60", client: "B" },
        { run: `EVAL "${RELEASE}" 1 lock:report a`, client: "A" },
        { run: `EVAL "${RELEASE}" 1 lock:report b`, client: "B" },
      ],
    },
    {
      title: "A script that runs away",
      text: `While a script runs, everybody waits. Redis starts to answer \`BUSY\` after five seconds, until someone kills
        the script. Brink gives each script a **budget** of work and memory, and stops it when that is spent.
        Here the budget is about a tenth of a second.`,
      commands: [
        "CONFIG GET busy-reply-threshold",
        { run: `EVAL "while true do end" 0`, fails: true },
        "GET card:1",
      ],
      picture: Runaway,
      after:
        "See how `runs` rises. A script that fails is not undone, so check everything before the first write.",
    },
  ],
  challenge: {
    task: `An auction keeps its highest bid in a key, such as \`bid:lamp\`. Write a script that sets \`KEYS[1]\` to
      \`ARGV[1]\`, but only if that bid is higher. Try it with \`EVAL\`, then hand it in with
      \`SET script:bid "your script"\`.`,
    hint: 'Use `if ... then ... end`, with `tonumber` on both sides. As text, `"95"` comes after `"100"`.',
    check(store, _clock, open) {
      const script = store.type("script:bid") === "string" ? store.get("script:bid") : null;
      if (script === null) return "There is no script in `script:bid` yet.";
      const scratch = open({ maxMemory: "1mb" });
      try {
        for (const [at, { held, bid, after }] of BIDS.entries()) {
          scratch.set(`lot:${at}`, held);
          scratch.call("EVAL", script, 1, `lot:${at}`, bid);
          if (scratch.get(`lot:${at}`) !== after)
            return `With ${held} in \`KEYS[1]\`, a bid of ${bid} should leave ${after} there.`;
        }
        return true;
      } catch (error) {
        return `The script failed: \`${(error as Error).message.replaceAll("`", "'")}\``;
      } finally {
        scratch.close();
      }
    },
    solution: [saved("tonumber(ARGV[1]) > tonumber(redis.call('GET', KEYS[1]))")],
    wrong: [saved("ARGV[1] > redis.call('GET', KEYS[1])")],
  },
  worker: {
    text: "Lua is in a second, larger build of the engine. Give it to the Durable Object.",
    code: `
import { env } from "cloudflare:workers";
import { BrinkObject as Base, connect } from "brinkdb/cloudflare";
import { engine } from "brinkdb/lua";

export class BrinkObject extends Base {
  static options = { engine };
}

const db = connect(env.BRINK);
const spend = \`
${SPEND.replace(/^/gm, "  ")}\`;

export default {
  async fetch() {
    await db.set("card:1", 50, "NX");
    const left = await db.eval(spend, 1, "card:1", 20);
    const status = left === null ? 402 : 200;
    return Response.json({ left }, { status });
  },
};`,
  },
} satisfies Lesson;
