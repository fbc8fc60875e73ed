// What the simulator does to a store. An action is `{ label, run(store) }`, and sends one request.
import { analytics, rateLimiter, sessions } from "brinkdb";
import { specs } from "../../redis/differential/catalogue.js";
import { show } from "../../redis/differential/run.js";
import { bytes, unsigned } from "./contents.js";

const ALGORITHMS = ["fixed-window", "sliding-log", "sliding-window", "token-bucket", "leaky-bucket"];
const NEEDS_CONNECTION = /^(multi|exec|discard|watch|unwatch)$/i;
/** Replies that depend on a seed, on layout in memory, or on when due keys were reclaimed. */
const LOOSE_REPLY = /rand|scan|^(object|memory|dump|xinfo|dbsize|geo(search|radius))/i;
/** Writes that depend on the same, so that no model can follow them. */
const isLoose = (words) =>
  /^(spop|sort|pfcount)/i.test(words[0]) || words.some((word) => /^(~|any)$/i.test(word));

/** Values that take many slices of a snapshot, changes to them, and deadlines that the clock will pass. */
const EXTRAS = [
  (g) => ["setrange", g.key("string"), g.int(0, 200_000), g.value()],
  (g) => ["rpush", g.key("list"), g.many(300, 900, (at) => `${at}`.padEnd(60))],
  (g) => ["hset", g.key("hash"), g.many(300, 900, (at) => [`f${at}`, "v".repeat(50)])],
  (g) => ["sadd", g.key("set"), g.many(300, 900, (at) => `f${at}`.padEnd(60))],
  (g) => ["zadd", g.key("zset"), g.many(300, 900, (at) => [g.int(0, 99), `f${at}`.padEnd(50)])],
  (g) => ["mset", g.many(100, 400, (at) => [`k${at}`, "v".repeat(100)])],
  (g) => ["pexpire", g.key(), g.int(1, 3000)],
  (g) => ["pexpire", g.key(), g.int(1, 3000)],
  (g) => ["hpexpire", g.key("hash"), g.int(1, 3000), "FIELDS", 2, g.member(), g.member()],
  (g) => ["hpexpire", g.key("hash"), g.int(1, 3000), "FIELDS", 500, g.many(500, 500, (at) => `f${at}`)],
  (g) => ["swapdb", 0, g.int(1, 2)],
];

export function draw(g, allowLoose) {
  if (g.chance(0.12)) return [g.pick(EXTRAS)(g).flat(2).map(String)];
  const key = g.key("stream");
  if (g.chance(0.005)) return g.many(150, 400, (at) => ["xadd", key, "*", "n", `${at}`.padEnd(40)]);
  const drawn = g.step().filter((words) => !NEEDS_CONNECTION.test(words[0]));
  // Frequent flushes would keep the store too small for a snapshot to take long.
  return drawn.filter(
    (words) => (allowLoose || !isLoose(words)) && (!/^flush/i.test(words[0]) || g.chance(0.3)),
  );
}

export function comparable([error, reply], words) {
  if (error) return error.message;
  if (LOOSE_REPLY.test(words[0])) return null;
  return specs.get(words[0].toLowerCase())?.normalise?.(unsigned(reply), words) ?? unsigned(reply);
}

function commands(g, allowLoose) {
  const list = g.many(1, g.pick([1, 1, 4]), () => draw(g, allowLoose)).flat();
  if (list.length === 0) return commands(g, allowLoose);
  const isLong = list.flat().reduce((size, word) => size + word.length + 8, 0) > 50_000;
  // A long pipeline is stored in parts, so only a transaction is sure to be whole or absent.
  const kind = list.length > 1 && (isLong || g.chance(0.5)) ? "multi" : "pipeline";
  return {
    label: `${kind} ${list.slice(0, 8).map(show).join(" ")}`,
    isLong,
    async run(store) {
      const batch = store[kind]();
      for (const words of list) batch.call(...bytes(words));
      try {
        return (await batch.exec()).map((outcome, at) => comparable(outcome, list[at]));
      } catch (error) {
        if (error.code === "EXECABORT" || error.code === "OOM") return error.code;
        throw error;
      }
    },
  };
}

function pattern(label, run) {
  const refused = (error) => {
    if (error.code === "STORAGE" || error.code === "CRASHED") throw error;
    return error.code;
  };
  return { label, run: (store) => run(store).catch(refused) };
}

/** With `allowLoose`, it may be one whose outcome a model cannot predict. `ids` collects those of sessions. */
export function action(g, allowLoose, ids) {
  if (g.chance(0.85)) return commands(g, allowLoose);
  const user = `u${g.int(0, 3)}`;
  if (allowLoose) {
    const id = g.pick(ids.slice(-5));
    const [label, run] = g.pick([
      ["create", async (logins) => void ids.push((await logins.create({ user })).id)],
      ["get", (logins) => logins.get(id)],
      ["update", (logins) => logins.update(id, { user })],
      ["rotate", async (logins) => void ids.push((await logins.rotate(id, { user }))?.id)],
      ["destroy", (logins) => logins.destroy(id)],
    ]);
    return pattern(`session ${label}`, (store) => run(sessions(store, { idle: "5s" })));
  }
  if (g.chance(0.3)) {
    const view = { path: `/${g.int(0, 5)}`, visitor: g.int(0, 999), referrer: "news.example" };
    return pattern("track", (store) => analytics(store).track(view));
  }
  const algorithm = g.pick(ALGORITHMS);
  const options = { name: algorithm, algorithm, limit: 3, window: "2s" };
  return pattern(`${algorithm} ${user}`, (store) => rateLimiter(store, options).limit(user));
}
