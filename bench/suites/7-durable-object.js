// The limiter in local workerd. The clients run in a Worker, each making one call an RPC, so HTTP is not timed.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { prepare } from "../../tests/stores/cloudflare/workerd.js";
import { resolve } from "../installed.js";
import { median } from "../measure.js";

const CLIENTS = 64;
const CALLS = 2000;
const ROUNDS = 3;
const CLASSES = { BRINK: "Metered", PEER: "Upserting" };

async function throughObject() {
  const entry = fileURLToPath(new URL("../../tests/stores/cloudflare/bench-worker.js", import.meta.url));
  const start = await prepare(entry, CLASSES, { workers: 2, dist: dirname(resolve("brinkdb/cloudflare")) });
  const workerd = await start();
  const [ours, theirs] = Object.keys(CLASSES).map((binding) => ({ binding, rates: [], rows: 0 }));
  // The first round warms up, and is not counted.
  for (let round = -1; round < ROUNDS; round++) {
    for (const side of [ours, theirs]) {
      const began = performance.now();
      const rows = await workerd.call("load", [side.binding, CLIENTS, CALLS], { worker: 1 });
      if (round < 0) continue;
      side.rates.push((CALLS * 1000) / (performance.now() - began));
      side.rows += (rows * 1000) / (CALLS * ROUNDS);
    }
  }
  await workerd.kill();
  const peer = "one SQL upsert a call";
  return [
    { unit: "calls/s", ours: median(ours.rates), peer, theirs: median(theirs.rates), target: 2 },
    {
      detail: "written for 1,000 calls",
      unit: "rows",
      ours: ours.rows,
      peer,
      theirs: theirs.rows,
      target: 10,
    },
  ];
}

export const cases = { "limiter through a Durable Object, 64 clients": throughObject };
