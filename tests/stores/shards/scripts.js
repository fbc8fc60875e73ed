// Scripts, functions and Upstash's protocol on shards. Each gets the name of a store of its own.
import { env } from "cloudflare:workers";
import { connect, reshard } from "brinkdb/cloudflare";
import { requester, restHandler } from "brinkdb/upstash";
import { equal, fails, ok, times } from "../suite/assert.js";

const open = (name, shards = 4) => connect(env.SCRIPTED, { name, shards });
const BUMP = "return redis.call('INCR', KEYS[1])";
const LIBRARY =
  "#!lua name=lib\nredis.register_function('bump', function(keys) return redis.call('INCR', keys[1]) end)";
const keys = times(12, (at) => `k${at}`);
const each = (value) => keys.map(() => value);

export const scripts = {
  async "a script runs on the shard of its keys, and is loaded on all"(name) {
    const store = open(name);
    const sha = await store.script("LOAD", BUMP);
    equal(await Promise.all(keys.map((key) => store.evalsha(sha, 1, key))), each(1));
    equal(await store.multi().eval(BUMP, 1, "k1").decr("k1").exec(), [
      [null, 2],
      [null, 1],
    ]);
    equal(await store.mget(keys), each("1"));
    const onOne = await store.eval("return redis.sha1hex(ARGV[1])", 0, "return redis.sha1hex(ARGV[1])");
    equal(await store.script("EXISTS", sha, onOne), [1, 0]);
    await store.script("FLUSH");
    for (const key of keys) await fails(() => store.evalsha(sha, 1, key), "NOSCRIPT");
    for (const count of [-1, 2, "many"]) await fails(() => store.eval(BUMP, count, "k1"), "ERR");
  },

  async "a script cannot leave the slot of its keys"(name) {
    const store = open(name);
    const set = "return redis.call('SET', ARGV[1], 1)";
    await fails(() => store.eval(BUMP, 2, "a", "b"), "CROSSSLOT");
    await fails(() => store.eval(set, 1, "a", "b"), "CROSSSLOT");
    await fails(() => store.eval(set, 0, "b"), "CROSSSLOT");
    await fails(() => store.eval("return redis.call('KEYS', '*')", 1, "a"), "CROSSSLOT");
    await fails(() => store.eval("return redis.call('PUBLISH', 'b', 1)", 1, "a"), "CROSSSLOT");
    equal([await store.eval(set, 1, "a", "{a}b"), await store.keys("*")], ["OK", ["{a}b"]]);
  },

  async "shards without Lua name the import that scripts need"(name) {
    const store = connect(env.BRINK, { name, shards: 2 });
    for (const call of [store.eval(BUMP, 1, "a"), store.script("LOAD", BUMP)].map((it) => it.catch(String)))
      ok((await call).includes("brinkdb/lua"));
  },

  async "functions go along with a reshard, and a deleted one does not come back"(name) {
    await open(name, 1).function("LOAD", LIBRARY);
    for (const [round, shards] of [3, 2, 1, 3].entries()) {
      await reshard(env.SCRIPTED, { name, shards });
      equal(await Promise.all(keys.map((key) => open(name, shards).fcall("bump", 1, key))), each(round + 1));
    }
    await open(name, 3).function("DELETE", "lib");
    await reshard(env.SCRIPTED, { name, shards: 2 });
    equal(await open(name, 2).function("LIST"), []);
    equal(await open(name, 2).function("LOAD", LIBRARY), "lib");
    equal(await Promise.all(keys.map((key) => open(name, 2).fcall("bump", 1, key))), each(5));
  },

  async "Upstash's protocol reaches every shard, and a refused command fails alone"(name) {
    const handler = restHandler(open(name), { token: "secret" });
    const post = async (path, body) => {
      const init = {
        method: "POST",
        headers: { Authorization: "Bearer secret" },
        body: JSON.stringify(body),
      };
      const response = await handler(new Request(`https://example.com/${path}`, init));
      return [response.status, await response.json()];
    };
    const bumps = keys.map((key) => ["EVAL", BUMP, 1, key]);
    const [status, [refused, ...rest]] = await post("pipeline", [["MSET", "a", 1, "b", 2], ...bumps]);
    equal([status, refused.error.split(" ")[0], rest], [200, "CROSSSLOT", each({ result: 1 })]);
    const [across, { error }] = await post("multi-exec", bumps);
    equal([across, error.includes("CROSSSLOT")], [400, true]);
    equal(await requester(open(name)).request({ body: ["MGET", ...keys] }), { result: each("1") });
  },
};
