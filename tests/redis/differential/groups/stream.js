import { hasOption } from "../replies.js";

const HOUR = 3_600_000;
const TOP = "18446744073709551615";
const ODD_IDS = [
  "0",
  "0-0",
  "0-1",
  "-",
  "+",
  "$",
  ">",
  "1-",
  "-1",
  "1-2-3",
  " 1-+01",
  "(",
  "(-",
  "1-*",
  "*-1",
];
const HIGH_IDS = [TOP, `${TOP}-${TOP}`, `1-${TOP}`, "18446744073709551616", "4294967296-4294967296"];

/** Each script counts the ids that it has added, so that new ones rise and others are drawn from near them. */
const added = new WeakMap();
const spell = (count) => `${count >> 1}-${count & 1}`;
const odd = (g) => g.pick(g.chance(0.8) ? ODD_IDS : HIGH_IDS);

function newId(g) {
  const count = added.set(g, (added.get(g) ?? 1) + 1).get(g);
  return g.chance(0.8) ? spell(count) : `${count >> 1}-*`;
}

function id(g) {
  if (g.chance(0.04)) return odd(g);
  const count = Math.max(0, (added.get(g) ?? 0) + 1 - g.int(0, g.pick([6, 30, 300])));
  return g.chance(0.85) ? spell(count) : count >> 1;
}

const key = (g) => g.key("stream");
const ids = (g) => g.many(1, 8, () => id(g));
const groupName = (g) => (g.chance(0.85) ? "g" : g.pick(["h", "", "\xff\0g"]));
const group = (g) => [key(g), groupName(g)];
const consumer = (g) => g.pick(["w1", "w1", "w2", "w2", "W3", ""]);
const bound = (g, end) => (g.chance(0.5) ? end : `${g.chance(0.2) ? "(" : ""}${id(g)}`);
const count = (g) => (g.chance(0.7) ? g.int(1, 5) : g.integer());
const leastIdle = (g) => (g.chance(0.7) ? g.pick([0, HOUR]) : g.integer());
const fields = (g) => (g.chance(0.6) ? ["a", g.value()] : g.many(1, 3, () => [g.member(), g.value()]));
const entriesRead = (g) => g.options(1, ["ENTRIESREAD", g.integer()]);
const start = (g) => (g.chance(0.6) ? g.pick(["0", "$"]) : id(g));

function trim(g) {
  const mode = g.pick([[], "=", "~", "~"]);
  const rule = g.chance(0.5)
    ? ["MAXLEN", mode, g.chance(0.8) ? g.int(0, 150) : g.integer()]
    : ["MINID", mode, id(g)];
  return [rule, g.chance(mode === "~" ? 0.4 : 0.05) ? ["LIMIT", g.pick([g.integer(), g.int(0, 250)])] : []];
}

/** Now and then, enough entries for several nodes, which fill by their count or by their bytes. */
function burst(g) {
  if (!g.chance(0.03)) return [];
  const [name, large] = [key(g), g.chance(0.5)];
  return g.many(20, 260, () => ["xadd", name, newId(g), large ? [fields(g), "b", "x".repeat(40)] : ["a", 1]]);
}

/** Often gives a stream a group with pending entries, without which most commands on groups only fail. */
function backlog(g) {
  if (g.chance(0.6)) return [];
  const name = key(g);
  return [
    ["xgroup", "create", name, "g", 0, "MKSTREAM"],
    ...g.many(1, 4, () => ["xadd", name, newId(g), fields(g)]),
    ["xreadgroup", "GROUP", "g", consumer(g), "COUNT", g.pick([0, 2]), "STREAMS", name, ">"],
  ];
}

function streams(g, special) {
  const keys = g.many(1, g.chance(0.7) ? 1 : 3, () => key(g));
  return ["STREAMS", keys, keys.map(() => (g.chance(0.65) ? g.pick(special) : id(g)))];
}

/** Redis stops reading an id or an option at a zero byte, as C does. Brink refuses it. */
function tame(words) {
  for (const [at, word] of words.entries()) {
    if (at > 0 && /^[\d +-]+\0/.test(word)) words[at] = "?";
  }
}

/** A timeout that Redis would really wait for becomes a count. */
function tameBlock(words) {
  tame(words);
  for (const [at, word] of words.entries()) {
    if (word === "BLOCK" && /^(0|[1-9]\d*)$/.test(words[at + 1]) && Number(words[at + 1]) < 9e18)
      words[at] = "COUNT";
  }
}

/** Entries are idle for moments or for more than two hours, so a threshold lies below, between or above. */
function tameIdle(words, at) {
  if (/^[1-9]\d{0,14}$/.test(words[at])) words[at] = `${HOUR}`;
}

function tameClaim(words) {
  tame(words);
  tameIdle(words, 4);
}

const TIMES = ["idle", "inactive", "seen-time", "active-time"];
/** All that the two sides' clocks agree on. */
const era = (time) => (time < 0n ? time : time < HOUR ? "moments" : "long");
const age = (time) => (time < 0n ? time : era(BigInt(Date.now() + 60_000) - time));

/** Blurs times, and drops the size of Redis's radix tree. */
function described(reply) {
  if (Array.isArray(reply?.map) || !Array.isArray(reply)) {
    return Array.isArray(reply?.map) ? { map: described(reply.map) } : reply;
  }
  return reply.map((item, at) => {
    const name = reply[at - 1];
    if (name === "radix-tree-keys" || name === "radix-tree-nodes") return typeof item;
    if (TIMES.includes(name)) return name.endsWith("time") ? age(item) : era(item);
    if (name === "pending" && Array.isArray(item)) return item.map((row) => row.with(-2, age(row.at(-2))));
    return described(item);
  });
}

export const types = {
  stream: {
    create: (g, name) =>
      g.chance(0.5) ? ["xadd", name, newId(g), fields(g)] : ["xgroup", "create", name, "g", 0, "MKSTREAM"],
    read: (name) => ["xinfo", "stream", name, "FULL", "COUNT", "0"],
  },
};

const range = (from, to) => ({
  args: (g) => [key(g), bound(g, from), bound(g, to), g.options(2, ["COUNT", count(g)])],
  tame,
});
const readOptions = (g) => [
  ["COUNT", count(g)],
  ["COUNT", count(g)],
  ["BLOCK", g.integer()],
];

export const commands = {
  xadd: {
    weight: 10,
    before: burst,
    args: (g) => [
      key(g),
      g.chance(0.1) ? g.options(2, "NOMKSTREAM", trim(g)) : [],
      g.chance(0.95) ? newId(g) : id(g),
      fields(g),
    ],
    tame,
  },
  xtrim: {
    // An exact MINID leaves Redis an empty node if the node's last entry had been deleted. Brink drops it,
    // so were it the last node, later ones would end elsewhere.
    before: (g) => [0, 1, 2].map((at) => ["xadd", `stream:${at}`, "NOMKSTREAM", newId(g), fields(g)]),
    args: (g) => [key(g), trim(g)],
    tame,
  },
  xdel: { args: (g) => [key(g), ids(g)], tame },
  xlen: (g) => [key(g)],
  xrange: range("-", "+"),
  xrevrange: range("+", "-"),
  xsetid: {
    args: (g) => [key(g), id(g), g.options(2, ["ENTRIESADDED", g.int(-1, 400)], ["MAXDELETEDID", id(g)])],
    tame,
  },
  xread: {
    weight: 2,
    args: (g) => [
      g.options(2, ...readOptions(g), g.chance(0.1) ? ["GROUP", "g", "w1"] : []),
      streams(g, ["$", "+", "0"]),
    ],
    tame: tameBlock,
  },
  xreadgroup: {
    weight: 6,
    before: backlog,
    args: (g) => [
      ["GROUP", groupName(g), consumer(g)],
      g.options(2, ...readOptions(g), "NOACK"),
      streams(g, [">", ">", ">", "0"]),
    ],
    tame: tameBlock,
  },
  xgroup: {
    weight: 4,
    args: (g) =>
      g.pick([
        ...Array(4).fill(["create", group(g), start(g), g.maybe("MKSTREAM"), entriesRead(g)]),
        ...Array(2).fill(["setid", group(g), start(g), entriesRead(g)]),
        ["createconsumer", group(g), consumer(g)],
        ["delconsumer", group(g), consumer(g)],
        ["destroy", key(g), g.pick(["g", "h", "h"])],
      ]),
    tame,
  },
  xack: { weight: 2, args: (g) => [group(g), ids(g)], tame },
  xpending: {
    weight: 2,
    args: (g) => [
      group(g),
      g.maybe(g.maybe("IDLE", leastIdle(g)), bound(g, "-"), bound(g, "+"), count(g), g.maybe(consumer(g))),
    ],
    tame(words) {
      tame(words);
      if (hasOption(words, "IDLE")) tameIdle(words, 4);
    },
    normalise: (reply, words) => (words.length > 3 ? reply.map((row) => row.with(2, era(row[2]))) : reply),
  },
  xclaim: {
    weight: 3,
    before: backlog,
    args: (g) => [
      [group(g), consumer(g), leastIdle(g), ids(g)],
      g.options(
        3,
        "FORCE",
        "JUSTID",
        ["IDLE", g.pick([3 * HOUR, g.integer()])],
        ["TIME", g.integer()],
        ["RETRYCOUNT", g.integer()],
        ["LASTID", id(g)],
      ),
    ],
    tame: tameClaim,
  },
  xautoclaim: {
    weight: 2,
    args: (g) => [
      group(g),
      consumer(g),
      leastIdle(g),
      bound(g, "0"),
      g.options(2, ["COUNT", count(g)], "JUSTID"),
    ],
    // Redis first allocates room for that many ids, and may fail to.
    tame(words) {
      tameClaim(words);
      for (const [at, word] of words.entries()) {
        if (word === "COUNT" && /^[1-9]\d{6,17}$/.test(words[at + 1])) words[at + 1] = "100000";
      }
    },
  },
  xinfo: {
    weight: 4,
    args: (g) =>
      g.pick([
        ["stream", key(g), g.maybe("FULL", g.maybe("COUNT", g.integer()))],
        ["groups", key(g)],
        ["groups", key(g)],
        ["consumers", group(g)],
      ]),
    normalise: described,
  },
};
