// For Node, Deno and Bun: `server.js RUNTIME FOLDER` prints its rows as JSON.
import process from "node:process";
import session from "express-session";
import { load } from "../installed.js";
import { plainTracker } from "../suites/3-analytics.js";
import { inMemory, onStore } from "./jobs.js";

const [runtime, folder] = process.argv.slice(2);
const brink = await load("brinkdb");
const rows = [];
if (runtime === "Deno") {
  const { fromKv } = await load("brinkdb/deno");
  rows.push(...(await onStore("Deno KV, in a file", fromKv(await Deno.openKv(`${folder}/kv`)), brink)));
}
const peers = { limiter: true, store: new session.MemoryStore(), tracker: plainTracker() };
rows.push(...(await inMemory(runtime, brink, peers)));
// Peers leave timers behind.
process.stdout.write(`${JSON.stringify(rows)}\n`, () => process.exit());
