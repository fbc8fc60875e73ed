const element = (g) => (g.chance(0.7) ? g.pick("abc") : g.value());

function elements(g) {
  if (g.chance(0.9)) return g.many(1, 5, () => element(g));
  // Enough for several chunks.
  return g.many(20, 300, (at) => (g.chance(0.3) ? element(g) : `${at}`.padEnd(g.pick([1, 254, 255]), ".")));
}

export const types = {
  list: { create: (g, key) => ["rpush", key, elements(g)], read: (key) => ["lrange", key, "0", "-1"] },
};

const key = (g) => [g.key("list")];
const index = (g) => (g.chance(0.8) ? g.integer() : g.int(-300, 300));
const end = (g) => g.pick(["LEFT", "RIGHT"]);
const timeout = (g) => (g.chance(0.8) ? g.pick(["0", "1", "0.5"]) : g.float());
const push = (g) => [key(g), elements(g)];
const pop = (g) => [key(g), g.maybe(index(g))];
const range = (g) => [key(g), index(g), index(g)];
const move = (g) => [key(g), key(g), end(g), end(g)];

function popMany(g) {
  const keys = g.keys("list");
  return [keys.length, keys, end(g), g.options(g.pick([1, 1, 2]), ["COUNT", g.integer()])];
}

/** Inside a transaction nothing waits. */
const blocking = (args) => ({
  before: () => [["multi"]],
  args,
  after: () => [["exec"]],
});

export const commands = {
  lpush: { weight: 4, args: push },
  rpush: { weight: 4, args: push },
  lpushx: push,
  rpushx: push,
  llen: key,
  lindex: (g) => [key(g), index(g)],
  lrange: { weight: 2, args: range },
  lpos: {
    weight: 2,
    args: (g) => [
      key(g),
      element(g),
      g.options(3, ["RANK", g.integer()], ["COUNT", g.integer()], ["MAXLEN", index(g)]),
    ],
  },
  lset: {
    weight: 2,
    args: (g) => [key(g), index(g), element(g)],
    // Redis cuts this index to 32 bits, and may then overwrite another element. Brink refuses it.
    tame(words) {
      if (Math.abs(Number(words[2])) >= 2 ** 31) words[2] = "2147483647";
    },
  },
  linsert: { weight: 2, args: (g) => [key(g), g.pick(["BEFORE", "AFTER"]), element(g), element(g)] },
  lrem: (g) => [key(g), g.integer(), element(g)],
  ltrim: range,
  lpop: pop,
  rpop: pop,
  lmpop: popMany,
  lmove: move,
  rpoplpush: (g) => [key(g), key(g)],
  blpop: blocking((g) => [g.keys("list"), timeout(g)]),
  brpop: blocking((g) => [g.keys("list"), timeout(g)]),
  blmpop: blocking((g) => [timeout(g), popMany(g)]),
  blmove: blocking((g) => [move(g), timeout(g)]),
  brpoplpush: blocking((g) => [key(g), key(g), timeout(g)]),
};
