import { seal } from "../../../support/payload.js";
import { hasOption, shape } from "../replies.js";
import { amount, keepAway } from "../time.js";

const PAYLOADS = [
  seal("\0\x01v"),
  seal("\0\xc0\xfb", 14),
  seal("\x02\x02\x01a\x01b"),
  seal("\x04\x01\x02f1\x01v"),
  seal("\x01\x02\x01a\x01a"),
  seal("\0\x01v", 15),
  seal("\x02\x00"),
  seal("\x02\x02\x01a\x01a"),
  seal("\0\x3fv"),
];

export const commands = {
  // Each side picks its own encoding. tests/redis/dump.test.js has each read the other's.
  dump: { args: (g) => [g.key()], normalise: shape },
  restore: {
    weight: 3,
    args: (g) => [
      g.key(),
      g.chance(0.5) ? 0 : amount(g, g.pick(["PX", "PXAT"])),
      g.pick(PAYLOADS),
      g.maybe("REPLACE"),
      g.options(2, "ABSTTL", ["IDLETIME", g.integer()], ["FREQ", g.pick([g.integer(), 255, 256])]),
    ],
    tame(words, g) {
      if (hasOption(words, "ABSTTL")) return;
      // A huge span could pass for an exact time, or overflow, which Redis allows and Brink refuses.
      keepAway(words, 2, g, "PX", Number(words[2]) > 1e13 ? 2 ** 64 : undefined);
    },
  },
};
