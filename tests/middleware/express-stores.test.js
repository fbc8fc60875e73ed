// The real express-session and express-rate-limit, on a store in memory and on a durable one.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { open } from "brinkdb";
import { RateLimitStore, SessionStore } from "brinkdb/express";
import { openFile } from "brinkdb/node";
import express from "express";
import { rateLimit } from "express-rate-limit";
import session from "express-session";
import { inRoot, root } from "../../scripts/shell.js";
import { DENO_ENV } from "../stores/deno/run.js";
import { run, temporaryFolder } from "../support/process.js";
import { cookieOf, listen, pause } from "./apps.js";

const ask = (owner, method, ...args) => promisify(owner[method]).call(owner, ...args);

for (const [kind, openStore] of Object.entries({
  memory: open,
  files: (options) => openFile(temporaryFolder(), options),
})) {
  async function setUp(t) {
    const clock = { now: Date.now() };
    const db = await openStore({ clock: () => clock.now });
    t.after(() => db.close());
    return { db, clock };
  }

  describe(`SessionStore in ${kind}`, () => {
    async function start(t, options) {
      const [{ db, clock }, held] = [await setUp(t), pause()];
      const store = new SessionStore(db, { name: "a[*" });
      const app = express().use(
        session({ store, secret: "test", resave: true, saveUninitialized: false, ...options }),
      );
      app.use(async (request, response) => {
        for (const step of request.path.split("/").filter(Boolean)) {
          if (step === "pause") await held.here();
          else if (step === "set") Object.assign(request.session, request.query);
          else if (step === "unset") delete request.session.a;
          else await ask(request.session, step);
        }
        response.json({ ...request.session, cookie: undefined });
      });
      const request = await listen(
        t,
        app.use(({ code }, _, response, _next) => response.status(500).send(code)),
      );
      const send = (path, headers) => request(path, { headers });
      return {
        db,
        clock,
        store,
        held,
        send,
        data: async (cookie) => JSON.parse((await send("/", cookie)).text),
      };
    }

    test("fields are kept and removed, under ids of any form, and regenerate ends the old id", async (t) => {
      let ids = 0;
      const { send, data } = await start(t, { genid: () => `ü ${++ids}` });
      const first = cookieOf(await send("/set?a=1&b=2"));
      await send("/unset", first);
      assert.deepEqual(await data(first), { b: "2" });
      const second = cookieOf(await send("/regenerate/set/save/reload?user=ada", first));
      assert.deepEqual([await data(first), await data(second)], [{}, { user: "ada" }]);
    });

    for (const path of ["/pause", "/pause/set?b=2", "/save/pause/set/save?b=2", "/reload/pause/set?b=2"]) {
      test(`a destroyed session stays gone after ${path}`, async (t) => {
        const { db, held, send } = await start(t);
        const cookie = cookieOf(await send("/set?a=1"));
        const slow = send(path, cookie);
        await held.reached;
        await send("/destroy", cookie);
        held.resume();
        await slow;
        assert.equal(await db.dbsize(), 0);
      });
    }

    test("parallel requests lose no field, and bring back none", async (t) => {
      const { held, send, data } = await start(t);
      const cookie = cookieOf(await send("/set?a=1&b=1"));
      const slow = send("/pause/set?c=3", cookie);
      await held.reached;
      await send("/unset/set?b=2&d=4", cookie);
      held.resume();
      await slow;
      assert.deepEqual(await data(cookie), { b: "2", c: "3", d: "4" });
    });

    for (const [cookie, life] of [
      [{ maxAge: 3_600_000 }, 3_600_000],
      [{}, 86_400_000],
    ]) {
      test(`a session with the cookie ${JSON.stringify(cookie)} ends when it is not used`, async (t) => {
        const { clock, send, data } = await start(t, { cookie, resave: false });
        const sent = cookieOf(await send("/set?a=1"));
        for (const [share, expected] of [
          [0.9, { a: "1" }],
          [0.9, { a: "1" }],
          [1.1, {}],
        ]) {
          clock.now += Math.round(life * share);
          assert.deepEqual(await data(sent), expected);
        }
      });
    }

    test("all, length, load and clear see this store's sessions alone", async (t) => {
      const { db, store, send } = await start(t);
      await ask(new SessionStore(db, { name: "ab" }), "set", "other", { cookie: {} });
      await Promise.all([send("/set?a=1"), send("/set?a=2")]);
      const all = await ask(store, "all");
      assert.deepEqual(
        Object.values(all)
          .map(({ a }) => a)
          .sort(),
        ["1", "2"],
      );
      assert.ok((await ask(store, "load", Object.keys(all)[0])) instanceof session.Session);
      assert.equal(await ask(store, "length"), 2);
      await ask(store, "clear");
      assert.deepEqual([await ask(store, "length"), await db.dbsize()], [0, 1]);
    });

    test("a store that fails is an error for the app", async (t) => {
      const { db, send } = await start(t);
      const cookie = cookieOf(await send("/set?a=1"));
      await db.close();
      assert.equal((await send("/", cookie)).text, "CLOSED");
    });
  });

  describe(`RateLimitStore in ${kind}`, () => {
    test("parallel requests pass exactly to the limit, until the window ends", async (t) => {
      const { db, clock } = await setUp(t);
      const complaints = t.mock.method(console, "error").mock;
      const limits = ["a", "b"].map((name) =>
        rateLimit({ store: new RateLimitStore(db, { name }), limit: async () => 5, windowMs: 30_000 }),
      );
      const send = await listen(
        t,
        express().use(limits, (_, response) => response.end()),
      );
      const answers = await Promise.all(Array.from({ length: 20 }, () => send()));
      assert.equal(answers.filter(({ status }) => status === 200).length, 5);
      assert.equal((await limits[0].getKey("127.0.0.1")).totalHits, 20);
      clock.now += 30_001;
      assert.equal(await limits[0].getKey("127.0.0.1"), undefined);
      assert.deepEqual([(await send()).status, complaints.callCount()], [200, 0]);
    });

    test("a count never goes below zero or outlives its window, and can be reset", async (t) => {
      const { db } = await setUp(t);
      const store = new RateLimitStore(db, { name: "a" });
      await store.decrement("k");
      assert.equal(await db.dbsize(), 0);
      await store.increment("k");
      await Promise.all([store.decrement("k"), store.decrement("k")]);
      assert.equal((await store.increment("k")).totalHits, 1);
      await store.increment(7);
      await store.resetKey("k");
      assert.equal(await db.dbsize(), 1);
      await store.resetAll();
      assert.equal(await db.dbsize(), 0);
    });
  });
}

test("both stores work on Deno KV", async () => {
  const args = ["run", "--no-lock", "--no-prompt", "--unstable-kv", "--allow-env", "--allow-read"];
  const output = await run("deno", [...args, inRoot("tests/middleware/runtimes/deno-stores.js")], {
    cwd: root,
    env: DENO_ENV,
  });
  assert.deepEqual(JSON.parse(output), {
    merged: { cookie: {}, a: 1, b: 2 },
    destroyed: null,
    hits: [1, 2, 3],
  });
});

test("a bad option is refused at once, by name", () => {
  assert.throws(() => new RateLimitStore(open(), {}), /name must be/);
  assert.throws(() => new SessionStore(open(), { ttl: "soon" }), /ttl must be/);
  assert.throws(() => new SessionStore({ client: open() }), /takes a store first/);
});
