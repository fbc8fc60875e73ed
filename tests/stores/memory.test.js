import { describe, test } from "node:test";
import * as brink from "brinkdb";
import { MemoryStorage, openHosted } from "./memory-storage.js";
import { cases, runCase } from "./suite.js";

const stores = {
  "in memory": () => brink.open(),
  "on a host that compacts often": () => openHosted(new MemoryStorage(), { compactAfter: 2000 }),
};

for (const [where, open] of Object.entries(stores)) {
  describe(where, () => {
    for (const { name } of cases) {
      test(name, async (t) => {
        const store = await open();
        t.after(() => store.close());
        await runCase(name, { brink, store });
      });
    }
  });
}
