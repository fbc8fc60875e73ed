// Searches use keys that nothing else does: other sorted sets are full of places that tie for distance.
// tests/redis/geo.test.js has what is left out here: large areas, the map's edges, ANY and stored distances.
import { byValue, hasOption, unordered } from "../replies.js";

const [PLACES, FOUND] = ["places", "found"];

const degrees = (g, centre) => centre + g.int(-2e6, 2e6) / 1e6;
const point = (g) => [degrees(g, 1), degrees(g, 44)];
const anyPoint = (g) => (g.chance(0.8) ? point(g) : [g.float(), g.float()]);
const places = (g, where) =>
  g.chance(0.1) ? g.many(100, 300, (at) => [point(g), `f${at}`]) : g.many(1, 4, () => [where(g), g.member()]);
const members = (g) => [g.pick([PLACES, g.key("zset")]), g.many(0, 4, () => g.member())];

const UNITS = { M: 1, KM: 1000, FT: 0.3048, MI: 1609.34 };
function lengths(g, count) {
  const unit = g.pick(Object.keys(UNITS));
  return [g.many(count, count, () => Math.floor(g.int(0, 400_000) / UNITS[unit])), unit];
}

function options(g, ...more) {
  const count = ["COUNT", g.integer()];
  return g.options(3, "WITHDIST", "WITHCOORD", "WITHHASH", "ASC", "DESC", "ANY", count, count, ...more);
}
const storing = (g) => options(g, ["STORE", FOUND], ["STORE", FOUND], ["STOREDIST", FOUND]);
const area = (g) => [
  g.chance(0.5) ? ["FROMMEMBER", g.member()] : ["FROMLONLAT", anyPoint(g)],
  g.chance(0.5) ? ["BYRADIUS", lengths(g, 1)] : ["BYBOX", lengths(g, 2)],
];

const isSorted = (words) =>
  hasOption(words, "ASC") ||
  hasOption(words, "DESC") ||
  (hasOption(words, "COUNT") && !hasOption(words, "ANY"));

/** `keys` are the first arguments. */
const search = (args, keys = [PLACES]) => ({
  args: (g) => [keys, args(g)],
  before: (g) => g.many(0, 1, () => ["geoadd", PLACES, places(g, point)]),
  after: () => [
    ["zrange", FOUND, 0, -1],
    ["del", FOUND],
  ],
  tame(words) {
    words.splice(1, keys.length, ...keys);
    for (const [at, word] of words.entries()) {
      if (word === "COUNT" && words[at + 1] > 0 && hasOption(words, "ANY")) words[at + 1] = "9999";
      if (keys.length === 1 && /^STORE/.test(word) && at + 1 < words.length) words[at + 1] = FOUND;
    }
    // When one of these is missing, Redis quotes the command's name in the caller's letter case.
    if (!words[0].startsWith("geosearch")) return;
    if (!words.some((word) => /^FROM/.test(word))) words.push("FROMMEMBER", "f1");
    if (!words.some((word) => /^BY/.test(word))) words.push("BYRADIUS", "9", "KM");
  },
  normalise: (reply, words) => (isSorted(words) ? byValue(reply) : unordered(byValue(reply))),
});

export const commands = {
  geoadd: (g) => [g.key("zset"), g.options(2, "NX", "XX", "CH"), places(g, anyPoint)],
  geopos: { args: members, normalise: byValue },
  geohash: members,
  geodist: (g) => [PLACES, g.member(), g.member(), g.maybe(g.pick(Object.keys(UNITS)))],
  geosearch: search((g) => [area(g), options(g, "STOREDIST", area(g)[0], area(g)[1])]),
  geosearchstore: search((g) => [area(g), options(g, "STOREDIST", "STOREDIST")], [FOUND, PLACES]),
  georadius: search((g) => [anyPoint(g), lengths(g, 1), storing(g)]),
  georadius_ro: search((g) => [point(g), lengths(g, 1), storing(g)]),
  georadiusbymember: search((g) => [g.member(), lengths(g, 1), storing(g)]),
  georadiusbymember_ro: search((g) => [g.member(), lengths(g, 1), options(g)]),
};
