// What only this store does. Each runs in a Worker, and gets a name for an object of its own.
import { env } from "cloudflare:workers";
import { analytics, open, rateLimiter, sessions } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { equal, fails, ok, sleep, times, until } from "../suite/assert.js";

const MB = 1024 * 1024;
const objectOf = (name, namespace = env.BRINK) => namespace.getByName(name);
const restart = async (name, namespace) =>
  ok(
    await objectOf(name, namespace)
      .restart()
      .then(
        () => false,
        () => true,
      ),
    "no restart",
  );

/** The rows written and the requests made by `action`. */
async function cost(name, action) {
  const before = await objectOf(name).usage();
  await action();
  const after = await objectOf(name).usage();
  return [after.rows - before.rows, after.requests - before.requests];
}

/** A store whose RPCs go through `intercept(send, number, args)`. Each stub serves one. */
function intercepted(name, intercept, namespace = env.BRINK) {
  let tries = 0;
  const get = (id) => {
    let stub = namespace.get(id);
    return {
      run(...args) {
        const used = stub;
        stub = undefined;
        return intercept(() => used.run(...args), ++tries, args);
      },
    };
  };
  return connect({ idFromName: (name) => namespace.idFromName(name), get }, { name });
}

const lost = (flags) => Object.assign(new Error("Network connection lost."), { retryable: true, ...flags });

export const scenarios = {
  async "each job costs the rows and requests that the docs say"(name) {
    const db = connect(env.BRINK, { name });
    const limiter = rateLimiter(db, { name: "api", algorithm: "sliding-log", limit: 1, window: "1h" });
    const [logins, site] = [sessions(db), analytics(db)];
    const view = () => site.track({ path: "/", visitor: "v" });
    const day = new Date().toISOString().slice(0, 10);
    equal(await cost(name, () => db.get("k")), [0, 1]);
    const { id } = await logins.create({ user: "u1" });
    await db.set("brief", "v", "PX", 1);
    await sleep(5);
    const jobs = [
      [0, () => db.get("brief")],
      [1, () => limiter.limit("a")],
      [0, () => limiter.limit("a")],
      [0, () => limiter.peek("a")],
      [1, () => logins.create({ user: "u2" })],
      [0, () => logins.get(id)],
      [1, () => logins.update(id, { theme: "dark" })],
      [1, view],
      [0, () => site.count({ from: day, to: day })],
      [1, () => Promise.all([limiter.limit("b"), logins.get(id), view()])],
      [1, () => Promise.all(times(1000, (at) => limiter.limit(`client ${at}`)))],
      [0, () => db.publish("nobody", "x")],
      [1, () => logins.destroy(id)],
    ];
    for (const [rows, job] of jobs) equal([`${job}`, await cost(name, job)], [`${job}`, [rows, 1]]);
  },

  async "writes from concurrent requests share rows"(name) {
    await connect(env.BRINK, { name }).set("n", 0);
    const all = () => Promise.all(times(200, () => connect(env.BRINK, { name }).incr("n")));
    const [rows, requests] = await cost(name, all);
    ok(requests === 200 && rows <= 50, `${rows} rows for ${requests} requests`);
  },

  async "calls made together keep their order, across RPCs too"(name) {
    const db = connect(env.BRINK, { name });
    const big = "x".repeat(9 * MB);
    const calls = [db.set("k", big), db.strlen("k"), db.set("k", `${big}!`), db.stats(), db.strlen("k")];
    const [, first, , { keys }, second] = await Promise.all(calls);
    equal([first, keys, second], [9 * MB, 1, 9 * MB + 1]);
    await restart(name);
    equal(await db.strlen("k"), 9 * MB + 1);
  },

  async "a request or a reply that RPC cannot carry is refused, and no other with it"(name) {
    const db = connect(env.BRINK, { name });
    await fails(() => db.set("k", new Uint8Array(17 * MB)), "TOOLARGE");
    await db.set("k", new Uint8Array(8 * MB));
    const [, small] = await Promise.all([
      fails(() => db.mget("k", "k", "k", "k"), "TOOLARGE"),
      db.strlen("k"),
    ]);
    equal(small, 8 * MB);
  },

  async "a call whose reply is lost is applied once, though the object restarts"(name) {
    const db = intercepted(name, async (send, number) => {
      if (number === 1) throw lost();
      const reply = await send();
      if (number === 3) await restart(name);
      if (number <= 3) throw lost();
      return reply;
    });
    equal(await Promise.all([db.get("n"), db.incr("n"), db.incr("n")]), [null, 1, 2]);
    equal(await db.get("n"), "2");
  },

  async "a lost reply that was too large to keep is an error, and is still applied once"(name) {
    const loseSecond = async (send, number) => {
      const reply = await send();
      if (number === 2) throw lost();
      return reply;
    };
    const db = intercepted(name, loseSecond, env.SMALL);
    await db.rpush("l", "x".repeat(100_000), "next");
    await fails(() => db.lpop("l"), "UNAVAILABLE");
    equal(await db.lrange("l", 0, -1), ["next"]);
  },

  async "only retryable failures are retried, and not for ever"(name) {
    const outcome = async (flags, code) => {
      let tries = 0;
      const db = intercepted(name, (_, number) => {
        tries = number;
        throw lost(flags);
      });
      await fails(() => db.incr("n"), code);
      return tries;
    };
    equal(await outcome({ overloaded: true }, "OVERLOADED"), 1);
    equal(await outcome({ retryable: false }, "UNAVAILABLE"), 1);
    ok((await outcome({}, "UNAVAILABLE")) > 1, "it was not retried");
  },

  async "a retry that arrives after replies may have been dropped does not run"(name) {
    const db = intercepted(name, (_, __, [id, requests]) =>
      objectOf(name).run(id, requests, Date.now() - 20_000),
    );
    await fails(() => db.incr("n"), "UNAVAILABLE");
    equal(await connect(env.BRINK, { name }).get("n"), null);
  },

  async "a write that storage refuses is an error, and is not seen"(name) {
    const db = connect(env.BRINK, { name });
    await db.set("k", "old");
    await objectOf(name).failWrites(true);
    await fails(() => db.set("k", "new"), "STORAGE");
    await objectOf(name).failWrites(false);
    equal(await db.append("k", "!"), 4);
    await restart(name);
    equal(await db.get("k"), "old!");
  },

  async "blocked commands are served in order, by what they wait for"(name) {
    const db = connect(env.BRINK, { name });
    await db.xadd("x", "1-1", "f", "old");
    await db.xgroup("CREATE", "x", "streams", "$");
    const waits = [];
    for (const wait of [
      () => db.blpop("a", "l", 0),
      () => db.blpop("a", "l", 0),
      () => db.blmove("from", "to", "LEFT", "LEFT", 0),
      () => db.bzmpop(0, 1, "z", "MIN"),
      () => db.xread("COUNT", 5, "BLOCK", 0, "STREAMS", "none", "x", "$", "$"),
      () => db.xreadgroup("GROUP", "streams", "block", "BLOCK", 0, "NOACK", "STREAMS", "x", ">"),
    ]) {
      waits.push(wait());
      await sleep(20);
    }
    await db.set("l", "no list");
    await sleep(20);
    await db.del("l");
    await sleep(150);
    await Promise.all([
      db.rpush("l", 1, 2),
      db.rpush("from", 3),
      db.zadd("z", 4, "m"),
      db.xadd("x", "2-1", "f", "v"),
    ]);
    const entry = [["x", [["2-1", ["f", "v"]]]]];
    equal(await Promise.all(waits), [["l", "1"], ["l", "2"], "3", ["z", [["m", "4"]]], entry, entry]);
    equal(await db.xread("BLOCK", 30, "STREAMS", "x", "$"), null);
  },

  async "closing finishes calls, and ends waits and subscriptions"(name) {
    const [db, other] = times(2, () => connect(env.BRINK, { name }));
    await db.subscribe("news", () => {});
    const waiting = fails(() => db.blpop("l", 0), "CLOSED");
    await sleep(20);
    const written = db.set("k", "v");
    await db.close();
    equal([await other.get("k"), await written], ["v", "OK"]);
    await Promise.all([waiting, fails(() => db.get("k"), "CLOSED")]);
    await until(async () => (await other.publish("news", "x")) === 0);
  },

  async "subscriptions, short and long, come back after the object restarts"(name) {
    const db = connect(env.BRINK, { name });
    const heard = [];
    const channels = times(500, (at) => `channel ${at}`);
    const stops = [
      await db.subscribe("channel 7", (message) => heard.push(message)),
      await db.subscribe(channels, (message) => heard.push(message)),
    ];
    await restart(name);
    await until(async () => (await db.pubsub("NUMSUB", "channel 7"))[1] === 2);
    await db.publish("channel 7", "again");
    await until(() => heard.length === 2);
    for (const stop of stops) stop();
    equal(await db.publish("channel 7", "gone"), 0);
  },

  async "keyspace notifications outlast a restart, and loading announces nothing"(name) {
    const db = connect(env.SMALL, { name });
    const heard = [];
    await db.subscribe("__keyspace@0__:cart", (event) => heard.push(event));
    await db.hset("cart", "apples", 3);
    await until(() => heard.length === 1);
    await restart(name, env.SMALL);
    await until(async () => (await db.pubsub("NUMSUB", "__keyspace@0__:cart"))[1] === 1);
    await db.del("cart");
    await until(() => heard.includes("del"));
    equal(heard, ["hset", "del"]);
  },

  async "a message whose reply is lost is published once"(name) {
    const db = connect(env.BRINK, { name });
    const heard = [];
    await db.subscribe("news", (message) => heard.push(message));
    const lossy = intercepted(name, async (send, number) => {
      const reply = await send();
      if (number === 1) throw lost();
      return reply;
    });
    equal([await lossy.publish("news", "first"), await db.publish("news", "last")], [1, 1]);
    await until(() => heard.includes("last"));
    equal(heard, ["first", "last"]);
  },

  async "an idle object hibernates, and wakes with its data and its subscribers"(name) {
    const db = connect(env.BRINK, { name });
    const heard = [];
    await db.subscribe("news", (message) => heard.push(message));
    await db.set("k", "v", "EX", 3600);
    await db.blpop("l", 0.01);
    const { born } = await objectOf(name).usage();
    // workerd drops an object after ten idle seconds.
    await sleep(13_000);
    equal(await Promise.all([db.publish("news", "awake"), db.get("k")]), [1, "v"]);
    await until(() => heard.length === 1);
    ok((await objectOf(name).usage()).born !== born, "the object stayed in memory");
  },

  async "objects that together outgrow an isolate take turns in memory"(name) {
    const names = times(6, (at) => `${name} ${at}`);
    const stores = names.map((name) => connect(env.BRINK, { name }));
    const heard = [];
    await stores[0].subscribe("news", (message) => heard.push(message));
    const fill = async (db) => {
      for (let at = 0; at < 8; at++) await db.setrange(`k${at}`, 2 * MB, "x");
    };
    await Promise.all(stores.map(fill));
    for (const db of stores) equal([await db.dbsize(), await db.getrange("k7", -1, -1)], [8, "x"]);
    equal(await stores[0].publish("news", "still here"), 1);
    await until(() => heard.length === 1);
    ok((await objectOf(names[0]).usage()).loads > 1, "the first object was never unloaded");
  },

  async "a snapshot of many rows streams from one object to another"(name) {
    const memory = open();
    for (let at = 0; at < 50; at++) memory.set(`k${at}`, `${at}`.padEnd(100_000));
    const [from, to] = [connect(env.BRINK, { name }), connect(env.BRINK, { name: `${name} copy` })];
    await from.restore(memory.snapshot());
    const dropped = from.snapshot().getReader();
    await dropped.read();
    await dropped.cancel();
    await to.restore(from.snapshot());
    const broken = new ReadableStream({
      pull: (controller) => controller.error(new Error("the upload broke")),
    });
    equal(await to.restore(broken).catch((error) => error.message), "the upload broke");
    await restart(`${name} copy`);
    equal([await to.dbsize(), await to.get("k49")], [50, memory.get("k49")]);
  },

  async "a subclass sets the options, and bad ones are named"(name) {
    equal((await connect(env.SMALL, { name }).stats()).maxMemory, MB);
    await fails(() => connect(env.SMALL, { name }).set("k", "x".repeat(2 * MB)), "OOM");
    for (const [word, attempt] of [
      ["maxMemry", () => connect(env.MISSPELT).get("k")],
      ["at most 64mb", () => connect(env.HUGE).get("k")],
      ["keyspaceEvents", () => connect(env.GARBLED).get("k")],
      ["nme", () => connect(env.BRINK, { nme: "a" })],
      ["binding", () => connect(env.MISSING)],
    ]) {
      const { message } = await fails(attempt);
      ok(message.includes(word), message);
    }
  },
};
