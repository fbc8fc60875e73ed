// The code that closes each lesson, in workerd. LESSON=name,name picks some.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { prepare } from "../stores/cloudflare/workerd.js";
import { temporaryFolder, writeFiles } from "../support/process.js";
import { readLessons } from "./site.js";

for (const { id, worker } of await readLessons()) {
  test(`${id}: the Worker answers`, async (t) => {
    const folder = temporaryFolder();
    writeFiles(folder, { "worker.js": worker.code });
    const start = await prepare(join(folder, "worker.js"), { BRINK: "BrinkObject" });
    const { urls, kill } = await start();
    t.after(kill);
    const response = await fetch(new URL(worker.path ?? "/", urls[0]));
    assert.equal(response.status, 200, await response.text());
  });
}
