// Scripts pass commands on, so that every type of reply goes into Lua and out again.
import { createHash } from "node:crypto";

const sha = (script) => createHash("sha1").update(script).digest("hex");
const SHEBANGS = ["", "", "", "#!lua\n", "#!lua flags=no-writes\n", "#!lua flags=allow-oom,no-cluster\n"];
const BODIES = [
  "return redis.call(unpack(ARGV))",
  "return redis.pcall(unpack(ARGV))",
  "redis.setresp(3) return redis.call(unpack(ARGV))",
  "local reply = redis.pcall(unpack(ARGV)) return {type(reply), reply == false, #KEYS}",
  "redis.setresp(3) local reply = redis.pcall(unpack(ARGV)) return {type(reply), reply == nil}",
  "local ok, reply = pcall(redis.call, unpack(ARGV))\nreturn {ok, reply}",
  "redis.call('select', 1) return redis.call('exists', 'nothing')",
];

/** Commands whose replies have one order and do not depend on the time. */
const CALLS = [
  (g) => ["set", g.key("string"), g.value(), g.maybe(g.pick(["NX", "GET"]))],
  (g) => [g.pick(["get", "incr", "strlen", "type", "del"]), g.key("string")],
  (g) => ["mget", g.keys("string")],
  (g) => ["rpush", g.key("list"), g.many(1, 3, () => g.value())],
  (g) => ["lrange", g.key("list"), 0, g.int(-2, 4)],
  (g) => ["lpop", g.key("list"), g.maybe(2)],
  (g) => ["blpop", g.key("list"), 0],
  (g) => ["hset", g.key("hash"), g.member(), g.value()],
  (g) => ["hmget", g.key("hash"), g.member(), g.member()],
  (g) => ["zadd", g.key("zset"), g.int(-40, 40) / 8, g.member()],
  (g) => ["zscore", g.key("zset"), g.member()],
  (g) => ["zrange", g.key("zset"), 0, -1, g.maybe("WITHSCORES")],
  (g) => [g.pick(["multi", "nothing", "subscribe", "eval", "get"])],
];

const script = (g) => g.pick(SHEBANGS) + g.pick(BODIES);
function inputs(g) {
  const keys = g.many(0, 2, () => g.key("string"));
  return [keys.length, keys, g.pick(CALLS)(g)];
}

/** A broken call must not reach a command that Brink leaves out, or whose reply depends on the server. */
const tame = (words) => words.includes("blpop") && words.splice(words.indexOf("blpop") + 2, Infinity, "0");

export const commands = {
  eval: { weight: 4, args: (g) => [script(g), inputs(g)], tame },
  eval_ro: { args: (g) => [script(g), inputs(g)], tame },
  evalsha: { weight: 2, args: (g) => [sha(script(g)), inputs(g)], tame, before: reload },
  evalsha_ro: { args: (g) => [sha(script(g)), inputs(g)], tame, before: reload },
};

/** Redis outlives each test, so what it has cached is set afresh. */
function reload(g) {
  return [["script", "flush"], ...g.many(0, 30, () => ["script", "load", script(g)])];
}
