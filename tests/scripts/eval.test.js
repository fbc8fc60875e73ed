import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "brinkdb/lua";

test("a script calls commands with its keys and arguments", () => {
  const db = open();
  const script = "redis.call('SET', KEYS[1], ARGV[1]) return {redis.call('INCRBY', KEYS[1], 0xff), 'a' .. 1}";
  assert.deepEqual(db.eval(script, 1, "count", 2), [257, "a1"]);
  assert.equal(db.get("count"), "257");
});
