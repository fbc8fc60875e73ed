import assert from "node:assert/strict";
import { test } from "node:test";
import { inventory } from "brinkdb";
import { newPath, withStore } from "../stores/file/support.js";
import { times } from "../stores/suite/assert.js";
import { frozen, START } from "../support/clock.js";
import { seeded } from "../support/random.js";

const HOLD = 600_000;

async function setUp(stock, options, storeOptions) {
  const { db, clock } = frozen(storeOptions);
  const sale = inventory(db, { name: "sale", ...options });
  await sale.stock("mug", stock);
  return { db, clock, sale };
}

test("a hold lapses back into stock at its millisecond, with no call in between", async () => {
  const { sale, clock } = await setUp(5);
  const hold = await sale.reserve("mug", "u1", { quantity: 3 });
  assert.deepEqual(hold, { ok: true, id: hold.id, expiresAt: START + HOLD });
  assert.deepEqual(await sale.reserve("mug", "u2", { quantity: 3 }), { ok: false, reason: "sold-out" });
  assert.deepEqual(await sale.reserve("cup", "u2"), { ok: false, reason: "unknown-item" });
  clock.now += HOLD - 1;
  assert.equal(await sale.available("mug"), 2);
  clock.now += 1;
  assert.equal(await sale.available("mug"), 5);
  assert.deepEqual([await sale.confirm("mug", hold.id), await sale.cancel("mug", hold.id)], [false, false]);
});

test("confirm is idempotent and final, and the limit counts holds and purchases", async () => {
  const { sale, clock } = await setUp(10, { perBuyer: 2 });
  const [bought, held] = [await sale.reserve("mug", "u1"), await sale.reserve("mug", "u1")];
  assert.equal(await sale.confirm("mug", bought.id), true);
  assert.deepEqual(await sale.reserve("mug", "u1"), { ok: false, reason: "buyer-limit" });
  assert.deepEqual([await sale.cancel("mug", held.id), await sale.cancel("mug", held.id)], [true, false]);
  clock.now += 100 * HOLD;
  assert.deepEqual(
    [await sale.confirm("mug", bought.id), await sale.cancel("mug", bought.id)],
    [true, false],
  );
  assert.equal((await sale.reserve("mug", "u1", { quantity: 2 })).reason, "buyer-limit");
  assert.deepEqual(await sale.counts("mug"), { stock: 10, available: 9, held: 0, sold: 1 });
});

test("setting the stock again adds nothing, and lowering it breaks no hold", async () => {
  const { sale } = await setUp(5);
  await sale.confirm("mug", (await sale.reserve("mug", "u1")).id);
  const hold = await sale.reserve("mug", "u2");
  assert.deepEqual(await sale.stock("mug", 5), { stock: 5, available: 3, held: 1, sold: 1 });
  assert.equal((await sale.restock("mug", 2)).available, 5);
  assert.equal((await sale.stock("mug", 0)).available, 0);
  assert.equal(await sale.confirm("mug", hold.id), true);
});

for (const [seed, perBuyer] of [
  [1, 9],
  [2, undefined],
  [3, 40],
]) {
  test(`random steps agree with a list of holds (seed ${seed})`, async () => {
    const [random, { db, clock }] = [seeded(seed), await setUp(0)];
    // Each is near the width of a slot on some level.
    const spans = [1, 200, 300, 70_000, 17_000_000, 366 * 86_400_000];
    const sales = spans.map((hold) => inventory(db, { name: "sale", hold, perBuyer }));
    const holds = [];
    const isHeld = (hold) => hold.state === "held" && hold.until > clock.now;
    const sum = (test) => holds.filter(test).reduce((all, { quantity }) => all + quantity, 0);
    let stock = 0;
    for (let step = 0; step < 4000; step++) {
      const [kind, action, hold] = [random(spans.length), random(20), holds.at(-1 - random(20))];
      const [sale, held, sold] = [sales[kind], sum(isHeld), sum(({ state }) => state === "sold")];
      const available = stock - held - sold;
      assert.deepEqual(await sale.counts("mug"), { stock, available, held, sold }, `step ${step}`);
      if (action < 9) {
        const [buyer, quantity] = [`u${random((step / 40 + 3) >> 0)}`, 1 + random(4)];
        const taken = sum((each) => each.buyer === buyer && (isHeld(each) || each.state === "sold"));
        const reason =
          quantity > available ? "sold-out" : taken + quantity > perBuyer ? "buyer-limit" : undefined;
        const result = await sale.reserve("mug", buyer, { quantity });
        assert.equal(result.reason, reason);
        if (result.ok)
          holds.push({ id: result.id, buyer, quantity, until: clock.now + spans[kind], state: "held" });
      } else if (action < 11 && hold) {
        if (isHeld(hold)) hold.state = "sold";
        assert.equal(await sale.confirm("mug", hold.id), hold.state === "sold");
      } else if (action < 14 && hold) {
        assert.equal(await sale.cancel("mug", hold.id), isHeld(hold));
        if (isHeld(hold)) hold.state = "cancelled";
      } else if (action === 14) {
        stock = (await sale.restock("mug", random(16))).stock;
      } else clock.now += random(spans[random(1 + random(5))] + 1);
    }
    assert.ok(holds.length > 500);
  });
}

test("100,000 holds keep every value small, lapse at once, and leave only the item", async () => {
  const { sale, clock, db } = await setUp(100_000, { perBuyer: 1 });
  for (let at = 0; at < 100_000; at++) {
    clock.now += at % 3;
    assert.ok((await sale.reserve("mug", `u${at}`)).ok);
  }
  assert.equal(await sale.available("mug"), 0);
  assert.ok(db.keys("*}[a-d]*").every((key) => db.strlen(key) < 4096));
  clock.now += HOLD;
  assert.equal(await sale.available("mug"), 100_000);
  assert.deepEqual(db.keys("*"), ["inventory:sale:{mug}"]);
});

test("a refusal writes nothing", async () => {
  const { sale, db } = await setUp(2, { perBuyer: 1 });
  const { id } = await sale.reserve("mug", "u1");
  await sale.confirm("mug", id);
  const keys = db.keys("*");
  db.watch(...keys);
  await sale.reserve("mug", "u1");
  await sale.reserve("mug", "u2", { quantity: 2 });
  await sale.reserve("cup", "u2");
  await Promise.all([sale.confirm("mug", id), sale.cancel("mug", id), sale.stock("mug", 2)]);
  assert.deepEqual([db.multi().exec(), db.keys("*")], [[], keys]);
});

test("a guessed, mangled or foreign id names no hold", async () => {
  const { sale } = await setUp(1);
  await sale.stock("cup", 1);
  const [{ id }, other] = [await sale.reserve("mug", "u1"), await sale.reserve("cup", "u1")];
  for (const bad of ["", "1", "1-1", "0-0", "9".repeat(99), other.id]) {
    assert.deepEqual([await sale.confirm("mug", bad), await sale.cancel("mug", bad)], [false, false]);
  }
  assert.equal(await sale.confirm("mug", ` ${id}\n`), true);
});

test("names, items and buyers stay apart, whatever they hold", async () => {
  const { db } = frozen();
  const parts = ["a", "a}", "a}u", "a}h1", "a%7d", "{a}", "\ud800", "\ud801", ":"];
  for (const name of parts) {
    const sale = inventory(db, { name, perBuyer: 1 });
    for (const item of parts) {
      await sale.restock(item, parts.length);
      for (const buyer of parts) assert.ok((await sale.reserve(item, buyer)).ok);
      assert.equal(await sale.available(item), 0);
    }
  }
});

test("remove forgets a sale, and its ids mean nothing in the next", async () => {
  const { sale, db, clock } = await setUp(1000, { perBuyer: 1 });
  const holds = await Promise.all(times(700, (at) => sale.reserve("mug", `u${at}`)));
  for (const { id } of holds.slice(100)) await sale.confirm("mug", id);
  await sale.remove("mug");
  assert.deepEqual(await sale.stock("mug", 1), { stock: 1, available: 1, held: 0, sold: 0 });
  assert.ok((await sale.reserve("mug", "u500")).ok);
  assert.equal(await sale.confirm("mug", holds[0].id), false);
  await sale.remove("mug");
  clock.now += HOLD;
  assert.deepEqual(db.keys("*"), []);
});

test("a full store refuses holds whole, and still confirms and cancels", async () => {
  const { sale, db } = await setUp(1e6, { perBuyer: 1 }, { maxMemory: "64kb" });
  const holds = [];
  await assert.rejects(async () => {
    for (;;) holds.push(await sale.reserve("mug", `u${holds.length}`));
  }, /OOM/);
  assert.throws(() => {
    for (;;) db.append("inventory", "x");
  }, /OOM/);
  for (const [at, { id }] of holds.entries()) assert.ok(await sale[at < 9 ? "confirm" : "cancel"]("mug", id));
  assert.deepEqual(await sale.counts("mug"), { stock: 1e6, available: 1e6 - 9, held: 0, sold: 9 });
});

test("no more is sold than the stock, even if the count of holds is lost", async () => {
  const { sale, db } = await setUp(1);
  const first = await sale.reserve("mug", "u1");
  db.del(...db.keys("*}[a-d]*"));
  const second = await sale.reserve("mug", "u2");
  assert.deepEqual(
    [await sale.confirm("mug", second.id), await sale.confirm("mug", first.id)],
    [true, false],
  );
});

test("a sale survives a restart, and a clock set back revives no hold that was given to another", async () => {
  const dir = newPath();
  const at = (time, action) =>
    withStore(dir, (store) => action(inventory(store, { name: "sale", perBuyer: 1 })), { clock: () => time });
  const lapsed = await at(START, (sale) => sale.stock("mug", 1).then(() => sale.reserve("mug", "u1")));
  const live = await at(START + HOLD, (sale) => sale.reserve("mug", "u2"));
  await at(START, async (sale) => {
    assert.deepEqual(
      [await sale.confirm("mug", lapsed.id), await sale.confirm("mug", live.id)],
      [false, true],
    );
    assert.deepEqual(await sale.counts("mug"), { stock: 1, available: 0, held: 0, sold: 1 });
  });
});

test("a foreign value under a sale's key is an error, and nothing changes", async () => {
  for (const suffix of ["", "a0", "uu1"]) {
    const { sale, db } = await setUp(1, { perBuyer: 1 });
    db.set(`inventory:sale:{mug}${suffix}`, "junk");
    const keys = db.keys("*");
    await assert.rejects(sale.reserve("mug", "u1"), { code: "WRONGTYPE" });
    assert.deepEqual(db.keys("*"), keys);
  }
});

test("limits hold, and bad options and arguments are named", async () => {
  const { sale, db, clock } = await setUp(1e9, { perBuyer: 1e9 });
  for (let at = 0; at < 1000; at++, clock.now++) assert.ok((await sale.reserve("mug", "u1")).ok);
  assert.equal((await sale.reserve("mug", "u1")).reason, "buyer-limit");
  await assert.rejects(sale.restock("mug", 1), { code: "TOOLARGE" });
  assert.throws(() => inventory(db, {}), /name/);
  assert.throws(() => inventory(db, { name: "s", hold: "367d" }), /hold/);
  assert.throws(() => inventory(db, { name: "s", perBuyer: 0 }), /perBuyer/);
  assert.throws(() => inventory(db, { name: "s", perbuyer: 1 }), /"perbuyer"/);
  await assert.rejects(sale.stock("mug", -1), /count/);
  await assert.rejects(sale.reserve("mug", "u1", { quantity: 1.5 }), /quantity/);
  await assert.rejects(sale.reserve("mug"), /buyer/);
  await assert.rejects(sale.available(7), /item/);
  await assert.rejects(sale.confirm("mug", undefined), /id/);
});
