// Locks and sales that several stores on one database contend for.
import { equal, ok, times, until } from "../suite/assert.js";

export const contests = [
  {
    name: "waiters on different stores take a lock in the order in which they came",
    async run({ brink, fromKv, kv, store }) {
      const lease = await brink.locks(store).acquire("k");
      const [order, waiters] = [[], []];
      for (let at = 0; at < 4; at++) {
        waiters.push(brink.locks(fromKv(kv)).run("k", { wait: "1m" }, () => order.push(at)));
        await until(async () => (await store.zcard("{lock:default}:k:line")) === at + 1);
      }
      await lease.release();
      await Promise.all(waiters);
      equal(order, [0, 1, 2, 3]);
    },
  },
  {
    name: "several stores hold exactly the stock, in more holds than one value could list",
    async run({ brink, fromKv, kv, store }) {
      const sales = [store, fromKv(kv)].map((each) => brink.inventory(each, { name: "sale", perBuyer: 1 }));
      await sales[0].stock("mug", 700);
      const holds = await Promise.all(times(800, (at) => sales[at % 2].reserve("mug", `${at}`.padEnd(100))));
      equal(holds.filter((hold) => hold.ok).length, 700);
      ok(await sales[1].confirm("mug", holds[0].id));
      equal(await sales[0].counts("mug"), { stock: 700, available: 0, held: 699, sold: 1 });
    },
  },
];
