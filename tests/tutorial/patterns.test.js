// The lessons on caches, locks, queues and leaderboards: the point of each picture, and what each challenge accepts.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { open } from "brinkdb";
import { launchChromium } from "../support/chromium.js";
import { readLessons, serveSite, settled, type, visit } from "./site.js";

const [lessons, browser, site] = await Promise.all([readLessons(), launchChromium(), serveSite()]);
after(() => Promise.all([browser.close(), site.stop()]));

/** Opens a lesson. `picture(title)` then works one of its figures by keyboard, and reads it. */
async function lesson(t, id) {
  const page = await visit(browser, `${site.url}/#/${id}`);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.errors, []);
  });
  const picture = (name) => {
    const figure = page.getByRole("figure", { name });
    return {
      figure,
      async press(name) {
        const named = { name, exact: true };
        await figure.getByRole("button", named).or(figure.getByRole("radio", named)).press("Space");
        await settled(page);
      },
      async slide(value) {
        await figure.getByRole("slider").fill(String(value));
        await settled(page);
      },
      async stat(label) {
        const text = await figure.locator(".stat", { hasText: label }).locator("dd").innerText();
        return Number.parseFloat(text.replace(/[$,]/g, ""));
      },
      shows: (text) => figure.getByText(text).first().waitFor(),
      rows: (name) => figure.getByRole("list", { name, exact: true }).getByRole("listitem").allTextContents(),
    };
  };
  return { page, picture };
}

test("the pictures of caches", async (t) => {
  const { picture } = await lesson(t, "caches");

  await t.test("only write-back answers a write before it is saved", async () => {
    const { figure, slide } = picture("How long the caller waits");
    await slide(100);
    const cells = (name) => figure.getByRole("row", { name }).getByRole("cell").allTextContents();
    const [miss, hit, saved] = ["101 ms miss", "1 ms hit", "101 ms saved"];
    for (const name of ["Cache-aside", "Read-through", "Write-around"])
      assert.deepEqual(await cells(name), [miss, hit, saved, miss]);
    assert.deepEqual(await cells("Write-through"), [miss, hit, saved, hit]);
    assert.deepEqual(await cells("Write-back"), [miss, hit, "1 ms unsaved", hit]);
  });

  await t.test("a small cache hits far more often under 80/20 traffic", async () => {
    const { stat, slide } = picture("Hit ratio");
    const fits = await stat("Pages that fit");
    assert.ok(fits < 35);
    assert.ok((await stat("Hits, 80/20")) > 2 * fits);
    assert.ok(Math.abs((await stat("Hits, even")) - fits) < 5);
    await slide(2000);
    assert.ok((await stat("Hits, even")) > 95);
  });

  await t.test("a read is stale until the copy expires or is invalidated", async () => {
    const { press, shows } = picture("The price of a lamp");
    await press("Read the price");
    for (const [cure, price] of [
      ["Wait a minute", 45],
      ["Invalidate", 50],
    ]) {
      await press("Raise the price");
      await press("Read the price");
      await shows(`A stale read: the shopper sees $${price - 5}`);
      await press(cure);
      await press("Read the price");
      await shows(`A miss: the shopper sees $${price}`);
    }
  });

  await t.test("a late load beats DEL, but not invalidate", async () => {
    const { press, rows } = picture("A load that lands too late");
    assert.match((await rows("Reader 2")).at(-1), /sees \$40/);
    await press("getOrLoad and invalidate");
    assert.match((await rows("Reader 2")).at(-1), /sees \$45/);
  });

  await t.test("a stampede is a query for each reader, or one with getOrLoad", async () => {
    const { press, stat } = picture("A stampede");
    assert.equal(await stat("Database queries"), 100);
    await press("getOrLoad");
    assert.deepEqual([await stat("Database queries"), await stat("Longest wait")], [1, 200]);
    await press("With staleFor");
    assert.deepEqual([await stat("Database queries"), await stat("Longest wait")], [1, 0]);
  });

  await t.test("a crash loses what write-back has not saved", async () => {
    const { press, slide, stat } = picture("Ten likes a second");
    const cost = async () => [await stat("Database writes"), await stat("Likes lost")];
    assert.deepEqual(await cost(), [3, 39]);
    await slide(1000);
    assert.deepEqual(await cost(), [18, 9]);
    await press("Write-through");
    assert.deepEqual(await cost(), [190, 0]);
  });
});

test("the pictures of locks", async (t) => {
  const { picture } = await lesson(t, "locks");

  await t.test("a check and then a write oversells, and the other ways do not", async () => {
    assert.ok((await picture("Ten mugs").stat("Mugs sold")) > 10);
    const { press, stat } = picture("The same rush");
    const withLock = await stat("Commands");
    assert.equal(await stat("Mugs sold"), 10);
    for (const way of ["DECR alone", "inventory()"]) {
      await press(way);
      assert.deepEqual([await stat("Mugs sold"), await stat("Commands")], [10, 100]);
    }
    assert.ok(withLock > 400);
  });

  await t.test("only a TTL frees a dead owner's lock", async () => {
    const { press, rows } = picture("The owner crashes");
    assert.deepEqual(await rows("B"), ["waits, from 2 s to 30 s"]);
    await press("SET NX EX 10");
    assert.match((await rows("B"))[1], /^works, from 10(\.3)? s/);
  });

  await t.test("DEL removes another's lock, and DELEX does not", async () => {
    const { press, shows, rows } = picture("The owner outlasts");
    await shows("A deleted B's lock");
    assert.match((await rows("C"))[1], /^works, from 14/);
    await press("DELEX IFEQ");
    assert.match((await rows("C"))[1], /^works, from 19/);
  });

  await t.test("a fencing token stops the stalled owner's write", async () => {
    const { press, rows } = picture("The owner stalls");
    assert.match((await rows("The file")).at(-1), /^A's/);
    await press("Fencing tokens");
    assert.match((await rows("The file")).at(-1), /^B's/);
    assert.match((await rows("A")).at(-1), /^refused/);
  });

  await t.test("an unpaid hold goes back on sale as the clock moves", async () => {
    const { press, shows } = picture("Holds that lapse");
    for (const label of ["Reserve a mug", "Reserve a mug", "Pay for the oldest hold"]) await press(label);
    await Promise.all(["1 sold", "1 held", "8 available"].map(shows));
    await press("Wait 10 minutes");
    await shows("9 available");
    await press("Pay for the oldest hold");
    await shows("Buyer 2 is too late");
  });
});

test("a list and a channel lose work when a consumer dies; a stream and queue() may repeat it", async (t) => {
  const { picture } = await lesson(t, "queues");
  const [list, channel] = [picture("over a list"), picture("over a channel")];
  await list.shows("Job 3 is lost");
  await list.press("Stays up");
  await list.shows("Every job was done once");
  await channel.shows("A never handled 3, 4, 5, 6 and 7");
  assert.equal((await channel.rows("Worker B")).length, 8);
  for (const { shows, press } of [picture("over a stream"), picture("over queue()")]) {
    await shows("Every job was done once. Worker B took over job 3");
    await press("Dies before the ack");
    await shows("job 3 was done twice");
  }
});

test("the pictures of leaderboards", async (t) => {
  const { page, picture } = await lesson(t, "leaderboards");

  await t.test("the board follows the prompt, and shows markup as text", async () => {
    const { press, shows, rows } = picture("The highest scores");
    await type(page, "ZADD scores 9000 <i>zed</i>");
    await press("Play a round");
    await shows("eli");
    const shown = await rows("The highest scores");
    assert.deepEqual([shown[0], shown.length], ["1 <i>zed</i> 9,000", 6]);
  });

  await t.test("a score finds its rank among 100,000", async () => {
    const { slide, stat, rows } = picture("Your place in a crowd");
    assert.equal(await stat("Players"), 100_000);
    assert.match((await rows("The players around you"))[2], / you 60,000$/);
    await slide(100_000);
    assert.equal(await stat("Your rank"), 1);
  });

  await t.test("at midnight today's board becomes yesterday's", async () => {
    const { figure, press, rows } = picture("A board for each day");
    const today = await rows("Today");
    assert.equal(today.length, 5);
    await press("Skip to midnight");
    await figure.getByRole("list", { name: "Yesterday" }).getByText("ada").waitFor();
    assert.deepEqual([await rows("Today"), await rows("Yesterday")], [[], today]);
  });
});

test("leaving a lesson while its pictures run stops them without an error", async (t) => {
  const { page } = await lesson(t, "queues");
  await page.evaluate(async () => {
    for (const id of ["caches", "locks", "leaderboards", "queues"]) {
      const title = document.querySelector("h1").textContent;
      location.assign(`#/${id}`);
      while ((document.querySelector("h1")?.textContent ?? title) === title)
        await new Promise((resolve) => setTimeout(resolve));
    }
  });
  await settled(page);
  assert.deepEqual(page.errors, []);
});

const PAGES = "page:/teapot page:/sale page:/gifts";
test("the pictures of many nodes", async (t) => {
  const { picture } = await lesson(t, "many-nodes");

  await t.test(
    "a node that comes or goes moves its share by slots or ring, and most keys by modulo",
    async () => {
      const { figure, press } = picture("Three ways to place keys");
      for (const [change, share] of [
        ["Add D", 25],
        ["Add F", 20],
        ["Remove A", 20],
      ]) {
        await press(change);
        const [modulo, slots, ring] = (await figure.locator("text:not(.unit)").allTextContents()).map(
          parseFloat,
        );
        assert.ok(
          modulo > 70 && Math.abs(slots - share) < 3 && Math.abs(ring - share) < 8,
          `${[modulo, slots, ring]}`,
        );
      }
    },
  );

  await t.test("more points even out the load, whatever the weights", async () => {
    const { figure, press, slide } = picture("Points on the ring");
    const load = async () => parseFloat(await figure.locator("text").first().textContent());
    assert.ok((await load()) > 1.3);
    await slide(8);
    assert.ok((await load()) < 1.15);
    await press("A is twice as big");
    assert.ok((await load()) < 1.15);
  });

  await t.test("only the plain ring serves old prices", async () => {
    const { press, shows } = picture("A node comes back");
    await shows(/served \d+ old prices/);
    await press("Brink's ring");
    await shows("lost their seals");
  });
});

const RELEASE = "DEL lock:emails lock:reports";
const ANSWERS = {
  caches: [
    [`SETEX price:teapot 60 24; UNLINK ${PAGES} tag:teapot`, true],
    [`SET price:teapot 24; DEL ${PAGES}`, /no TTL/],
    [`SET price:teapot 24 EX 6000; DEL ${PAGES}`, /more than 10 minutes/],
    ["SET price:teapot 24 EX 60; DEL tag:teapot", /old price/],
    ["FLUSHALL; SET price:teapot 24 EX 60", /is gone/],
  ],
  locks: [
    [`${RELEASE}; SET lock:payouts w7 PX 30000 NX`, true],
    [`${RELEASE}; SETNX lock:payouts w7`, /no TTL/],
    [`${RELEASE}; SET lock:payouts w7 NX EX 3000`, /more than 5 minutes/],
    [`${RELEASE} lock:invoices; SET lock:payouts w7 NX EX 60`, /belonged to `w2`/],
    ["SET lock:payouts w7 NX EX 60", /still hold/],
  ],
  "many-nodes": [
    ["RENAME cart:ada {credit:ada}:cart; RENAME cart:bob {credit:bob}:cart", true],
    ["RENAME cart:ada cart:{ada}; RENAME credit:ada credit:{ada}", /Bob's cart is in slot/],
    ["DEL cart:ada", /exactly one name/],
  ],
  queues: [
    ["XCLAIM orders billing w2 0 2-0 3-0; XACK orders billing 1-0", true],
    ["XACK orders billing 1-0; XREADGROUP GROUP billing w2 STREAMS orders >", /not pending with/],
    ["XACK orders billing 1-0 2-0 3-0", /never charged/],
    ["XGROUP DELCONSUMER orders billing w1", /never charged/],
  ],
  leaderboards: [
    ["COPY laps:sat laps:weekend; ZADD laps:weekend LT 58 ada 61 bo 60 dee", true],
    ["ZUNIONSTORE laps:weekend 2 laps:sat laps:sun AGGREGATE MAX", /not that driver's fastest/],
    ["ZINTERSTORE laps:weekend 2 laps:sat laps:sun AGGREGATE MIN", /is missing/],
  ],
};

for (const { id, setup, challenge } of lessons.filter(({ id }) => id in ANSWERS)) {
  test(`${id}: the challenge takes another right answer, and says why a near miss is wrong`, () => {
    for (const [lines, verdict] of ANSWERS[id]) {
      const store = open();
      setup(store);
      for (const line of lines.split("; ")) store.call(...line.split(" "));
      if (verdict === true) assert.equal(challenge.check(store), true);
      else assert.match(challenge.check(store), verdict);
      store.close();
    }
  });
}
