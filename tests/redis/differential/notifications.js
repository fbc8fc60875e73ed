// Compares the keyspace notifications of random commands. In RESP3 a client can hear its own, and each comes
// right behind the reply to the command that caused it.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { ROUND_STEPS, show } from "./run.js";
import { Script } from "./script.js";

/** What must agree of one command's events. docs/pubsub.md lists the differences that this leaves out. */
function gist({ reply, events }) {
  const replaces = events.some((event) => /:(rename_to|copy_to|restore) /.test(event));
  const overflowed = Array.isArray(reply) && reply.flat().includes(null);
  const mayDiffer = (event) =>
    (replaces && event.includes("__:new ")) || (overflowed && event.includes("__:setbit "));
  return new Set(events.filter((event) => !mayDiffer(event)));
}

/** For each command, its reply and its events as `event key`. */
async function play(client, commands) {
  client.post(...commands, ["ping"]);
  const steps = [];
  while (steps.length <= commands.length) {
    const reply = await client.receive();
    if (Array.isArray(reply?.push))
      steps.at(-1).events.push(`${reply.push[2].slice("__keyevent".length)} ${reply.push[3]}`);
    else steps.push({ reply, events: [] });
  }
  return steps;
}

export async function compareNotifications({ brink, redis, group, seed, steps }) {
  for (const client of [brink, redis]) {
    await client.send([
      ["config", "set", "notify-keyspace-events", "EAn"],
      ["psubscribe", "__keyevent@*"],
    ]);
  }
  const script = new Script(seed, group);
  const faults = new Map();
  for (let done = 0; done < steps; done += ROUND_STEPS) {
    const start = [["unwatch"], ["flushall"], ...script.many(0, 12, () => script.create())];
    const commands = [
      ...start,
      ...script.many(ROUND_STEPS, ROUND_STEPS, () => script.step()).flat(),
      ["discard"],
    ];
    const [ours, theirs] = await Promise.all([play(brink, commands), play(redis, commands)]);
    for (const [at, words] of commands.entries()) {
      if (isDeepStrictEqual(gist(ours[at]), gist(theirs[at]))) continue;
      const lines = [
        `${show(words)} -> ${show(theirs[at].reply)}`,
        `  Brink: ${show(ours[at].events)}`,
        `  Redis: ${show(theirs[at].events)}`,
      ];
      const kinds = [ours, theirs].map((side) => side[at].events.map((event) => event.split(" ")[0]));
      const name = words[0].toLowerCase();
      faults.set(name === "exec" ? name : `${name} ${kinds.join(" ")}`, lines.join("\n"));
    }
  }
  assert.ok(faults.size === 0, [`SEED=${seed} GROUP=${group}`, ...faults.values()].join("\n"));
}
