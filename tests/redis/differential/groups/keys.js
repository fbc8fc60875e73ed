import { scanning, shape, unordered } from "../replies.js";

const keys = (g) => g.keys();
const refill = (g) => [g.create(), g.create()];
const twoKeys = { before: refill, args: (g) => [g.key(), g.key()] };
const database = (g) => (g.chance(0.7) ? g.pick([0, 0, 1, 15, 16]) : g.integer());
const flush = { args: (g) => g.options(1, "SYNC", "ASYNC"), after: refill };

export const commands = {
  del: { weight: 2, args: keys },
  unlink: keys,
  exists: keys,
  touch: keys,
  type: (g) => [g.key()],
  rename: { ...twoKeys, weight: 2 },
  renamenx: twoKeys,
  copy: {
    weight: 2,
    args: (g) => [
      g.key(),
      g.key(),
      g.options(2, "REPLACE", ["DB", g.chance(0.5) ? g.int(14, 16) : g.integer()]),
    ],
  },
  move: { before: refill, args: (g) => [g.key(), database(g)] },
  swapdb: (g) => [database(g), database(g)],
  // Which encoding, and how many bytes, is each side's own affair.
  object: { args: (g) => [g.pick(["ENCODING", "FREQ", "IDLETIME", "REFCOUNT"]), g.key()], normalise: shape },
  memory: { args: (g) => ["USAGE", g.key(), g.options(2, ["SAMPLES", g.integer()])], normalise: shape },
  dbsize: () => [],
  flushdb: flush,
  flushall: flush,
  randomkey: { args: () => [], normalise: shape },
  keys: { weight: 4, args: (g) => [g.glob()], normalise: (reply) => unordered(reply) },
  scan: {
    weight: 2,
    args: (g) => [
      0,
      g.options(
        2,
        ["MATCH", g.glob()],
        ["COUNT", g.integer()],
        ["TYPE", g.pick(["STRING", "hash", "list", "x"])],
      ),
      g.maybe("COUNT", 9999),
    ],
    ...scanning(1),
  },
};
