// Random work on a durable store whose storage fails; simulator/storage.js has the fault model.
// SEED is the first seed, and RUNS is how many are tried.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Dice } from "../redis/differential/dice.js";
import { World } from "./simulator/world.js";

const first = Number(process.env.SEED ?? 1);
const runs = Number(process.env.RUNS ?? 4);
const ROUNDS = 60;

test("what was acknowledged survives failed writes, crashes, compaction and restores", async (t) => {
  const counts = {};
  const tally = (event) => {
    counts[event] = (counts[event] ?? 0) + 1;
  };
  let entropy;
  // The engines' seeds and the sessions' ids follow the seed too, so that a failure repeats.
  crypto.getRandomValues = (array) => {
    const view = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    view.set(view.map(() => entropy.int(0, 255)));
    return array;
  };
  t.after(() => delete crypto.getRandomValues);

  for (let seed = first; seed < first + runs; seed++) {
    entropy = new Dice(seed, []);
    const world = new World(seed, tally);
    await world.run(ROUNDS).catch((cause) => {
      throw new Error(
        [`SEED=${seed} RUNS=1`, ...world.history.map((line) => line.slice(0, 200))].join("\n"),
        { cause },
      );
    });
  }
  t.diagnostic(JSON.stringify(counts));
  assert.equal(counts.overlap, undefined, "calls to the storage overlapped");
  if (runs < 4) return;
  for (const event of [
    "publish",
    "append failed",
    "dropTail",
    "stored unacknowledged",
    "restore",
    "eviction",
  ]) {
    assert.ok(counts[event] > 0, `the runs never came to: ${event}`);
  }
});
