// What a user's bundler keeps of the package.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "esbuild";
import { install, pack } from "./consumer.js";

const cwd = await install(await pack());
const engine = readFileSync(join(cwd, "node_modules/brinkdb/dist/engine.wasm"));

/** Each export, and a class that only it needs. */
const PATTERNS = {
  analytics: "Analytics",
  cache: "Cache",
  inventory: "Inventory",
  leaderboard: "Leaderboard",
  locks: "Locks",
  queue: "Queue",
  rateLimiter: "RateLimiter",
  ring: "Spread",
  sessions: "Sessions",
};
const STORES = {
  browser: ["openIndexedDb", "Tab"],
  cloudflare: ["BrinkObject", "BrinkObject"],
  deno: ["fromKv", "KvDriver"],
  node: ["openFile", "FileStorage"],
  redis: ["fromRedis", "RedisBackend"],
};
const CLASSES = [...Object.values(PATTERNS), ...Object.values(STORES).map(([, name]) => name)];
const RUNTIMES = { Node: "node", browsers: "browser", Workers: "workerd" };

async function bundle(contents, condition = "node") {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: cwd },
    bundle: true,
    write: false,
    format: "esm",
    platform: "neutral",
    conditions: [condition],
    external: ["node:*", "cloudflare:*", "*.wasm"],
  });
  return outputFiles[0].text;
}

const kept = (code) => CLASSES.filter((name) => new RegExp(`\\b${name}\\d* = class\\b`).test(code));

for (const [runtime, condition] of Object.entries(RUNTIMES)) {
  test(`a bundle for ${runtime} holds only the patterns that it imports`, async () => {
    assert.deepEqual(kept(await bundle('export { open } from "brinkdb"', condition)), []);
    for (const [name, own] of Object.entries(PATTERNS)) {
      assert.deepEqual(kept(await bundle(`export { open, ${name} } from "brinkdb"`, condition)), [own]);
    }
  });

  test(`the default import for ${runtime} holds one engine, and no Lua`, async () => {
    const code = await bundle('export * from "brinkdb"', condition);
    const engines = code.match(/[\w+/=]{10000,}|[\w.]+\.wasm(?=")/g);
    assert.equal(engines.length, 1);
    assert.ok(engines[0] === (condition === "workerd" ? "engine.wasm" : engine.toString("base64")));
    assert.ok(!code.includes("redis.call"));
  });
}

test("the default engine holds no Lua interpreter", () => {
  for (const word of ["attempt to index", "arithmetic on", "setmetatable", "cjson"])
    assert.ok(!engine.includes(word), word);
});

test("a store brings no other store, and no pattern", async () => {
  for (const [entry, [name, own]] of Object.entries(STORES)) {
    assert.deepEqual(kept(await bundle(`export { ${name} } from "brinkdb/${entry}"`)), [own]);
  }
});

test("a server does not bring the file store from the entry that they share", async () => {
  assert.deepEqual(kept(await bundle('export { serve } from "brinkdb/node"')), []);
});
