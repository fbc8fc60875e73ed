import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import * as brink from "brinkdb";
import { fromRedis } from "brinkdb/redis";
import { run } from "../../support/process.js";
import { cases, runCase } from "../suite.js";
import { clients } from "./clients.js";

export const window = "365d";

/** A store and its client, which are closed with the test. */
export async function openStore(t, library, url, options) {
  const { client, quit } = await clients[library](url, options);
  const store = fromRedis(client);
  t.after(() => store.close().then(quit));
  return { store, client };
}

export function behaves(title, library, url, { lacks = [], options } = {}) {
  describe(title, { concurrency: 1 }, () => {
    for (const { name } of cases) {
      test(name, async (t) => {
        const { store } = await openStore(t, library, url, options);
        await store.flushall();
        await runCase(name, { brink, store, lacks: ["snapshot", "queue", ...lacks] });
      });
    }
  });
}

/** Four processes, whose clocks are hours apart, contend for one limit, one stock and one lock. */
export async function contend(store, libraries, url) {
  await store.flushall();
  await brink.inventory(store, { name: "sale" }).stock("mug", 50);
  const script = fileURLToPath(new URL("contender.js", import.meta.url));
  const outputs = await Promise.all(
    [-7_200_000, -900, 900, 7_200_000].map((skew, at) =>
      run("node", [script, libraries[at % 2], url, `${skew}`]),
    ),
  );
  const total = (name) => outputs.reduce((sum, output) => sum + JSON.parse(output)[name], 0);
  assert.deepEqual([total("log"), total("bucket"), total("held")], [300, 300, 50]);
  assert.equal(await store.get("guarded"), "20");
}
