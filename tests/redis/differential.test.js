// Random commands, sent to Brink and to a real Redis. docs/development.md says how to add a group.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { readTable } from "../../scripts/build/commands.js";
import { startRedis } from "../support/redis.js";
import { connectResp } from "../support/resp.js";
import { groups, specs } from "./differential/catalogue.js";
import { compareNotifications } from "./differential/notifications.js";
import { compareWithRedis } from "./differential/run.js";
import { inProcess, overTcp, speaking } from "./differential/transports.js";

const { SEED = "1", STEPS = "8000", GROUP } = process.env;
/** Groups of the command table whose replies describe the server, not the data. */
const NOT_DATA = ["connection", "server", "pubsub", "scripting"];

// A subscriber that sends a long pipeline would otherwise be cut off.
const server = await startRedis(["--client-output-buffer-limit", "pubsub 0 0 0"]);
const redis = await connectResp(server);
after(() => {
  redis.close();
  return server.stop();
});

const WAYS = {
  "in process": { protocol: 2, connect: inProcess },
  "in RESP2": { protocol: 2, connect: overTcp },
  "in RESP3": { protocol: 3, connect: overTcp },
};

for (const group of GROUP?.split(",") ?? [...groups.keys(), "all"]) {
  for (const [way, { protocol, connect }] of Object.entries(WAYS)) {
    test(`${group} commands ${way} get the replies that Redis gives, and leave the same data`, async (t) => {
      const [brink, redis] = [await connect(protocol, group), await speaking(protocol, server)];
      t.after(brink.close);
      t.after(redis.close);
      await compareWithRedis({ brink, redis, group, seed: Number(SEED), steps: Number(STEPS) });
    });
  }
}

test("every data command that Redis has too has a generator", async () => {
  const names = readTable().commands.flatMap(({ name, group }) => (NOT_DATA.includes(group) ? [] : name));
  const [known] = await redis.send([["command", "info", ...names]]);
  assert.deepEqual(
    names.filter((name, at) => Array.isArray(known[at]) && !specs.has(name.split("|")[0])),
    [],
  );
});

for (const group of GROUP?.split(",") ?? ["all"]) {
  test(`${group} commands send the keyspace notifications that Redis sends`, async (t) => {
    const [brink, redis] = [await overTcp(3, group), await speaking(3, server)];
    t.after(brink.close);
    t.after(redis.close);
    await compareNotifications({ brink, redis, group, seed: Number(SEED), steps: 4 * Number(STEPS) });
  });
}
