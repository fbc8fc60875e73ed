// @upstash/redis and @upstash/ratelimit, unchanged.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Redis } from "@upstash/redis";
import { engine, open } from "brinkdb/lua";
import { openFile } from "brinkdb/node";
import { requester } from "brinkdb/upstash";
import { inRoot } from "../../scripts/shell.js";
import { prepare } from "../stores/cloudflare/workerd.js";
import { DENO_ENV } from "../stores/deno/run.js";
import { examplesFor } from "../support/examples.js";
import { run, temporaryFolder, writeFiles } from "../support/process.js";
import { overHttp, token } from "./support.js";
import * as tour from "./upstash/tour.js";

const STORES = { memory: open, "a folder": () => openFile(temporaryFolder(), { engine }) };
const WAYS = { "in process": (_, db) => requester(db), "over HTTP": overHttp };

for (const [place, openStore] of Object.entries(STORES)) {
  for (const [way, reach] of Object.entries(WAYS)) {
    describe(`on ${place}, ${way}`, () => {
      for (const [name, visit] of Object.entries(tour)) {
        test(`${name} work`, async (t) => {
          const db = await openStore();
          t.after(() => db.close());
          await visit(new Redis(await reach(t, db)));
        });
      }
    });
  }
}

test("in process, a lost subscription is an error event", async () => {
  const db = open();
  const subscriber = new Redis(requester(db)).subscribe("news");
  await new Promise((resolve) => subscriber.on("subscribe", resolve));
  db.client("KILL", "TYPE", "pubsub");
  assert.match((await new Promise((resolve) => subscriber.on("error", resolve))).message, /dropped/);
});

test("commands work on Deno KV", () => {
  const flags = ["--no-prompt", "--no-lock", "--unstable-kv", "--allow-env", "--allow-net=127.0.0.1"];
  return run("deno", ["run", ...flags, inRoot("tests/libraries/upstash/deno.js")], { env: DENO_ENV });
});

test("the documented Worker serves a Durable Object, whose data outlasts it", {
  timeout: 120_000,
}, async (t) => {
  const folder = temporaryFolder();
  writeFiles(folder, { "worker.js": examplesFor("tests/libraries/upstash.test.js")[0].code });
  const start = await prepare(
    join(folder, "worker.js"),
    { BRINK: "Store" },
    { workers: 2, texts: { TOKEN: token } },
  );
  const first = await start();
  t.after(first.kill);
  for (const [name, visit] of Object.entries(tour))
    await t.test(`${name} work`, () => visit(new Redis({ url: first.urls[1], token })));
  await assert.rejects(new Redis({ url: first.urls[0], token: "wrong" }).ping(), /WRONGPASS/);
  await first.kill();

  const second = await start();
  t.after(second.kill);
  const redis = new Redis({ url: second.urls[0], token });
  assert.deepEqual(await redis.mget("n", "total"), [3, 5]);
});

test("a Worker's own memory passes messages from one request to another", { timeout: 120_000 }, async (t) => {
  const start = await prepare(inRoot("tests/libraries/upstash/worker.js"), {}, { texts: { TOKEN: token } });
  const { urls, kill } = await start();
  t.after(kill);
  await tour.messages(new Redis({ url: urls[0], token }));
});
