// How evenly a limiter's keys spread over Durable Objects in local workerd. The fullest shard sets the capacity.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { prepare } from "../../tests/stores/cloudflare/workerd.js";
import { resolve } from "../installed.js";

const KEYS = 50_000;

async function spread() {
  const entry = fileURLToPath(new URL("../../tests/stores/shards/worker.js", import.meta.url));
  const start = await prepare(entry, { BRINK: "Counted" }, { dist: dirname(resolve("brinkdb/cloudflare")) });
  const workerd = await start();
  const counts = await workerd.call("spread", [KEYS]);
  await workerd.kill();
  const percent = (count) => (100 * count * counts.length) / KEYS;
  return [
    { detail: "fullest", unit: "% of an even share", ours: percent(Math.max(...counts)), bound: 110 },
    { detail: "emptiest", unit: "% of an even share", ours: percent(Math.min(...counts)) },
  ];
}

export const cases = { "50,000 keys over 16 shards": spread };
