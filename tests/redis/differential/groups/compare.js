import { expiryOption, tameExpiryOptions } from "../time.js";

/** The digest of "v". */
const DIGEST = "f7042be43fb80714";

const key = (g) => g.key("string");
const known = (g) => g.maybe(["set", key(g), g.pick(["v", "w"])]);

export const comparison = (g) =>
  g.chance(0.5)
    ? [g.pick(["IFEQ", "IFNE"]), g.pick(["v", "w", "1"])]
    : [g.pick(["IFDEQ", "IFDNE"]), g.pick([DIGEST, DIGEST.toUpperCase(), "z".repeat(16), "f7"])];

export const commands = {
  digest: { before: (g) => [["set", key(g), g.value()]], args: (g) => [key(g)] },
  delex: { before: known, args: (g) => [key(g), g.chance(0.9) ? comparison(g) : []] },
  msetex: {
    args(g) {
      const pairs = g.many(1, 3, () => [key(g), g.pick(["v", g.value()])]);
      return [pairs.length, pairs, g.options(2, "NX", "XX", "KEEPTTL", expiryOption(g), expiryOption(g))];
    },
    tame(words, g) {
      tameExpiryOptions(words, g);
      // Redis stores keys whose time has passed, and DBSIZE counts them for a while.
      for (const [at, word] of words.entries()) {
        if (/^[ep]xat$/i.test(word) && /^[1-9]\d{0,9}$/.test(words[at + 1])) words[at + 1] = "9000000000000";
      }
    },
  },
};
