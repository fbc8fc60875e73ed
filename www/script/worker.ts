// Runs the learner's code as a module, with `db` a copy of the workbench's store.
import * as brinkdb from "brinkdb";
import { Clock } from "../bench/clock.ts";
import type { Job, Line, Report } from "./messages.ts";

/** A loop that prints must not bury the page in messages, or Stop could not be pressed. */
const MOST_LINES = 500;
const LONGEST_LINE = 5000;

const report = (message: Report): void => postMessage(message);
const moduleOf = (code: string): string => URL.createObjectURL(new Blob([code], { type: "text/javascript" }));

function inspect(value: unknown, depth = 0): string {
  if (typeof value === "string") return depth === 0 ? value : JSON.stringify(value);
  if (typeof value === "function") return `[function ${value.name}]`;
  if (typeof value !== "object" || value === null || value instanceof Error || value instanceof Date)
    return String(value);
  if (value instanceof Promise) return "[a promise: await it]";
  if (depth > 4) return "…";
  if (Array.isArray(value) || value instanceof Set || value instanceof Map || value instanceof Uint8Array)
    return `[${Array.from<unknown, string>(value, (item) => inspect(item, depth + 1)).join(", ")}]`;
  return `{ ${Object.entries(value)
    .map(([name, item]) => `${name}: ${inspect(item, depth + 1)}`)
    .join(", ")} }`;
}

let lines = 0;
function printer(kind: Line["kind"]): (...values: unknown[]) => void {
  return (...values) => {
    if (++lines <= MOST_LINES)
      report({
        kind,
        text: values
          .map((value) => inspect(value))
          .join(" ")
          .slice(0, LONGEST_LINE),
      });
    else if (lines === MOST_LINES + 1) report({ kind: "note", text: `Only ${MOST_LINES} lines are shown.` });
  };
}

function fail(error: unknown): void {
  report({ kind: "error", text: inspect(error) });
  report({ kind: "end" });
}

async function run({ engine, code, snapshot, clock }: Job): Promise<void> {
  const exported = engine ? ((await import(engine.url)) as typeof brinkdb) : brinkdb;
  const db = exported.open({ clock: new Clock(clock).now });
  await db.restore(snapshot);
  Object.assign(globalThis, { brinkdb: exported, db });
  const [log, error] = [printer("reply"), printer("error")];
  Object.assign(console, { log, info: log, debug: log, table: log, warn: error, error });
  const library = moduleOf(`export const { ${Object.keys(exported)} } = globalThis.brinkdb;`);
  const imports = RegExp(`(\\b(?:from|import)\\s*\\(?\\s*)(["'])brinkdb(?:/${engine?.name})?\\2`, "g");
  await import(moduleOf(code.replace(imports, `$1"${library}"`)));
  report({ kind: "end", snapshot: new Uint8Array(await new Response(db.snapshot()).arrayBuffer()) });
}

addEventListener("message", ({ data }: MessageEvent<Job>) => run(data).catch(fail));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  fail(event.reason);
});
