import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inRoot, root } from "../../scripts/shell.js";
import { examplesFor, toModule } from "../support/examples.js";
import { run } from "../support/process.js";
import { startRedis } from "../support/redis.js";
import { prepare } from "./cloudflare/workerd.js";
import { startRest } from "./redis/servers.js";
import { openStore } from "./redis/support.js";
import { times } from "./suite/assert.js";

const redis = await startRedis();
const rest = await startRest(redis.url);
after(() => Promise.all([rest.stop(), redis.stop()]));

test("the example of docs/redis.md does what it says, and then exits", async () => {
  const code = toModule(examplesFor("tests/stores/redis-runtimes.test.js"));
  await run("node", ["--input-type=module", "-e", code], {
    cwd: root,
    env: { ...process.env, REDIS_URL: redis.url },
  });
});

test("a limit is exact in two isolates of workerd, whose requests share a store", async (t) => {
  const start = await prepare(
    inRoot("tests/stores/redis/worker.js"),
    {},
    { workers: 2, allow: ["127.0.0.1/32"] },
  );
  const workerd = await start();
  t.after(() => workerd.kill());
  const allowed = await Promise.all(
    times(40, (at) => workerd.call("limit", [rest.url, "hot"], { worker: at % 2 })),
  );
  assert.equal(allowed.filter(Boolean).length, 25);
  assert.equal(await (await openStore(t, "ioredis", redis.url)).store.get("requests"), "40");
});
