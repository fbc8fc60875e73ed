// One behaviour suite for every store. It imports nothing of Node or of the package, so it runs in any runtime.
//
//   for (const { name } of cases) await runCase(name, { brink, store: await openEmptyStore(), lacks });
//
// `brink` is the package's exports. `lacks` names the features that the store must refuse.
import { fails, ok } from "./suite/assert.js";
import { batches } from "./suite/batches.js";
import { cache } from "./suite/cache.js";
import { commands } from "./suite/commands.js";
import { keyspace } from "./suite/keyspace.js";
import { inventory, locks } from "./suite/locks.js";
import { patterns } from "./suite/patterns.js";
import { queues } from "./suite/queues.js";
import { waiting } from "./suite/waiting.js";

/** What a case may need, with calls that a store without it must refuse. */
const PROBES = {
  blocking: [(store) => store.blpop("probe", 0.05)],
  pubsub: [(store) => store.subscribe("probe", () => {}), (store) => store.publish("probe", "x")],
  keyspace: [(store) => store.dbsize(), (store) => store.scanIterator().next(), (store) => store.flushall()],
  snapshot: [(store) => store.snapshot().getReader().read(), (store) => store.restore(new Uint8Array(64))],
  large: [(store) => store.set("probe", "x".repeat(3_000_000))],
  collections: [
    (store, brink) => brink.queue(store, { name: "probe" }),
    (store, brink) => brink.leaderboard(store, { name: "probe" }),
  ],
  subscribe: [(store) => store.subscribe("probe", () => {})],
  queue: [(store, brink) => brink.queue(store, { name: "probe" })],
  bytes: [(store) => store.set("probe", Uint8Array.of(255))],
  watch: [(store) => store.watch("probe")],
};

export const FEATURES = Object.keys(PROBES);

/** Each is `{ name, needs, run({ brink, store }) }`, and wants an empty store. */
export const cases = [commands, batches, patterns, cache, locks, inventory, queues, waiting, keyspace]
  .flat()
  .map((each) => ({ needs: [], ...each }));

/** Runs a case. If the store lacks something that it needs, checks for a clear refusal instead. */
export async function runCase(name, { brink, store, lacks = [] }) {
  const found = cases.find((each) => each.name === name);
  ok(found, `there is no case named ${name}`);
  const missing = found.needs.filter((feature) => lacks.includes(feature));
  if (missing.length === 0) return found.run({ brink, store });
  for (const probe of missing.flatMap((feature) => PROBES[feature])) {
    const error = await fails(() => probe(store, brink));
    ok(
      ["UNSUPPORTED", "TOOLARGE"].includes(error.code),
      `not a clear refusal: ${error.code} ${error.message}`,
    );
  }
  ok((await store.exists("probe")) === 0, "a refused call wrote something");
}
