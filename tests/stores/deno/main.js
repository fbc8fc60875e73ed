// Runs every case, and prints each one's failure or null.
import * as brink from "brinkdb";
import { fromKv } from "brinkdb/deno";
import { cases } from "./cases.js";

const failures = {};
for (const { name, run } of cases) {
  const kv = await Deno.openKv(":memory:");
  const store = fromKv(kv);
  failures[name] = await run({ brink, fromKv, kv, store }).then(
    () => null,
    (error) => error.stack,
  );
  await store.close();
  kv.close();
}
console.log(JSON.stringify(failures));
