import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { inRoot } from "../../scripts/shell.js";
import { examplesFor } from "../support/examples.js";
import { temporaryFolder, writeFiles } from "../support/process.js";
import { prepare } from "./cloudflare/workerd.js";
import { times, until } from "./suite/assert.js";
import { cases } from "./suite.js";

const CLASSES = { BRINK: "Counted", SMALL: "Small", SCRIPTED: "Scripted" };
const entry = inRoot("tests/stores/shards/worker.js");

const { call, kill } = await (await prepare(entry, CLASSES, { workers: 2 }))();
after(kill);
const scenarios = await call("names");

describe("a store on 8 shards", { timeout: 180_000 }, () => {
  for (const { name } of cases) test(name, () => call("suite", [name], { worker: 1 }));
  for (const name of scenarios) test(name, () => call("scenario", [name], { worker: 1 }));

  test("limits are exact from several Workers", async () => {
    const allowed = await Promise.all(
      times(200, (at) => call("limit", [`u${at % 4}`], { worker: (at >> 2) % 2 })),
    );
    assert.equal(allowed.filter(Boolean).length, 100);
  });

  test("the examples of the documentation run", async (t) => {
    const examples = examplesFor("tests/stores/shards.test.js");
    assert.equal(examples.length, 2);
    for (const { code } of examples) {
      const folder = temporaryFolder();
      writeFiles(folder, { "worker.js": code });
      const workerd = await (await prepare(join(folder, "worker.js"), { BRINK: "BrinkObject" }))();
      t.after(() => workerd.kill());
      assert.equal((await fetch(workerd.urls[0])).status, 200);
    }
  });

  test("killing workerd during a reshard, while old Workers write, loses and doubles nothing", async (t) => {
    const restart = await prepare(entry, CLASSES, { workers: 2 });
    let workerd = await restart();
    t.after(() => workerd.kill());
    const known = await workerd.call("fill", [2, 12_000]);
    const acknowledged = times(8, () => 0);
    const writers = times(8, async (at) => {
      for (;;) acknowledged[at] = await workerd.call("command", [2, "INCR", `n${at}`], { worker: 1 });
    }).map((writer) => writer.catch((error) => error.message.split(" ")[0]));
    await until(() => acknowledged.every((count) => count > 2));

    for (let kills = 0; kills < 3; kills++) {
      const running = workerd.call("reshard", [5]).catch(() => "killed");
      assert.deepEqual(new Set(await Promise.all(writers)), new Set(["RESHARDING"]));
      await until(async () => (await workerd.call("moved")) > 0);
      await workerd.kill();
      const outcome = await running;
      if (kills === 0) assert.equal(outcome, "killed");
      workerd = await restart();
      if (outcome !== "killed") break;
    }
    await workerd.call("reshard", [5]);
    await workerd.call("check", [5, known]);
    const counts = await workerd.call("command", [5, "MGET", ...times(8, (at) => `n${at}`)]);
    assert.deepEqual(counts.map(Number), acknowledged);
    await assert.rejects(workerd.call("command", [2, "INCR", "n0"]), /SHARDS/);
  });
});
