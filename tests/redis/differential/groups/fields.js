import { hasOption } from "../replies.js";
import { amount, closeInTime, expiryOption, keepAway, tameExpiryOptions } from "../time.js";

const key = (g) => g.key("hash");
const counted = (items) => ["FIELDS", items.length, items];
const fields = (g) =>
  counted(g.chance(0.04) ? g.many(20, 300, (at) => `f${at}`) : g.many(1, 4, () => g.member()));
const refill = (g) => g.maybe(["hset", key(g), g.many(1, 4, () => [g.member(), g.value()])]);
const anyOrder = (g, ...parts) => (g.chance(0.8) ? parts : parts.reverse());

const expire = (unit) => ({
  before: refill,
  args: (g) => [key(g), amount(g, unit), anyOrder(g, g.options(2, "NX", "XX", "GT", "LT"), fields(g))],
  tame(words, g) {
    if (unit.endsWith("AT")) return;
    // The same amount twice is a tie only within one millisecond, so comparisons get a fresh one.
    keepAway(words, 2, g, unit, hasOption(words, "GT") || hasOption(words, "LT") ? 2 ** 63 : undefined);
  },
});
const read = (unitMs) => ({
  args: (g) => [key(g), fields(g)],
  same: (ours, theirs) =>
    ours.length === theirs.length &&
    ours.every((time, at) => time === theirs[at] || closeInTime(unitMs)(time, theirs[at])),
});

export const commands = {
  hexpire: expire("EX"),
  hpexpire: expire("PX"),
  hexpireat: expire("EXAT"),
  hpexpireat: expire("PXAT"),
  httl: read(1000),
  hpttl: read(1),
  hexpiretime: read(1000),
  hpexpiretime: read(1),
  hpersist: (g) => [key(g), fields(g)],
  hgetdel: (g) => [key(g), fields(g)],
  hgetex: {
    args: (g) => [key(g), anyOrder(g, g.options(2, "PERSIST", expiryOption(g), expiryOption(g)), fields(g))],
    tame: tameExpiryOptions,
  },
  hsetex: {
    weight: 2,
    args: (g) => [
      key(g),
      anyOrder(
        g,
        g.options(2, "FNX", "FXX", "KEEPTTL", expiryOption(g), expiryOption(g)),
        counted(g.many(1, 3, () => [g.member(), g.value()])),
      ),
    ],
    tame: tameExpiryOptions,
  },
};
