// brinkdb/deno in real Deno, on real Deno KV.
import assert from "node:assert/strict";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { run, temporaryFolder } from "../support/process.js";
import { cases } from "./deno/cases.js";
import { DENO_ENV, runInDeno } from "./deno/run.js";
import { times } from "./suite/assert.js";

describe("on Deno KV", () => {
  let failures;
  before(async () => {
    failures = await runInDeno("main.js");
  });
  for (const { name } of cases) test(name, () => assert.ok(failures[name] === null, failures[name]));
});

test("of 1,000 concurrent calls from four processes, a limit of 100 admits 100, and analytics counts all", async () => {
  const algorithms = ["fixed-window", "sliding-log", "sliding-window", "token-bucket", "leaky-bucket"];
  const plan = { path: join(temporaryFolder(), "kv"), processes: 4, calls: 250, algorithms, at: Date.now() };
  // Deno cannot create one database from several processes at once.
  await run("deno", ["eval", "--no-lock", "--unstable-kv", "await Deno.openKv(Deno.args[0])", plan.path], {
    env: DENO_ENV,
  });
  const reports = await Promise.all(times(plan.processes, () => runInDeno("crowd.js", JSON.stringify(plan))));
  for (const algorithm of algorithms) {
    const admitted = reports.reduce((sum, { allowed }) => sum + allowed[algorithm], 0);
    assert.equal(admitted, 100, algorithm);
  }
  for (const { counts } of reports) assert.deepEqual(counts, { views: 1000, visitors: 10 });
});
