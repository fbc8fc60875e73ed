import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { RUNTIMES } from "../cli/program.js";
import { until } from "../server/served.js";
import { newPath, serving } from "./file/support.js";

const CLIENTS = 8;
const PADDING = "x".repeat(20_000);
const DRAFT = "brink-snapshot.draft";

/** Runs transactions until the server dies, and notes each count that it was given. */
async function load(client, id, counts) {
  for (;;) {
    const next = counts[id] + 1;
    const writes = [
      ["INCR", `count:${id}`],
      ["RPUSH", `list:${id}`, `${next}`],
      ["SET", `pad:${id}:${next % 20}`, PADDING],
    ];
    const replies = await client.send([["MULTI"], ...writes, ["EXEC"]]).catch(() => undefined);
    if (replies === undefined) return;
    assert.deepEqual(replies.at(-1).slice(0, 2), [BigInt(next), BigInt(next)]);
    counts[id] = next;
  }
}

async function assertNothingLost(client, id, counts) {
  const [text, list] = await client.send([
    ["GET", `count:${id}`],
    ["LRANGE", `list:${id}`, "0", "-1"],
  ]);
  const count = Number(text);
  // The last transaction may have been stored without its reply being sent.
  assert.ok([0, 1].includes(count - counts[id]), `${counts[id]} were acknowledged, and ${count} kept`);
  assert.deepEqual(
    list,
    Array.from({ length: count }, (_, at) => `${at + 1}`),
  );
  counts[id] = count;
}

for (const [name, command] of Object.entries(RUNTIMES)) {
  test(`${name}: kills under load and during compaction lose nothing acknowledged`, async (t) => {
    const dir = newPath();
    const counts = Array(CLIENTS).fill(0);
    let inCompaction = 0;
    for (let round = 0; ; round++) {
      const server = await serving(t, command, dir);
      const clients = await Promise.all(counts.map(() => server.connect()));
      await Promise.all(clients.map((client, id) => assertNothingLost(client, id, counts)));
      if (round >= 3 && inCompaction > 0) return;
      const goal = counts[0] + 5 + round;
      const loads = Promise.all(clients.map((client, id) => load(client, id, counts)));
      await Promise.race([
        loads,
        until(() => counts[0] >= goal && (round === 0 || existsSync(join(dir, DRAFT)))),
      ]);
      await server.kill();
      await loads;
      if (existsSync(join(dir, DRAFT))) inCompaction++;
    }
  });
}
