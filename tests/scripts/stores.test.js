// Scripts and functions on each durable store.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open as openPlain } from "brinkdb";
import { engine, open } from "brinkdb/lua";
import { openFile } from "brinkdb/node";
import { inRoot } from "../../scripts/shell.js";
import { RUNTIMES, start } from "../cli/program.js";
import { newTab } from "../stores/browser/site.js";
import { prepare } from "../stores/cloudflare/workerd.js";
import { newPath } from "../stores/file/support.js";
import { launchChromium } from "../support/chromium.js";
import { run } from "../support/process.js";

const LIBRARY =
  "#!lua name=counters\nredis.register_function('bump', function(k) return redis.call('incr', k[1]) end)";

/** `reopen` closes the store if it is open, and resolves to a function that sends it a command. */
async function assertSurvives(reopen) {
  let call = await reopen();
  assert.equal(await call("function", "load", LIBRARY), "counters");
  await call("flushall");
  assert.equal(await call("eval", "redis.call('set', 'a', 1) return redis.call('incr', 'a')", 0), 2);
  call = await reopen();
  assert.equal(await call("fcall", "bump", 1, "a"), 3);
  await call("function", "delete", "counters");
  call = await reopen();
  assert.deepEqual([await call("function", "list"), await call("get", "a")], [[], "3"]);
}

test("files keep a script's writes and the functions", async (t) => {
  const path = newPath();
  let store;
  t.after(() => store.close());
  await assertSurvives(async () => {
    await store?.close();
    store = await openFile(path, { engine });
    return (...words) => store.call(...words);
  });
});

test("IndexedDB keeps a script's writes and the functions", async (t) => {
  const browser = await launchChromium();
  const tab = await newTab(t, await browser.newContext());
  t.after(() => browser.close());
  await assertSurvives(async () => {
    await tab.evaluate(async () => {
      const [{ openIndexedDb }, { engine }] = [
        await import("brinkdb/browser"),
        await import("/dist/lua-browser.js"),
      ];
      await globalThis.scripted?.close();
      globalThis.scripted = await openIndexedDb("scripts", { engine });
    });
    return (...words) => tab.evaluate((words) => scripted.call(...words), words);
  });
});

test("a Durable Object keeps a script's writes and the functions", async (t) => {
  const launch = await prepare(inRoot("tests/scripts/worker.js"), { BRINK: "Scripted" });
  let workerd;
  t.after(() => workerd.kill());
  await assertSurvives(async () => {
    await workerd?.kill();
    workerd = await launch();
    return (...words) => workerd.call("call", words);
  });
});

test("the build without Lua keeps functions through its log and snapshots", async () => {
  const path = newPath();
  const first = await openFile(path, { engine });
  await first.function("LOAD", LIBRARY);
  await first.close();
  const plain = await openFile(path);
  assert.deepEqual([await plain.dbsize(), await plain.incr("a")], [0, 1]);
  const between = openPlain();
  await between.restore(await plain.snapshot());
  await plain.close();
  const db = open();
  assert.deepEqual(db.function("LIST"), []);
  await db.restore(await between.snapshot());
  assert.equal(db.fcall("bump", 1, "a"), 2);
});

test("a script that writes more than a commit holds is stopped, and what it wrote is kept", async () => {
  const path = newPath();
  const store = await openFile(path, { engine, maxMemory: "8mb" });
  const script =
    "local s = string.rep('x', 1e6) while true do redis.call('incr', 'n') redis.call('set', 'k', s) end";
  await assert.rejects(store.eval(script, 0), /one commit/);
  const count = await store.get("n");
  await store.close();
  const again = await openFile(path);
  assert.deepEqual([await again.get("n"), await again.strlen("k")], [count, 1e6]);
  await again.close();
});

test("Deno KV refuses scripts", async () => {
  const program = `
    import { fromKv } from "./dist/deno.js";
    const store = fromKv(await Deno.openKv(":memory:"));
    for (const words of [["eval", "return 1", 1, "k"], ["fcall_ro", "f", 0], ["script", "load", "return"]])
      console.log(await store.call(...words).catch((error) => error.code));`;
  const output = await run("deno", ["eval", "--no-lock", "--unstable-kv", program], { cwd: inRoot() });
  assert.deepEqual(output.trim().split("\n"), Array(3).fill("UNSUPPORTED"));
});

test("the program runs scripts", async () => {
  const { child, done } = start(RUNTIMES.node);
  child.stdin.end('EVAL "return 6 * 7" 0\n');
  assert.equal((await done).stdout, "42\n");
});
