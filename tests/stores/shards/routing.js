// How a sharded store answers. Each gets the name of a store of its own.
import { env } from "cloudflare:workers";
import * as brink from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { collect, equal, fails, ok, times, until } from "../suite/assert.js";
import { checkVisits, visit } from "./contents.js";

const open = (name, shards = 8) => connect(env.BRINK, { name, shards });
const usage = (name) =>
  Promise.all(times(8, (at) => env.BRINK.get(env.BRINK.idFromName(`${name}#${at}/8`)).usage()));
const rootCalls = async (name) => (await env.BRINK.get(env.BRINK.idFromName(name)).usage()).calls;

export const routing = {
  async "a key goes to the shard of its slot, in one call and with no word to the root"(name) {
    await open(name).dbsize();
    const [before, asked] = [await usage(name), await rootCalls(name)];
    // Redis's documentation gives slot 11058 for this key.
    await open(name).set("somekey", "v");
    await open(name).set("a{somekey}b", "v");
    equal(
      (await usage(name)).map(({ calls }, at) => calls - before[at].calls),
      [0, 0, 0, 0, 0, 2, 0, 0],
    );
    equal(await rootCalls(name), asked);
  },

  async "commands on many keys fan out, in one call to each shard"(name) {
    const store = open(name);
    const keys = times(100, (at) => `k${at}`);
    await Promise.all(keys.map((key, at) => store.set(key, "x".repeat(at))));
    const before = await usage(name);
    const [values, found, size] = await Promise.all([
      store.mget("none", ...keys, "k1"),
      store.exists("k1", "k1", "k2", "none"),
      store.dbsize(),
    ]);
    equal([values, found, size], [[null, ...times(100, (at) => "x".repeat(at)), "x"], 3, 100]);
    equal(
      (await usage(name)).map(({ calls }, at) => calls - before[at].calls),
      times(8, () => 1),
    );
    equal((await collect(store.scanIterator({ count: 3 }))).sort(), keys.toSorted());
    equal([(await store.keys("k?")).length, (await store.stats()).keys], [10, 100]);
    await store.set("big", "x".repeat(5000));
    equal((await store.bigKeys({ limit: 1 }))[0].key, "big");
    equal([await store.del(keys), await store.randomkey(), await store.unlink("big", "k1")], [100, "big", 1]);
    equal(await store.randomkey(), null);
    for (const bad of [
      ["MGET"],
      ["SCAN"],
      ["SCAN", "x"],
      ["SCAN", 0, "COUNT"],
      ["DBSIZE", 1],
      ["PUBLISH"],
      ["CONFIG"],
    ])
      await fails(() => store.call(...bad), "ERR");
  },

  async "an atomic call across slots is refused, and runs nothing"(name) {
    const store = open(name);
    const [user, team] = ["user", "team"].map((name) =>
      brink.rateLimiter(store, { name, limit: 5, window: "1h" }),
    );
    await store.rpush("a", "1");
    const calls = [
      () => store.mset("x", 1, "y", 2),
      () => store.rename("a", "b"),
      () => store.multi().set("x", 1).set("y", 2).exec(),
      () => store.multi().del("a", "b").exec(),
      () => store.blpop("a", "b", 1),
      () => store.call("SORT", "a", "BY", "weight:*"),
      () => store.watch("x", "y").then(() => store.multi().set("x", 1).exec()),
      () =>
        brink.limitAll([
          [user, "u1"],
          [team, "t1"],
        ]),
    ];
    for (const call of calls) await fails(call, "CROSSSLOT");
    equal([await store.dbsize(), await store.call("SORT", "a", "GET", "{a}:*")], [1, [null]]);
    const [first, second, third] = await store.pipeline().incr("x").rename("x", "y").incr("y").exec();
    equal([first, second[0].code, third], [[null, 1], "CROSSSLOT", [null, 1]]);
    equal((await store.pipeline().rename("x", "y").exec())[0][0].code, "CROSSSLOT");
    equal(
      (
        await brink.limitAll([
          [user, "t1}u1"],
          [team, "t1"],
        ])
      ).allowed,
      true,
    );
  },

  async "a limiter with several limits takes any key"(name) {
    const limits = [
      { limit: 1, window: "365d" },
      { limit: 9, window: "366d" },
    ];
    const limiter = brink.rateLimiter(open(name), { name: "api", limits });
    for (const allowed of [true, false])
      for (const key of ["}", "}x", "%}x", "{x}"]) equal((await limiter.limit(key)).allowed, allowed);
  },

  async "what has no answer over shards is refused"(name) {
    const store = open(name);
    const calls = [["INFO"], ["SWAPDB", 0, 1], ["MOVE", "k", 1], ["CLIENT", "LIST"]];
    for (const call of calls) await fails(() => store.call(...call), "UNSUPPORTED");
    await fails(() => store.multi().dbsize().exec(), "UNSUPPORTED");
    for (const shards of [0, 1.5, "8", 4097])
      ok(/shards/.test((await fails(() => open(name, shards), "INVALID")).message));
  },

  async "another count of shards is an error, whichever came first"(name) {
    for (const [first, others] of [
      [8, [1, 4, 16]],
      [1, [8]],
    ]) {
      const own = `${name} ${first}`;
      await open(own, first).set("k", "v");
      for (const store of others.map((shards) => open(own, shards))) {
        const calls = [
          () => store.get("k"),
          () => store.pipeline().set("k", 1).set("j", 1).exec(),
          () => store.blpop("l", 1),
          () => store.subscribe("c", () => {}),
          () => store.stats(),
          () => store.flushall(),
        ];
        for (const call of calls) ok((await fails(call, "SHARDS")).message.includes(`shards: ${first},`));
      }
      equal(await open(own, first).keys("*"), ["k"]);
    }
    const plain = open(`${name} 8`, 1);
    await fails(() => plain.snapshot().getReader().read(), "SHARDS");
    await fails(() => plain.restore(brink.open().snapshot()), "SHARDS");
  },

  async "of several counts that come to a new store at once, one wins"(name) {
    const outcomes = await Promise.allSettled([8, 1, 4, 2].map((shards) => open(name, shards).incr("n")));
    equal(outcomes.map((outcome) => outcome.value ?? outcome.reason.code).sort(), [
      1,
      "SHARDS",
      "SHARDS",
      "SHARDS",
    ]);
  },

  async "one user's sessions spread, rotate, and are listed and ended"(name) {
    const logins = brink.sessions(open(name));
    const made = await Promise.all(times(200, () => logins.create({ user: "u1" })));
    ok((await usage(name)).every(({ calls }) => calls > 0));
    const rotated = await Promise.all(made.map(({ id }) => logins.rotate(id)));
    equal([(await logins.list("u1")).length, await logins.get(made[0].id)], [200, null]);
    equal(await logins.destroyAll("u1", { except: rotated[0].id }), 199);
    equal([(await logins.get(rotated[0].id)).user, await logins.get(rotated[1].id)], ["u1", null]);
  },

  async "one site's views spread over all shards, and merge when read"(name) {
    const store = open(name);
    await visit(store);
    await checkVisits(store, 1);
    const site = brink.analytics(store, { name: "busy" });
    await Promise.all(times(400, (n) => site.track({ path: "/", visitor: `v${n}` })));
    const slots = await Promise.all(
      (await store.keys("views:{busy*:v")).map((key) => store.call("CLUSTER", "KEYSLOT", key)),
    );
    equal(new Set(slots.map((slot) => slot >> 11)).size, 8);
  },

  async "subscribers hear channels, patterns and notifications of every shard, once"(name) {
    const store = open(name);
    const channels = times(20, (at) => `c${at}`).sort();
    const [named, matched, changed] = [[], [], []];
    await store.subscribe(channels, (_, channel) => named.push(channel));
    await store.psubscribe("c*", (_, channel) => matched.push(channel));
    await store.subscribe("__keyevent@0__:set", (key) => changed.push(key));
    await store.call("CONFIG", "SET", "notify-keyspace-events", "EA");
    equal(await store.call("PUBSUB", "NUMSUB", "c1", "none", "c2"), ["c1", 1, "none", 0, "c2", 1]);
    equal((await store.call("PUBSUB", "CHANNELS", "c*")).sort(), channels);
    equal(
      await Promise.all(channels.map((channel) => store.publish(channel, "m"))),
      times(20, () => 2),
    );
    await Promise.all(channels.map((key) => store.set(key, 1)));
    await until(() => [named, matched, changed].every(({ length }) => length >= 20));
    equal([named.sort(), matched.sort(), changed.sort()], [channels, channels, channels]);
    await store.close();
  },
};
