import { equal, ok, times, until } from "./assert.js";

const LONG = { ttl: "1m", wait: "1m" };

export const locks = [
  {
    name: "a lock has one owner, and its tokens rise",
    async run({ brink, store }) {
      const guard = brink.locks(store);
      const leases = (await Promise.all(times(20, () => guard.acquire("k")))).filter(Boolean);
      equal(leases.length, 1);
      const [first] = leases;
      equal([await first.extend("1m"), await first.release()], [true, true]);
      ok((await guard.acquire("k")).token > first.token);
      equal([await first.extend(), await first.release(), await guard.acquire("k")], [false, false, null]);
    },
  },
  {
    name: "waiters for a lock are served in order, past one that gave up and a lease that expires",
    async run({ brink, store }) {
      const lease = await brink.locks(store).acquire("k", LONG);
      const order = [];
      const gaveUp = brink.locks(store).acquire("k", { wait: 30 });
      const waiters = times(6, (at) => brink.locks(store).run("k", LONG, () => order.push(at)));
      equal(await gaveUp, null);
      await lease.extend(30);
      await Promise.all(waiters);
      equal(order, [0, 1, 2, 3, 4, 5]);
    },
  },
  {
    name: "a waiter that has died holds up a lock's line only for a time",
    async run({ brink, store }) {
      const guard = brink.locks(store);
      const lease = await guard.acquire("k", LONG);
      await store.call("LOCK.ACQUIRE", "{lock:default}:k:", "{lock:default}:fence", 600_000, 0, 600_000, 0);
      const next = guard.acquire("k", LONG);
      await lease.release();
      ok(await next);
    },
  },
];

export const inventory = [
  {
    name: "10,000 concurrent buyers of 100 items buy exactly 100",
    async run({ brink, store }) {
      const sale = brink.inventory(store, { name: "sale", perBuyer: 1 });
      await sale.stock("mug", 100);
      const bought = await Promise.all(
        times(10_000, async (at) => {
          const hold = await sale.reserve("mug", `u${at}`);
          return hold.ok && sale.confirm("mug", hold.id);
        }),
      );
      equal(bought.filter(Boolean).length, 100);
      equal(await sale.counts("mug"), { stock: 100, available: 0, held: 0, sold: 100 });
      await sale.remove("mug");
      equal((await sale.reserve("mug", "u1")).reason, "unknown-item");
    },
  },
  {
    name: "holds lapse or are cancelled back into stock, and a buyer's limit counts purchases",
    async run({ brink, store }) {
      const [sale, brief] = ["10m", 30].map((hold) =>
        brink.inventory(store, { name: "s", hold, perBuyer: 2 }),
      );
      await sale.stock("mug", 5);
      const lapsed = await brief.reserve("mug", "u1", { quantity: 2 });
      await until(async () => (await sale.available("mug")) === 5);
      equal(await sale.confirm("mug", lapsed.id), false);
      const [kept, dropped, refused] = await Promise.all(times(3, () => sale.reserve("mug", "u1")));
      equal(refused, { ok: false, reason: "buyer-limit" });
      equal([await sale.confirm("mug", kept.id), await sale.confirm("mug", kept.id)], [true, true]);
      equal(await sale.cancel("mug", dropped.id), true);
      equal((await sale.reserve("mug", "u1", { quantity: 2 })).reason, "buyer-limit");
      equal(await sale.available("mug"), 4);
    },
  },
];
