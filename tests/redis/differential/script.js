// Draws commands from the generators, and breaks some of them.
import { groups, specs, types } from "./catalogue.js";
import { Dice } from "./dice.js";

const BROKEN_SHARE = 0.2;
/** Commands of other groups, which change types and deadlines under the group that is being tested. */
const FOREIGN_SHARE = 0.15;

/** Each changes `words` at or after `at`, which is never the name. `other` is a second draw of the arguments. */
const MUTATIONS = [
  (words, at, g) => words.splice(at, 1, g.junk()),
  (words, at, g) => words.splice(at, 1, g.junk()),
  (words, at, g) => words.splice(at, 0, g.junk()),
  (words, at) => words.splice(at, 1),
  (words, at) => words.splice(at),
  (words, at) => words.push(...words.splice(at, 1)),
  (words, at, _, other) => words.push(...other.slice(at - 1)),
  (words, _, g) => g.chance(0.2) && words.splice(0, 1, `${words[0]}${g.pick(["?", " ", "?\0", "\r\n"])}`),
];

const toWords = (parts) => parts.flat(Number.POSITIVE_INFINITY).map(String);
const weighted = (names) => names.flatMap((name) => Array(specs.get(name).weight ?? 1).fill(name));

export class Script extends Dice {
  #all;
  #own;

  constructor(seed, group) {
    super(seed, [...types.keys()]);
    if (group !== "all" && !groups.has(group))
      throw new Error(`the groups are ${[...groups.keys()]} and all`);
    // The other groups run on the default build, which has no scripts.
    const leftOut = group === "all" || group === "scripts" ? [] : groups.get("scripts");
    this.#all = weighted([...specs.keys()].filter((name) => !leftOut.includes(name)));
    this.#own = group === "all" ? this.#all : weighted(groups.get(group));
  }

  /** One command of any group or of the one under test, with those that go around it. */
  step(anyGroup = this.chance(FOREIGN_SHARE)) {
    const name = this.pick(anyGroup ? this.#all : this.#own);
    const { args, before, after, tame } = specs.get(name);
    const words = toWords([name, args(this)]);
    if (this.chance(BROKEN_SHARE)) {
      this.pick(MUTATIONS)(words, this.int(1, words.length), this, toWords(args(this)));
    }
    tame?.(words, this);
    // Generators write options in capitals, which sets them apart from data.
    const cased = words.map((word, at) =>
      at === 0 || /^[A-Z]{2,20}$/.test(word) ? this.#recase(word) : word,
    );
    return [...(before?.(this) ?? []), cased, ...(after?.(this) ?? [])].map(toWords);
  }

  /** A command that makes a key of some type. */
  create() {
    const [family, { create }] = this.pick([...types]);
    return toWords(create(this, this.key(family)));
  }

  #recase(word) {
    if (this.chance(0.7)) return word;
    return word.replace(/[a-z]/gi, (letter) =>
      this.chance(0.5) ? letter.toUpperCase() : letter.toLowerCase(),
    );
  }
}
