import { hasOption } from "../replies.js";

const SOURCE = "sort:source";
const NAMES = ["1", "2", "10", "-3", "2.5", "1e1", "a", "b", "ab"];
const GETS = ["#", "w:*", "h:*->f", "h:*->none", "h:*->", "w:*->f", "h:*", "*", "plain", "w:*:x"];

/** A small collection, with weights that differ as text: Redis leaves the order of equal ones open. */
function prepare(g) {
  const pool = NAMES.slice(0, g.pick([4, 6, 6, 9]));
  const names = g.many(0, 7, () => (g.chance(0.05) ? g.float() : g.pick(pool)));
  const weight = (at) => `${g.int(-3, 3)}.${"0".repeat(at + 1)}`;
  const absent = g.pick(names);
  const weights = [...new Set(names)].flatMap((name, at) =>
    name === absent
      ? [["del", `w:${name}`, `h:${name}`]]
      : [
          ["set", `w:${name}`, weight(at)],
          ["hset", `h:${name}`, "f", weight(at)],
        ],
  );
  const fill = g.pick([
    ["rpush", SOURCE, names],
    ["sadd", SOURCE, names],
    ["zadd", SOURCE, names.map((name) => [g.int(0, 3), name])],
  ]);
  return [["del", SOURCE], fill, ...weights];
}

const sort = {
  before: prepare,
  args: (g) => [
    g.chance(0.8) ? SOURCE : g.key(),
    g.options(
      5,
      "ASC",
      "DESC",
      "ALPHA",
      ["BY", g.pick(["w:*", "h:*->f", "nosort"])],
      ["GET", g.pick(GETS)],
      ["GET", g.pick(GETS)],
      ["LIMIT", g.chance(0.7) ? g.int(0, 3) : g.integer(), g.integer()],
      ["STORE", g.chance(0.8) ? g.key("list") : SOURCE],
    ),
  ],
  // Other keys would bring in the order of Redis's hash tables, and of its locale.
  tame(words) {
    if (!hasOption(words, "BY") && !hasOption(words, "ALPHA")) return;
    words[1] = SOURCE;
    for (const [at, word] of words.entries()) {
      if (word === "BY" && words[at + 1]?.includes("*") && words[at + 1] !== "h:*->f") words[at + 1] = "w:*";
    }
  },
};

export const commands = { sort, sort_ro: sort };
