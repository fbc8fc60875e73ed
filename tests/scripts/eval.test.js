import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { open as openPlain } from "brinkdb";
import { open } from "brinkdb/lua";

const sha = (script) => createHash("sha1").update(script).digest("hex");

test("a script calls commands with its keys and arguments", () => {
  const db = open();
  const script = "redis.call('SET', KEYS[1], ARGV[1]) return {redis.call('INCRBY', KEYS[1], 0xff), 'a' .. 1}";
  assert.deepEqual(db.eval(script, 1, "count", 2), [257, "a1"]);
  assert.equal(db.get("count"), "257");
});

test("the build without Lua says where scripts are, and runs nothing", () => {
  const db = openPlain();
  db.set("kept", 1);
  const calls = [
    () => db.eval("flushall", 0),
    () => db.call("EVAL", "return 1", 0),
    () => db.script("LOAD", "return"),
  ];
  for (const call of [...calls, () => db.fcall("f", 0), () => db.function("LIST")])
    assert.throws(call, /brinkdb\/lua/);
  assert.equal(db.get("kept"), "1");
});

test("Upstash's flag is accepted, and is part of the script's name", () => {
  const script = "#!lua flags=allow-key-locking\nreturn 7";
  const db = open();
  assert.equal(db.script("LOAD", script), sha(script));
  assert.equal(db.evalsha(sha(script), 0), 7);
});

test("a script cannot load bytecode", () => {
  const script =
    "local ok, code = pcall(string.dump, function() end) return loadstring(ok and code or '\\27Lua') == nil";
  assert.equal(open().eval(script, 0), 1);
  assert.throws(() => open().eval("\x1bLuaQ\0", 0), /Error compiling/);
});

test("a blocked client is served after the script, and sees only its outcome", async () => {
  const db = open();
  const waiting = db.blpop("jobs", 0);
  const script =
    "redis.call('rpush', 'jobs', 'a', 'b') return {redis.call('lpop', 'jobs'), redis.call('llen', 'jobs')}";
  assert.deepEqual(db.eval(script, 0), ["a", 1]);
  assert.deepEqual(await waiting, ["jobs", "b"]);
});

function full() {
  const db = open({ maxMemory: "1mb" });
  assert.throws(() => {
    for (let key = 0; ; key++) db.set(`key:${key}`, "x".repeat(100));
  }, /OOM/);
  return db;
}

test("a full store refuses a script's first write, and lets it read and delete", () => {
  const [db, value] = [full(), "x".repeat(500)];
  const write = "return redis.call('set', 'new', ARGV[1])";
  assert.throws(() => db.eval(write, 0, value), /^BrinkError: OOM/);
  assert.throws(() => db.eval("#!lua\nreturn 1", 0, value), /OOM/);
  assert.equal(db.eval("return redis.call('strlen', 'key:1')", 0, value), 100);
  assert.equal(db.eval("#!lua flags=no-writes\nreturn 1", 0, value), 1);
  assert.equal(db.exists("new"), 0);
  assert.equal(db.eval(`redis.call('del', 'key:1') ${write}`, 0, value), "OK");
  assert.equal(db.eval(`#!lua flags=allow-oom\n${write}`, 0, value + value), "OK");
  assert.throws(() => db.set("other", value), /OOM/);
});

test("a script that has begun to write may overdraw by an eighth, and no more", () => {
  const db = full();
  db.del("key:1", "key:2", "key:3", "key:4", "key:5");
  const script = "for i = 1, ARGV[1] do redis.call('set', 'new:' .. i, string.rep('x', 1000)) end return 1";
  assert.equal(db.eval(script, 0, 100), 1);
  assert.throws(() => db.eval(`redis.call('del', 'key:9') ${script}`, 0, 1000), /OOM/);
  assert.ok(db.stats().usedBytes <= 2 ** 20 * 1.125 + 16_384);
});

test("the cache keeps the scripts that were loaded or used last", () => {
  const db = open();
  const loaded = db.script("LOAD", "return 'loaded'");
  for (let number = 0; number < 2100; number++) {
    assert.equal(db.eval(`return ${number}`, 0), number);
    if (number % 100 === 0) db.evalsha(sha("return 0"), 0);
  }
  assert.deepEqual(
    db.script("EXISTS", loaded, ...[0, 1, 2099].map((it) => sha(`return ${it}`))),
    [1, 1, 0, 1],
  );
  assert.throws(() => db.eval(`--${"x".repeat(2 ** 22)}`, 0), /TOOLARGE/);
});
