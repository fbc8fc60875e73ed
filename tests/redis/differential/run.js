// Plays rounds of commands on both sides. A round starts empty and ends by reading every key.
import assert from "node:assert/strict";
import { inspect, isDeepStrictEqual } from "node:util";
import { specs, types } from "./catalogue.js";
import { Script } from "./script.js";

export const ROUND_STEPS = 400;
const HISTORY = 12;

export const show = (value) =>
  inspect(value, { depth: 6, maxStringLength: 90, maxArrayLength: 24, breakLength: Infinity, compact: true });
const textOf = (reply) => reply?.status ?? reply;

function agree(words, ours, theirs, queued) {
  const name = words[0].toLowerCase();
  if (ours?.error || theirs?.error || textOf(theirs) === "QUEUED") return isDeepStrictEqual(ours, theirs);
  if (name === "exec" && Array.isArray(ours) && Array.isArray(theirs)) {
    return ours.length === theirs.length && queued.every((words, at) => agree(words, ours[at], theirs[at]));
  }
  const { normalise = (reply) => reply, same } = specs.get(name) ?? {};
  const [left, right] = [normalise(ours, words), normalise(theirs, words)];
  return isDeepStrictEqual(left, right) || Boolean(same?.(left, right, words));
}

/** The last commands that share a key with the one that failed, or all of them if it names none. */
function history(log, failed) {
  const keys = failed.slice(1).filter((word, at) => at === 0 || /^\w+:\w+$/.test(word));
  const related = log.filter(({ words }) => keys.length === 0 || keys.some((key) => words.includes(key)));
  return related.slice(-HISTORY).map(({ words, reply }) => `  ${show(words)} -> ${show(reply)}`);
}

/** `brink` and `redis` are transports; see transports.js. */
export async function compareWithRedis({ brink, redis, group, seed, steps }) {
  const script = new Script(seed, group);
  for (let done = 0; done < steps; done += ROUND_STEPS) {
    const log = [];
    const play = async (commands) => {
      const [raw, ours] = await Promise.all([redis.send(commands), brink.send(commands)]);
      const theirs = brink.blur ? raw.map(brink.blur) : raw;
      let queued = [];
      for (const [at, words] of commands.entries()) {
        if (!agree(words, ours[at], theirs[at], queued)) {
          const again = `SEED=${seed} GROUP=${group} STEPS=${done + ROUND_STEPS}`;
          const replies = [`Brink: ${show(ours[at])}`, `Redis: ${show(theirs[at])}`];
          assert.fail([again, ...history(log, words), show(words), ...replies].join("\n"));
        }
        if (raw[at]?.status === "QUEUED") queued.push(words);
        else if (raw[at]?.status === "OK") queued = [];
        log.push({ words, reply: theirs[at] });
      }
      return raw;
    };

    const start = [["unwatch"], ["flushall"], ...script.many(0, 12, () => script.create())];
    const body = script.many(ROUND_STEPS, ROUND_STEPS, () => script.step()).flat();
    const keys = (await play([...start, ...body, ["discard"], ["keys", "*"]])).at(-1);
    const kinds = await play(keys.map((key) => ["type", key]));
    await play(keys.flatMap((key, at) => [types.get(kinds[at].status).read(key), ["pexpiretime", key]]));
  }
}
