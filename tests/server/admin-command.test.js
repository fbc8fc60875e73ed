import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startRedis } from "../support/redis.js";
import { assertSameReplies, clientOf, served } from "./admin-support.js";

const [redis, cluster] = await Promise.all([startRedis(), startRedis(["--cluster-enabled", "yes"])]);
after(() => Promise.all([redis.stop(), cluster.stop()]));

test("COMMAND gives each command Redis's arity and key positions", async (t) => {
  const { db } = await served(t);
  const all = db.call("command");
  assert.equal(all.length, db.call("command", "count"));
  const ours = all.flatMap((entry) => [entry, ...entry[9]]);
  assert.deepEqual(ours.map(([name]) => name).sort(), db.call("command", "list").sort());
  const [theirs] = await (await clientOf(t, redis)).send([
    ["command", "info", ...ours.map(([name]) => name)],
  ]);
  const shape = ([name, arity, , ...keys]) => [name, arity, ...keys.slice(0, 3)].join();
  // In Redis a shard channel counts as a key.
  const differs = (entry, at) =>
    Array.isArray(theirs[at]) &&
    !/^s(un)?subscribe|^spublish/.test(entry[0]) &&
    shape(entry) !== shape(theirs[at]);
  assert.deepEqual(ours.filter(differs).map(shape), []);
});

test("COMMAND GETKEYS finds the keys that Redis finds", async (t) => {
  const { server } = await served(t);
  const commands = `foo, ping, get, get a b, get a, mset a 1 b 2, blpop a b 0, zunion 3 a b, zunion x a, lmove a b left left,
    zunionstore d 2 a b weights 1 2, blmpop 0 2 a b left, msetex 2 a 1 b 2 ex 5, object encoding a, bitop and d a b,
    xread count 1 streams a b 0 0, xreadgroup group streams streams streams a >, xinfo stream a, watch a b,
    sort a by store get store store d, sort a, georadius a 1 2 3 km store d, georadiusbymember a store 3 km`;
  const script = commands.split(/,\s+/).map((command) => `command getkeys ${command}`);
  script.push("command getkeysandflags get a", "command list x", "command list filterby pattern PFA*");
  await assertSameReplies(
    t,
    [server, redis],
    `${script.join(", ")}, command info nothing, command docs nothing`,
  );
});

test("CLUSTER KEYSLOT gives Redis Cluster's slots", async (t) => {
  const { server } = await served(t);
  const keys = ["123456789", "{user}:1", "a{user}b{c}", "{}x", "a{", "}{a}", "{{a}}", "\xff\x00"];
  await assertSameReplies(t, [server, cluster], keys.map((key) => `cluster keyslot ${key}`).join(", "));
});
