import { byValue, hasOption, scanning, shape, unordered } from "../replies.js";

/** Ranges of names mean something only where all scores are equal, so they get a key that nothing else uses. */
const NAMES = "names";

const score = (g) => (g.chance(0.6) ? g.int(-5, 9) : g.chance(0.1) ? g.pick(["inf", "-inf"]) : g.float());
const scored = (g) =>
  g.chance(0.06)
    ? g.many(120, 600, (at) => [g.int(-40, 40) / 4, `f${at}`])
    : g.many(1, 4, () => [score(g), g.member()]);

export const types = {
  zset: {
    create: (g, key) => ["zadd", key, scored(g)],
    read: (key) => ["zrange", key, "0", "-1", "WITHSCORES"],
  },
};

const key = (g) => [g.key("zset")];
const member = (g) => [key(g), g.member()];
const members = (g) => (g.chance(0.05) ? g.many(100, 600, (at) => `f${at}`) : g.many(1, 4, () => g.member()));
const rarely = (g, ...words) => (g.chance(0.1) ? words : []);

const rank = (g) => (g.chance(0.8) ? g.integer() : g.int(-300, 300));
const ranks = (g) => [rank(g), rank(g)];
const scores = (g) => g.many(2, 2, () => `${g.pick(["", "", "("])}${score(g)}`);
const names = (g) => g.many(2, 2, () => (g.chance(0.3) ? g.pick("-+") : `${g.pick("[(")}${g.member()}`));
const limit = (g) => g.maybe("LIMIT", g.chance(0.7) ? g.int(0, 3) : rank(g), rank(g));

function stretch(g) {
  const [bounds, ...by] = g.pick([[ranks], [scores, "BYSCORE"], [names, "BYLEX"]]);
  return [key(g), bounds(g), by, g.maybe("REV"), by.length ? limit(g) : rarely(g, limit(g))];
}

/** For a command whose source is at `at`, and which may range by name. */
const byName = (args, at = 1, applies = () => true) => ({
  args,
  before: (g) => g.many(0, 1, () => ["zadd", NAMES, members(g).map((name) => [0, name])]),
  tame(words) {
    if (words.length > at && applies(words)) words[at] = NAMES;
  },
});
const hasByLex = (words) => hasOption(words, "BYLEX");

function sources(g, weighted) {
  const keys = g.many(1, 3, () => g.key(g.chance(0.8) ? "zset" : "set"));
  const options = [
    ["WEIGHTS", keys.map(() => score(g))],
    ["AGGREGATE", g.pick(["SUM", "MIN", "MAX", "COUNT"])],
  ];
  return [keys.length, keys, weighted ? g.options(2, ...options) : []];
}

function multiPop(g) {
  const keys = g.keys("zset");
  return [keys.length, keys, g.pick(["MIN", "MAX"]), g.maybe("COUNT", rank(g))];
}

/** Inside a transaction nothing waits. */
const atOnce = (args) => ({
  args,
  before: () => [["multi"]],
  after: () => [["exec"]],
  // Both sides refuse this timeout, in different words.
  tame(words) {
    if (words.includes("-inf")) words[words.indexOf("-inf")] = "-1";
  },
});
const timeout = (g) => g.pick([0, 1, 0.5, g.integer()]);

const generators = {
  zadd: {
    weight: 8,
    args: (g) => [key(g), g.maybe(g.options(3, "NX", "XX", "GT", "LT", "CH", "INCR")), scored(g)],
  },
  zincrby: { weight: 2, args: (g) => [key(g), score(g), g.member()] },
  zrem: (g) => [key(g), members(g)],
  zcard: key,
  zscore: member,
  zmscore: (g) => [key(g), members(g)],
  zrank: (g) => [member(g), g.maybe("WITHSCORE")],
  zrevrank: (g) => [member(g), g.maybe("WITHSCORE")],
  zscan: {
    args: (g) => [key(g), 0, g.options(2, ["MATCH", g.glob()], ["COUNT", g.integer()]), "COUNT", 9999],
    ...scanning(2),
    // For a large set Redis prints 17 digits, whatever the score.
    normalise: ([cursor, items]) => [
      cursor,
      unordered(
        items.map((item, at) => (at % 2 ? `${Number(item)}` : item)),
        2,
      ),
    ],
  },
  zrandmember: {
    args: (g) => [key(g), g.maybe(rank(g), g.maybe("WITHSCORES"))],
    // Redis would really draw that many.
    tame(words) {
      if (/^-[1-9]\d{3,17}$|^-4\d{18}$|^-9223372036854775807$/.test(words[2])) words[2] = "-1000";
    },
    normalise: shape,
  },
  zrange: { weight: 4, ...byName((g) => [stretch(g), g.maybe("WITHSCORES")], 1, hasByLex) },
  zrangestore: byName((g) => [key(g), stretch(g), rarely(g, "WITHSCORES")], 2, hasByLex),
  zrevrange: (g) => [key(g), ranks(g), g.maybe("WITHSCORES"), rarely(g, limit(g))],
  zrangebyscore: (g) => [key(g), scores(g), limit(g), g.maybe("WITHSCORES"), rarely(g, "REV")],
  zrevrangebyscore: (g) => [key(g), scores(g), g.maybe("WITHSCORES"), limit(g)],
  zrangebylex: byName((g) => [NAMES, names(g), limit(g), rarely(g, "WITHSCORES")]),
  zrevrangebylex: byName((g) => [NAMES, names(g), limit(g)]),
  zcount: (g) => [key(g), scores(g)],
  zlexcount: byName((g) => [NAMES, names(g)]),
  zremrangebyrank: (g) => [key(g), ranks(g)],
  zremrangebyscore: (g) => [key(g), scores(g)],
  zremrangebylex: byName((g) => [NAMES, names(g)]),
  zpopmin: (g) => [key(g), g.maybe(rank(g))],
  zpopmax: (g) => [key(g), g.maybe(rank(g))],
  zmpop: multiPop,
  bzpopmin: atOnce((g) => [g.keys("zset"), timeout(g)]),
  bzpopmax: atOnce((g) => [g.keys("zset"), timeout(g)]),
  bzmpop: atOnce((g) => [timeout(g), multiPop(g)]),
  zunion: (g) => [sources(g, true), g.maybe("WITHSCORES")],
  zinter: (g) => [sources(g, true), g.maybe("WITHSCORES")],
  zdiff: (g) => [sources(g, g.chance(0.1)), g.maybe("WITHSCORES")],
  zunionstore: (g) => [key(g), sources(g, true), rarely(g, "WITHSCORES")],
  zinterstore: (g) => [key(g), sources(g, true)],
  zdiffstore: (g) => [key(g), sources(g, false)],
  zintercard: (g) => [sources(g, g.chance(0.1)), g.maybe("LIMIT", rank(g))],
};

export const commands = Object.fromEntries(
  Object.entries(generators).map(([name, spec]) => [
    name,
    { normalise: byValue, ...(typeof spec === "function" ? { args: spec } : spec) },
  ]),
);
