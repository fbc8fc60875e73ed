// A program for any runtime: runs the behaviour suite on folders under the given one, and prints each outcome.
import { join } from "node:path";
import process from "node:process";
import * as brink from "brinkdb";
import { openFile } from "brinkdb/node";
import { cases, runCase } from "../suite.js";

const outcomes = {};
for (const [at, { name }] of cases.entries()) {
  const store = await openFile(join(process.argv[2], `${at}`));
  outcomes[name] = await runCase(name, { brink, store }).then(
    () => "passed",
    (error) => `${error.stack}`,
  );
  await store.close();
}
// One that is left open must not keep the process alive.
await (await openFile(join(process.argv[2], "left"))).set("key", "value", "EX", 1000);
console.log(JSON.stringify(outcomes));
