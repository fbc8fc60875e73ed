// Random numbers, formats, patterns and documents, beside a real Redis. SEED and CASES choose a run.
import { test } from "node:test";
import { Dice } from "../redis/differential/dice.js";
import { comparing } from "./libraries/compare.js";

const SEED = Number(process.env.SEED ?? 1);
const CASES = Number(process.env.CASES ?? 600);
const agree = comparing();

function check(name, probe) {
  test(`${name} (seed ${SEED})`, () => {
    const g = new Dice(SEED, []);
    return agree(Array.from({ length: CASES }, () => probe(g)));
  });
}

const bytes = (g, least, most) => String.fromCharCode(...g.many(least, most, () => g.int(0, 255)));

function number(g) {
  if (g.chance(0.3)) return g.integer();
  if (g.chance(0.3)) return `${g.int(-9999, 9999) / 2 ** g.int(0, 8)}`;
  return `${g.pick(["", "-"])}${g.text(1, 17, "0123456789999")}e${g.int(-25, g.chance(0.9) ? 5 : 290)}`;
}

function document(g, depth = 0) {
  const inner = () => document(g, depth + 1);
  const text = () => g.text(0, 6, 'abc/"\\\n\x01\xe9');
  switch (g.int(depth === 0 ? 4 : 0, depth > 3 ? 3 : 5)) {
    case 0:
      return g.pick([null, true, false]);
    case 1:
    case 2:
      return Number(number(g));
    case 3:
      return text();
    case 4:
      return g.many(0, 6, inner);
    default:
      return Object.fromEntries(g.many(0, 6, () => [text(), inner()]));
  }
}

function damaged(g, text, alphabet) {
  const at = g.int(0, text.length);
  return text.slice(0, at) + g.text(0, 2, alphabet) + text.slice(at + g.int(0, 2));
}

const PATTERN_PARTS = [
  ..."aaabb1 ...**++--??()^$%[]",
  ..."%a %d %s %W %p %. [ab] [^a] [a-c] [%d-] (a*) (.-) (%w+) () %1 %2 %b() %bab %f[a] %f[%W]".split(" "),
];
const searching = (expression) => (g) => [
  expression,
  g.text(0, 12, "aaaabbc1 ().]-"),
  g.text(0, 5, PATTERN_PARTS),
  g.text(0, 3, ["x", "%0", "%1", "%2", "%%"]),
];

check("numbers are read and written alike", (g) => [
  "tonumber(a), tostring(tonumber(a)), tonumber(b), tonumber(b, 16), bit.tobit(a), cmsgpack.pack(tonumber(a))",
  number(g),
  g.chance(0.5) ? g.float() : g.text(0, 6, "0019.eExXpf+- "),
]);

check("formats give the same text", (g) => {
  const precision = g.pick(["", ".", `.${g.int(0, 20)}`]);
  const spec = `%${g.text(0, 3, "-+ #0")}${g.pick(["", g.int(1, 25)])}${precision}${g.pick("diuoxXeEfgGgsqc")}`;
  return ["string.format(a, tonumber(b))", `<${spec}>`, number(g)];
});

check("find gives the same positions", searching("a:find(b, #c - 2)"));
check("gmatch gives the same matches", searching("each(a:gmatch(b))"));
check("gsub gives the same text", searching("a:gsub(b, c)"));

check("documents come through JSON and MessagePack alike", (g) => [
  "cjson.decode(a), cjson.encode(cjson.decode(a)), cmsgpack.pack(cjson.decode(a)), cmsgpack.unpack(cmsgpack.pack(cjson.decode(a)))",
  JSON.stringify(document(g)),
]);

check("damaged JSON gives the same value or error", (g) => [
  "cjson.decode(a)",
  damaged(g, JSON.stringify(document(g, 2)), '{}[]:,"\\u0-+.ex \0'),
]);

// Redis orders table keys by their address, so what may hold one is only measured.
check("random bytes are unpacked or refused alike", (g) => [
  "#cmsgpack.pack(0, cmsgpack.unpack(a))",
  g.many(1, 6, () => g.pick(["\x01", "\xc0", "\x92", "\x81", "\xa1a", "\xd1", bytes(g, 1, 2)])).join(""),
]);

check("records are packed and unpacked alike", (g) => {
  const format = g.text(0, 5, [..."<>! xbBhHlLTiIfd", "i3", "I7", "I12", "!2", "!4", "c1"]);
  const call = "struct.size(a), struct.pack(a, b, b, b, b, b), struct.unpack(a, c)";
  return [call, format, number(g), bytes(g, 20, 60)];
});

check("a sort leaves equal items in the same order", (g) => [
  "after({ a:byte(1, -1) }, table.sort, function(x, y) return x % 4 < y % 4 end), after({ a:byte(1, -1) }, table.sort)",
  bytes(g, 0, 30),
]);
