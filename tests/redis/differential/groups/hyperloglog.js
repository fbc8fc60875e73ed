// Counters are strings, so the end of each round compares their stored bytes.
const element = (g) => g.int(0, 1_000_000);
const elements = (g) =>
  g.chance(0.05) ? g.many(200, 1200, () => element(g)) : g.many(0, 3, () => g.value());

export const commands = {
  pfadd: { weight: 4, args: (g) => [g.key("counter"), g.chance(0.5) ? element(g) : elements(g)] },
  pfcount: { weight: 2, args: (g) => (g.chance(0.5) ? [g.key("counter")] : g.keys("counter")) },
  pfmerge: {
    args: (g) => g.keys("counter"),
    after: (g) => g.maybe([g.pick(["get", "del"]), g.key("counter")]),
  },
};
