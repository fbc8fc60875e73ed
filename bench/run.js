// Runs each case of bench/suites/ in a process of its own, on the packed package, and prints the tables.
// Arguments pick the cases whose name contains one of them. With --write the tables and a chart go into the docs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { chart } from "./chart.js";
import { installPacked } from "./pack.js";
import { tables } from "./tables.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const args = process.argv.slice(2);
const filters = args.filter((arg) => !arg.startsWith("--"));
/** Several times what the longest case takes on a quiet machine. */
const CASE_SECONDS = Number(process.env.CASE_SECONDS ?? 60);
/** What earlier runs with --write measured, so that a few cases can be run again without the rest. */
const SAVED = here("../target/bench.json");
const env = { ...process.env, BRINK_INSTALLED_IN: installPacked() };

let running;
/** Ends the case with every server that it started, which share its process group. */
function stop() {
  try {
    if (running) process.kill(-running.pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
  running = undefined;
}
process.once("exit", stop);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

async function measure(file, name) {
  const options = { env, detached: true, stdio: ["ignore", "pipe", "inherit"] };
  running = spawn(process.execPath, ["--expose-gc", here("case.js"), file, name], options);
  const output = text(running.stdout);
  const timer = setTimeout(stop, CASE_SECONDS * 1000);
  const [code, signal] = await once(running, "exit");
  const late = running === undefined;
  clearTimeout(timer);
  stop();
  if (code === 0) return JSON.parse((await output).trim().split("\n").at(-1));
  throw new Error(late ? `it took over ${CASE_SECONDS} s` : `it exited with ${code ?? signal}`);
}

function failure(name, error) {
  console.error(`${name} failed: ${error.message}`);
  process.exitCode = 1;
  return [{ failed: true }];
}

function write(results, rows) {
  mkdirSync(dirname(SAVED), { recursive: true });
  writeFileSync(SAVED, JSON.stringify(results));
  const page = here("../docs/performance.md");
  const machine = `Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0].model}.`;
  const image = "![The ratio of each row of the next table, on a log scale](images/performance.svg)";
  const body = `${machine}\n\n${image}\n\n${tables(rows)}\n`;
  const place = /(?<=<!-- results -->\n)[\s\S]*(?=<!-- \/results -->)/;
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(place, () => body),
  );
  writeFileSync(here("../docs/images/performance.svg"), chart(rows));
}

const writes = args.includes("--write");
const saved =
  writes && filters.length > 0 && existsSync(SAVED) ? JSON.parse(readFileSync(SAVED, "utf8")) : {};
const [results, work] = [{}, []];
for (const file of readdirSync(here("suites")).sort()) {
  try {
    for (const name of Object.keys((await import(`./suites/${file}`)).cases)) {
      results[name] = saved[name] ?? [];
      if (filters.length === 0 || filters.some((filter) => name.includes(filter))) work.push([file, name]);
    }
  } catch (error) {
    results[file] = failure(file, error);
  }
}

const rows = () => Object.entries(results).flatMap(([name, own]) => own.map((row) => ({ name, ...row })));
for (const [file, name] of work) {
  const start = performance.now();
  results[name] = await measure(file, name).catch((error) => failure(name, error));
  console.error(`${((performance.now() - start) / 1000).toFixed(1).padStart(5)} s  ${name}`);
  // After each case, so that an interrupted run keeps what it has.
  if (writes) write(results, rows());
}
console.log(`\n${tables(rows())}\n\nIt took ${Math.round(performance.now() / 1000)} s.`);
