const some = (g, most) => g.many(0, most, () => g.step(true)).flat();

export const commands = {
  multi: {
    weight: 3,
    before: (g) => g.maybe(["watch", g.keys()], ...some(g, 3)),
    args: () => [],
    after: (g) => [...some(g, 4), [g.chance(0.9) ? "exec" : "discard"]],
  },
  exec: { before: (g) => g.maybe(["multi"], ...some(g, 2)), args: () => [], after: () => [["discard"]] },
  discard: () => [],
  watch: (g) => g.keys(),
  unwatch: () => [],
};
