import { hasOption, scanning, shape, unordered } from "../replies.js";

const pairs = (g) =>
  g.chance(0.04) ? g.many(120, 600, (at) => [`f${at}`, at]) : g.many(1, 4, () => [g.member(), g.value()]);

export const types = {
  hash: { create: (g, key) => ["hset", key, pairs(g)], read: (key) => ["hgetall", key] },
};

const key = (g) => [g.key("hash")];
const field = (g) => [key(g), g.member()];
const fields = (g) => (g.chance(0.05) ? g.many(100, 600, (at) => `f${at}`) : g.many(1, 4, () => g.member()));

export const commands = {
  hset: { weight: 3, args: (g) => [key(g), pairs(g)] },
  hmset: (g) => [key(g), pairs(g)],
  hsetnx: (g) => [field(g), g.value()],
  hget: field,
  hexists: field,
  hstrlen: field,
  hmget: (g) => [key(g), fields(g)],
  hdel: { weight: 2, args: (g) => [key(g), fields(g)] },
  hlen: key,
  hincrby: (g) => [field(g), g.integer()],
  hincrbyfloat: { weight: 2, args: (g) => [field(g), g.float()] },
  hgetall: { args: key, normalise: (reply) => unordered(reply, 2) },
  hkeys: { args: key, normalise: (reply) => unordered(reply) },
  hvals: { args: key, normalise: (reply) => unordered(reply) },
  hscan: {
    args: (g) => [
      key(g),
      0,
      g.options(3, ["MATCH", g.glob()], ["COUNT", g.integer()], "NOVALUES"),
      "COUNT",
      9999,
    ],
    ...scanning(2, (words) => (hasOption(words, "NOVALUES") ? 1 : 2)),
  },
  hrandfield: {
    args: (g) => [key(g), g.maybe(g.chance(0.8) ? g.integer() : g.int(-200, 200), g.maybe("WITHVALUES"))],
    // Redis would really draw that many, unless the count is out of its range.
    tame(words) {
      if (!/^-[1-9]\d{3,18}$/.test(words[2])) return;
      const least = hasOption(words, "WITHVALUES") ? -(2n ** 62n) : -(2n ** 63n);
      if (BigInt(words[2]) > least) words[2] = "-1000";
    },
    normalise: shape,
  },
};
