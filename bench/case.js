// Runs one case and prints its results as JSON: `node --expose-gc bench/case.js FILE NAME`.
// Run by hand, as under a profiler, it uses the checkout's own build.
import { load } from "./installed.js";

const [file, name] = process.argv.slice(2);
const { cases } = await import(`./suites/${file}`);
const results = await cases[name](await load("brinkdb"));
// Peers leave timers behind.
process.stdout.write(`${JSON.stringify(results)}\n`, () => process.exit());
