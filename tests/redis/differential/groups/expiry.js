import { hasOption } from "../replies.js";
import { amount, closeInTime, keepAway } from "../time.js";

const expire = (unit) => ({
  before: (g) => g.maybe(g.create()),
  args: (g) => [g.key(), amount(g, unit), g.options(2, "NX", "XX", "GT", "LT")],
  tame(words, g) {
    if (unit.endsWith("AT")) return;
    // The same amount twice is a tie only within one millisecond, so comparisons get a fresh one.
    const compares = hasOption(words, "GT") || hasOption(words, "LT");
    keepAway(words, 2, g, unit, compares ? 2 ** 63 : undefined);
  },
});
const read = (unitMs) => ({ args: (g) => [g.key()], same: closeInTime(unitMs) });

export const commands = {
  expire: expire("EX"),
  pexpire: expire("PX"),
  expireat: expire("EXAT"),
  pexpireat: expire("PXAT"),
  ttl: read(1000),
  pttl: read(1),
  expiretime: read(1000),
  pexpiretime: read(1),
  persist: (g) => [g.key()],
};
