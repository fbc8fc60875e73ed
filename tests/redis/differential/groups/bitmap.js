const key = (g) => [g.key("string")];
const offset = (g) => (g.chance(0.2) ? g.integer() : g.int(0, g.pick([20, 200, 3000, 40_000])));
const index = (g) => (g.chance(0.6) ? g.integer() : g.int(-400, 400));
const unit = (g) => g.maybe(g.pick(["BYTE", "BIT", "BIT"]));
/** Long runs of one bit, which searches skip a word at a time. */
const runs = (g) => g.many(1, 3, () => g.pick("\0\xff\x10").repeat(g.int(0, 30))).join("");
const prepare = (g) => (g.chance(0.2) ? [["set", key(g), runs(g)]] : []);

/** Up to Redis's limit, an offset really allocates that much. */
function shorten(words, at) {
  const size = Number(words[at]?.replace(/^#/, ""));
  if (size > 100_000 && (size < 2 ** 32 || words[at].startsWith("#"))) words[at] = "100000";
}

function field(g) {
  const width = g.chance(0.7) ? g.int(1, 9) : g.pick([0, 31, 32, 33, 62, 63, 64, 65]);
  return [`${g.pick("iiiuuuIU")}${width}`, g.chance(0.3) ? `#${g.int(-1, 12)}` : offset(g)];
}

function step(g) {
  if (g.chance(0.25)) return ["OVERFLOW", g.pick(["WRAP", "SAT", "FAIL"])];
  return g.chance(0.3) ? ["GET", field(g)] : [g.pick(["SET", "INCRBY"]), field(g), g.integer()];
}

export const commands = {
  setbit: {
    weight: 2,
    args: (g) => [key(g), offset(g), g.pick([0, 1, 1])],
    tame: (words) => shorten(words, 2),
  },
  getbit: (g) => [key(g), offset(g)],
  bitcount: { weight: 2, before: prepare, args: (g) => [key(g), g.maybe(index(g), index(g), unit(g))] },
  bitpos: {
    weight: 3,
    before: prepare,
    args: (g) => [key(g), g.int(0, 1), g.chance(0.8) ? [index(g), g.maybe(index(g), unit(g))] : []],
  },
  bitop: {
    weight: 2,
    args: (g) => [
      g.pick(["AND", "OR", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE"]),
      key(g),
      g.keys("string"),
    ],
  },
  bitfield: {
    weight: 4,
    args: (g) => [key(g), g.many(0, 4, () => step(g))],
    tame(words) {
      for (const [at, word] of words.entries()) if (/^(set|incrby)$/i.test(word)) shorten(words, at + 2);
    },
  },
  bitfield_ro: (g) => [key(g), g.many(0, 3, () => (g.chance(0.8) ? ["GET", field(g)] : step(g)))],
};
