// Mixed load on a file store, killed again and again. After each kill the folder must hold all that was acknowledged.
// The argument is the number of minutes. The last quarter is one process, which would show a leak.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "../../tests/support/process.js";
import { installPacked } from "../pack.js";

const minutes = Number(process.argv[2] ?? 20);
assert.ok(minutes > 0, "the argument is a number of minutes");

// A copy, so that a build meanwhile changes nothing.
process.env.BRINK_INSTALLED_IN ??= installPacked();
const { Ledger } = await import("./ledger.js");
const { MAX_MEMORY, openShop } = await import("./shop.js");

const BOUNDS = { usedBytes: MAX_MEMORY, wasmBytes: 2 * MAX_MEMORY, rss: 8 * MAX_MEMORY, folder: MAX_MEMORY };
const folder = temporaryFolder();
const ledger = new Ledger();
const started = Date.now();
const elapsed = () => (Date.now() - started) / 60_000;
const totals = { kills: 0, commands: 0, cpuMs: 0, slowestOpenMs: 0 };
const peaks = [];

function note(sizes) {
  const sizeOf = (file) => statSync(join(folder, file), { throwIfNoEntry: false })?.size ?? 0;
  sizes.folder = readdirSync(folder).reduce((sum, file) => sum + sizeOf(file), 0);
  const minute = Math.floor(elapsed());
  peaks[minute] ??= {};
  for (const [name, bytes] of Object.entries(sizes)) {
    assert.ok(bytes <= BOUNDS[name], `${name} grew to ${bytes} bytes`);
    peaks[minute][name] = Math.max(peaks[minute][name] ?? 0, Number((bytes / 2 ** 20).toFixed(1)));
  }
}

async function loadAndKill(millis) {
  const program = fileURLToPath(new URL("load.js", import.meta.url));
  const child = spawn(process.execPath, [program, folder], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const timer = setTimeout(() => child.kill("SIGKILL"), millis);
  let [commands, cpuMs] = [0, 0];
  try {
    for await (const line of createInterface(child.stdout)) {
      const [kind, ...details] = JSON.parse(line);
      if (kind === "sample") {
        note(details[0]);
        [, commands, cpuMs] = details;
      } else ledger.hear[kind](...details);
    }
    assert.equal((await exited)[1], "SIGKILL", "the load ended by itself");
  } finally {
    clearTimeout(timer);
    child.kill("SIGKILL");
  }
  totals.kills += 1;
  totals.commands += commands;
  totals.cpuMs += Math.round(cpuMs);
}

while (elapsed() < minutes) {
  const isLast = elapsed() > 0.75 * minutes;
  await loadAndKill(isLast ? (minutes - elapsed()) * 60_000 + 1000 : 500 + Math.random() * 20_000);
  const opening = Date.now();
  const shop = await openShop(folder);
  totals.slowestOpenMs = Math.max(totals.slowestOpenMs, Date.now() - opening);
  await ledger.check(shop);
  if (elapsed() >= minutes) totals.jobs = await ledger.checkJobs(shop);
  await shop.db.close();
  console.log(`${elapsed().toFixed(1)} min`, JSON.stringify({ ...totals, ...peaks.at(-1) }));
}
console.log("Nothing acknowledged was lost, and no limit was passed. Peaks in MB, by minute:");
console.table(peaks);
