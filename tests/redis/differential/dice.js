// The `g` that generators draw from. Strings are Latin-1: one character a byte.

const EDGES = [31n, 32n, 53n, 62n, 63n, 64n].flatMap((bits) =>
  [-1n, 0n, 1n].flatMap((step) => [`${2n ** bits + step}`, `${-(2n ** bits) + step}`]),
);
const NEARLY_NUMBERS = ["", " 1", "1 ", "+1", "01", "-0", "-", "1.0", "1e2", "0x10", "1\0", "1\n", "one"];
const ODD_FLOATS =
  `inf -inf +Infinity infin nan . .5 5. -.0 1e 1e+ e1 1.2.3 1e308 1e-320 1e4932 2e4932 -1e4932
  1e-4940 1e-4951 1e-5000 1e99999999999999999999 0e99999999999999999999 0x 0x1p-2 0X.8P1 0x1.8 1_0`.split(
    /\s+/,
  );
/** Around the limits of packed collections, one-byte lengths, copied strings and inline values. */
const LENGTHS = [31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 257, 1000];
const LONG_LENGTHS = [65_535, 65_536, 70_000];
const ODD_KEYS = ["", "\xff\0\r\n", "a*[b]", "k".repeat(300)];
const LONG_KEY = "K".repeat(65_536);
const GLOB_PARTS = [..."**??[]^-\\:012ahs", "[a-h]", "[^s]", "[2-0]", "\\*", "hash", "string", "f1", "\xff"];

export class Dice {
  #state;
  #families;

  /** `families` are the prefixes of the pool's keys. */
  constructor(seed, families) {
    this.#state = Math.imul(seed, 0x2545f491);
    this.#families = families;
  }

  /** A whole number from `least` to `most`, which are less than 2^32 apart. */
  int(least, most) {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return least + (((bits ^ (bits >>> 15)) >>> 0) % (most - least + 1));
  }

  chance(share) {
    return this.int(0, 9999) < share * 10_000;
  }

  pick(items) {
    return items[this.int(0, items.length - 1)];
  }

  many(least, most, make) {
    return Array.from({ length: this.int(least, most) }, (_, at) => make(at));
  }

  /** The words, or none. */
  maybe(...words) {
    return this.chance(0.5) ? words : [];
  }

  /** Up to `most` of the options, in any order and with repeats. */
  options(most, ...options) {
    return this.many(0, most, () => this.pick(options));
  }

  text(least, most, alphabet) {
    return this.many(least, most, () => this.pick(alphabet)).join("");
  }

  /** Mostly a key of that family, and otherwise any key of the pool. */
  key(family) {
    if (family && this.chance(0.9)) return `${family}:${this.int(0, 2)}`;
    if (this.chance(0.15)) return this.chance(0.03) ? LONG_KEY : this.pick(ODD_KEYS);
    return `${this.pick(this.#families)}:${this.int(0, 2)}`;
  }

  keys(family) {
    return this.many(1, 4, () => this.key(family));
  }

  /** A field or member, from few enough that they meet. */
  member() {
    if (this.chance(0.9)) return `f${this.int(0, this.chance(0.8) ? 5 : 600)}`;
    return this.pick(["", "7", "-1", "07", "\0\xfe", "m".repeat(64), "m".repeat(65)]);
  }

  value() {
    if (this.chance(0.4)) return this.chance(0.7) ? this.integer() : this.float();
    if (this.chance(0.75)) return this.text(0, 12, this.chance(0.7) ? "abc" : "a\0\r\n\x80\xc3\xa9\xff '");
    const length = this.pick(this.chance(0.05) ? LONG_LENGTHS : LENGTHS);
    return "".padEnd(length, this.text(1, 7, "abcxyz\xe9"));
  }

  /** Mostly small, and otherwise at the edge of an integer type. */
  integer() {
    return this.chance(0.8) ? `${this.int(-12, 12)}` : this.pick(EDGES);
  }

  float() {
    if (this.chance(0.1)) return this.pick(ODD_FLOATS);
    if (this.chance(0.2)) return this.integer();
    const digits = () => this.text(1, this.pick([1, 3, 25]), "01234567890599");
    const exponent = this.chance(0.25) ? `${this.pick("eE")}${this.int(-30, 30)}` : "";
    return `${this.pick(["", "", "-", "+"])}${digits()}.${digits()}${exponent}`;
  }

  glob() {
    return `${this.text(0, 4, GLOB_PARTS)}${this.pick(["", "*"])}`;
  }

  /** A word that is wrong in most places. */
  junk() {
    if (this.chance(0.3)) return this.chance(0.5) ? this.value() : this.key();
    return this.pick(this.pick([EDGES, NEARLY_NUMBERS, ODD_FLOATS, ["0", "-1", "1"]]));
  }
}
