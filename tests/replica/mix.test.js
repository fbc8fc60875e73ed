// Random commands of every kind, over links that break, with clocks that differ. SEED and STEPS choose a run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "brinkdb";
import { openFile } from "brinkdb/node";
import { follow } from "brinkdb/replica";
import { Script } from "../redis/differential/script.js";
import { action } from "../stores/simulator/actions.js";
import { contents } from "../stores/simulator/contents.js";
import { temporaryFolder } from "../support/process.js";
import { contentsOf, Network, turn } from "./support.js";

const SEED = Number(process.env.SEED ?? 1);
const STEPS = Number(process.env.STEPS ?? 1000);
const STORES = { memory: open, file: (options) => openFile(temporaryFolder(), options) };
const PAIRS = [
  ["memory", "memory", 2500],
  ["file", "memory", -2500],
  ["memory", "file", 2500],
];

for (const [at, [primaryKind, replicaKind, skew]] of PAIRS.entries()) {
  test(`a ${replicaKind} replica of a ${primaryKind} store, and its own replica, end up equal to it`, async (t) => {
    const g = new Script(SEED + at, "all");
    let now = Date.now();
    const primary = await STORES[primaryKind]({ clock: () => now });
    const network = new Network(primary, { options: { backlog: "256kb" }, cut: (size) => size >> 1 });
    const errors = [];
    const onError = (error) => error.code === "LINK" || errors.push(error);
    const replica = follow(await STORES[replicaKind]({ clock: () => now + skew }), network.connect, {
      onError,
    });
    const second = new Network(replica);
    const leaf = follow(open({ clock: () => now }), second.connect, { onError });
    t.after(() => Promise.all([leaf, replica, primary].map((store) => store.close())));

    const ids = [];
    let keys = 0;
    for (let step = 1; step <= STEPS; step++) {
      now += g.pick([0, 0, 1, 20, 300]);
      const { run } = action(g, g.chance(0.5), ids);
      await run(primary);
      // Reads look at keys that are due only here, and writes must change nothing.
      if (g.chance(0.3)) await run(replica).catch(({ code }) => assert.match(code, /READONLY|LOADING/));
      if (g.chance(0.5)) await turn();
      if (g.chance(0.03)) network.hold();
      if (g.chance(0.05)) network.release();
      if (g.chance(0.01)) network.break(g.int(0, 3000));
      if (g.chance(0.003)) second.break();
      if (g.chance(0.001)) await primary.restore(primary.snapshot());
      if (step % 100 > 0) continue;
      network.release();
      await replica.synced();
      await leaf.synced();
      const expected = await contentsOf(primary, () => now);
      assert.deepEqual(await contentsOf(replica, () => now), expected, `step ${step}`);
      assert.deepEqual(contents(leaf), expected, `step ${step}`);
      keys += Object.keys(expected).length;
    }
    assert.deepEqual(errors, []);
    assert.ok(keys > STEPS / 10 && network.links > 3);
  });
}
