import { scanning, shape, unordered } from "../replies.js";

const member = (g) => (g.chance(0.5) ? g.integer() : g.member());

function members(g) {
  if (g.chance(0.12)) {
    const prefix = g.pick(["", "f"]);
    return g.many(20, g.pick([120, 600]), (at) => `${prefix}${at}`);
  }
  return g.many(1, 6, g.chance(0.5) ? () => g.integer() : () => member(g));
}

export const types = {
  set: { create: (g, key) => ["sadd", key, members(g)], read: (key) => ["smembers", key] },
};

const key = (g) => [g.key("set")];
const listing = (args) => ({ args, normalise: (reply) => unordered(reply) });
const sources = (g) => g.keys("set");
const stored = (g) => [key(g), sources(g)];
/** The key of the last SPOP, as the mutator left it. */
let popped;

export const commands = {
  sadd: { weight: 8, args: (g) => [key(g), members(g)] },
  srem: { weight: 2, args: (g) => [key(g), members(g)] },
  scard: key,
  sismember: (g) => [key(g), member(g)],
  smismember: (g) => [key(g), members(g)],
  smembers: listing(key),
  smove: { weight: 2, args: (g) => [key(g), key(g), member(g)] },
  sinter: listing(sources),
  sunion: listing(sources),
  sdiff: listing(sources),
  sinterstore: stored,
  sunionstore: stored,
  sdiffstore: stored,
  sintercard(g) {
    const keys = sources(g);
    return [keys.length, keys, g.options(2, ["LIMIT", g.integer()])];
  },
  sscan: {
    args: (g) => [key(g), 0, g.options(2, ["MATCH", g.glob()], ["COUNT", g.integer()]), "COUNT", 9999],
    ...scanning(2),
  },
  srandmember: {
    args: (g) => [key(g), g.maybe(g.chance(0.8) ? g.integer() : g.int(-200, 200))],
    // Redis would really draw that many, unless the count is out of its range.
    tame(words) {
      if (/^-[1-9]\d{3,18}$/.test(words[2]) && BigInt(words[2]) > -(2n ** 63n)) words[2] = "-1000";
    },
    normalise: shape,
  },
  // The two sides pop different members, so what is left is counted and then dropped.
  spop: {
    args: (g) => [key(g), g.maybe(g.chance(0.8) ? g.integer() : g.int(0, 200))],
    tame(words) {
      popped = words[1] ?? "";
    },
    after: () => [
      ["scard", popped],
      ["del", popped],
    ],
    normalise: (reply) => shape(reply?.set ?? reply),
  },
};
