import { hasOption } from "../replies.js";
import { amount, expiryOption, keepAway, tameExpiryOptions } from "../time.js";
import { comparison } from "./compare.js";

export const types = {
  string: { create: (g, key) => ["set", key, g.value()], read: (key) => ["get", key] },
};

const key = (g) => [g.key("string")];
const pair = (g) => [key(g), g.value()];
const range = (g) => [key(g), g.integer(), g.integer()];
const pairs = (g) => g.many(1, 4, () => pair(g));
const expiring = (unit) => ({
  args: (g) => [key(g), amount(g, unit), g.value()],
  tame: (words, g) => keepAway(words, 2, g, unit),
});

export const commands = {
  set: {
    weight: 4,
    args: (g) => [
      key(g),
      g.chance(0.2) ? "v" : g.value(),
      g.options(
        3,
        "NX",
        "XX",
        "GET",
        "KEEPTTL",
        expiryOption(g),
        expiryOption(g),
        comparison(g),
        comparison(g),
      ),
    ],
    tame(words, g) {
      tameExpiryOptions(words, g);
      // To GET with a digest of the wrong length, Redis sends two replies: the value, then the error.
      for (const [at, word] of words.entries()) {
        const isShort = /^ifd(eq|ne)$/i.test(word) && at + 1 < words.length && words[at + 1].length !== 16;
        if (isShort && hasOption(words, "GET")) words[at + 1] = "0".repeat(16);
      }
    },
  },
  setnx: pair,
  setex: expiring("EX"),
  psetex: expiring("PX"),
  getset: pair,
  getex: {
    args: (g) => [key(g), g.options(2, "PERSIST", expiryOption(g), expiryOption(g))],
    tame: tameExpiryOptions,
  },
  mset: pairs,
  msetnx: pairs,
  get: key,
  mget: (g) => g.keys("string"),
  getdel: key,
  strlen: key,
  append: pair,
  getrange: range,
  substr: range,
  setrange: {
    args: (g) => [key(g), g.chance(0.8) ? g.integer() : g.pick([250, 300, 65_530]), g.value()],
    // Up to Redis's limit, an offset really allocates that much.
    tame(words) {
      if (Number(words[2]) > 100_000 && Number(words[2]) <= 2 ** 29) words[2] = "100000";
    },
  },
  incr: key,
  decr: key,
  incrby: (g) => [key(g), g.integer()],
  decrby: (g) => [key(g), g.integer()],
  incrbyfloat: {
    weight: 4,
    before: (g) => g.maybe(["set", key(g), g.float()]),
    args: (g) => [key(g), g.float()],
  },
  lcs: {
    before: (g) => ["lcs:a", "lcs:b"].map((name) => ["set", name, g.text(0, 24, "abc")]),
    args: (g) => [
      ["lcs:a", g.chance(0.8) ? "lcs:b" : g.key()],
      g.options(3, "LEN", "IDX", "IDX", "WITHMATCHLEN", ["MINMATCHLEN", g.integer()]),
    ],
    // Two long strings take seconds, and Brink's limit on them is lower than Redis's.
    tame(words) {
      if (words.length > 2 && !words[2].startsWith("lcs:")) words[1] = "lcs:a";
    },
  },
};
