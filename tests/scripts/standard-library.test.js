// Lua's own library, beside a real Redis.
import { test } from "node:test";
import { comparing, lines } from "./libraries/compare.js";

const agree = comparing();

test("numbers are read from text as in Redis", () =>
  agree(
    [
      ..."1 -1 +1 007 1. .5 . 1e3 1E+3 1e 1e- 1e999 1e-999 0x10 0XfF -0x1 0x 0x.8 0x1p4 0x1p 0xg".split(" "),
      ..."inf -Infinity infi nan nan(a) nan( 1_0 1,5 --1 9007199254740993 0xffffffffffffffffff zz -ff".split(
        " ",
      ),
      ...["", " ", " 1 ", "\v\f1\r\n", "1 2", "1\0x", "\x001", "\xc3\xa9", "1\xc3\xa9", "z".repeat(20)],
    ].flatMap((text) => [
      ["tonumber(a), tonumber(a, 10), tonumber(a, 2), tonumber(a, 16), tonumber(a, 36)", text],
      ["math.abs(a)", text],
      ["a + 1, 1 - a, a * a, a / 2, a % 2, a ^ 1, -a", text],
      ["(function(x) for i = x, x do return i end end)(a)", text],
    ]),
  ));

test("arithmetic on text that is no number fails, or calls a metamethod, as in Redis", () =>
  agree(lines`
    '\195\169' + 1
    -ARGV[9]
    (function(text) return 1 * text end)('1\195\169')
    (function(t) return -t.name end)({ name = '\195\169' })
    (function(t) return '1' / t end)({})
    '\195\169' + setmetatable({}, { __add = function(x) return x end })
    setmetatable({}, { __mod = function(_, y) return y end }) % '2'
    -setmetatable({}, { __unm = function() return 7 end })
    ('1'):rep(1e6) .. 'x' == 1, pcall(function() return (('1'):rep(1e5) .. ('x'):rep(1e5)) + 1 end)`));

test("the global functions convert and spread values as in Redis", () =>
  agree(lines`
    tostring(1e14), tostring(1e15), tostring(99999999999999.9), tostring(0.1), tostring(1e-4), tostring(1e-5)
    tostring(2^53), tostring(-1/0), tostring(tonumber('-0')), tostring(tonumber('nan')), tostring(1700000000000)
    tostring(nil), tostring(true), tostring('a'), tostring(setmetatable({}, { __tostring = function() return 'x' end }))
    tostring()
    tonumber(nil), tonumber({}), tonumber(11, 2), tonumber('11', '8')
    tonumber()
    tonumber('1', 1)
    tonumber({}, 16)
    select(2, 'a', 'b', 'c')
    select(-1, 'a', 'b'), select('1', 5), select('#x', nil, nil), select(9, 1)
    select(0)
    select(-3, 1)
    unpack({ 1, 2, 3 }, 2)
    unpack({ 1, 2, 3 }, '-1', 1)
    unpack({ 1 }, 3, 2)
    unpack({ 1, 2 }, 2^32 + 1, 2^32 + 2)
    select('#', unpack({}, 1, 7997))
    unpack({}, 1, 7998)
    unpack({}, -2^31, 2^31 - 1)
    unpack()`));

test("a list of variables takes all its values from `...`", () =>
  agree(lines`
    (function(...) local x, y, z = ... return x, y, z end)(1, 2)
    (function(...) local x, y, z x, y, z = ... return x, y, z end)(1, 2, 3)
    (function(...) local t = {} t.x, t[1], t.z = 0, ... return t end)(1, 2)
    (function(...) local t = {} for k, v in ... do t[#t + 1] = { k, v } end return t end)(ipairs({ 5, 6 }))
    (function(...) local t = {} for k, v in next, ... do t[#t + 1] = { k, v } end return t end)({ 5, 6 })`));

test("strings are cut and built as in Redis", () =>
  agree(lines`
    ('hello'):sub(2), ('hello'):sub(-3, -2), ('hello'):sub(0), ('hello'):sub(4, 2), ('hello'):sub(1, 5/2)
    ('abc'):sub(2^32 + 2), ('abc'):sub(1, 2^32), ('abc'):sub(1, 2^63), ('abc'):sub(-1/0, 2), string.sub(12345, '2', 3)
    ('abc'):sub()
    ('abc'):byte(), ('abc'):byte(-1), ('abc'):byte(0, 9)
    ('abc'):byte(4)
    ('abc'):byte(-9)
    ('a'):rep(9000):byte(1, -1)
    string.char(), string.char(0, 65.9, '255')
    string.char(256)
    string.char(-1)
    ('ab'):rep(3), ('ab'):rep(0), ('ab'):rep(-1), ('a'):rep(2^32 + 2), ('abc'):rep(7)
    ('a'):rep({})
    ('aB\233\0c'):upper(), ('aB\201\0C'):lower(), ('ab\0'):reverse(), ('a\0'):len(), string.len(1.5)
    string.len()
    getmetatable('').__index == string`));

test("string.format writes as in Redis", () =>
  agree(
    lines`
    '%d %i %5d|%-5d|%05d %+d % d %.3d %.0d', 1, -2.9, 3, 4, -5, 6, 7, 8, 0
    '%d %d %d %d', 2^53, 2^63, -1/0, '12'
    '%x %X %#x %#o %o %u %x %x', 255, 255, 255, 8, 0, 2^63, -1, 2^64
    '%f %.0f %.0f %.2f %#.0f %10.3f|%-10.1f|%010.2f', 1/3, 0.5, 1.5, 2.675, 1, math.pi, 1, -1.5
    '%e %.0e %E %g %g %g %G %#g %.17g %.0g', 1234.5, 15, 1e-300, 100000, 1e6, 1e-5, 1e-10, 1, 0.1, 25
    '%.99f %99.99f', 5e-324, 1e308
    '%05f %+f %E', 1/0, 1/0, -1/0
    '%s %s %5s|%-5s|%.2s %05s', 'a', 1.5, 'b', 'c', 'def', 'g'
    '%s|%s|%.3s', 'a\0b', ('a\0'):rep(50), ('b'):rep(200)
    '%c%c%3c|%-3c|%c', 65, 0, 0, 0, 321
    '%q %q', 'a"\\\n\r\0\1\255', 1
    '100%% \0 %%'
    '%s', nil
    '%s', {}
    '%d'
    '%d', 'x'
    '%y', 1
    '%', 1
    '%a', 1
    '%ld', 1
    '%100d', 1
    '%.100f', 1
    '%------d', 1`.map((list) => `string.format(${list})`),
  ));

test("patterns match as in Redis", () =>
  agree(lines`
    ('bull:q:12'):match('(.*):(%d+)$')
    ('a.b'):find('.', 1, true)
    ('abc'):find('', 10)
    ('abc'):find('b', -2)
    ('abc'):find('()(b)()')
    ('abc'):find('^b'), ('abc'):find('^b', 2)
    ('f(a(b)c)d'):match('%b()'), ('"a"b"'):match('%b""'), ('THE (quick) fox'):find('%f[%a]%a+', 5)
    ('abab'):match('(ab)%1'), ('a]-'):match('[]-]+'), ('a^$b'):match('a^$b'), ('\0'):match('%z')
    ('a\0b'):match('a\0c'), ('a\0b'):find('a\0.'), ('a\0b'):find('.\0c')
    #('a'):rep(300):match(('a?'):rep(300))
    #('a'):rep(1e6):match('.-$'), ('a'):rep(1e6):find('b'), #('a'):rep(1e6):match('^(a*)$')
    each(('a=1, b=2'):gmatch('(%w+)=(%w+)')), each(('abc'):gmatch('')), each(('^a'):gfind('^a'))
    ('hello'):gsub('l', 'L', 1)
    ('abc'):gsub('', '-')
    ('abc'):gsub('%w*', '<%0%1%%%a>')
    ('abc'):gsub('()b', '%1')
    ('aaa'):gsub('^a', 5)
    ('abc'):gsub('.', { a = 1, b = false })
    ('abc'):gsub('.', setmetatable({}, { __index = function(_, key) return key:upper() end }))
    ('abc'):gsub('(a)(b)', function(x, y) return y .. x end)
    ('a'):gsub('a', 'b', 0)
    ('a'):gsub('a', '%')
    ('a'):gsub('a', '%2')
    ('a'):gsub('a', true)
    ('a'):gsub('a', { a = {} })
    ('a'):find('[a')
    ('a'):find('%')
    ('a'):find('(a')
    ('a'):match('a)')
    ('a'):find('%b')
    ('a'):find('%fa')
    ('a'):find('%1')
    ('a'):find('%0')
    ('a'):find(('()'):rep(33))`));

test("tables are joined, shifted and sorted as in Redis", () =>
  agree(lines`
    table.concat({ 1, 'a', 0.1, 1e15 }, ', '), table.concat({}), table.concat({ 1, 2, 3 }, 0, '2', 3)
    table.concat({ 1, {} })
    table.concat({ 1 }, '', 1, 3)
    table.concat({}, {})
    table.concat()
    after({ 1, 2 }, table.insert, 'x')
    after({ 1, 2 }, table.insert, 1, 'x')
    after({ 1, 2 }, table.insert, 5, 'x')
    after({ 1, 2 }, table.insert, -1, 'x')
    table.insert({})
    table.insert({}, 1, 2, 3)
    table.insert(nil, 1)
    table.insert(cjson, 1)
    after({ 1, 2, 3 }, table.remove)
    after({ 1, 2, 3 }, table.remove, 1)
    after({ 1, 2, 3 }, table.remove, 5)
    after({ 1, 2, 3 }, table.remove, 0)
    after({}, table.remove)
    after({ 3, 1, 2, -1/0 }, table.sort), after({ 'b', 'a\0b', 'B', 'a', '\255' }, table.sort)
    after({ 'bb', 'a', 'cc', 'd', 'ee', 'f' }, table.sort, function(x, y) return #x < #y end)
    after({ 1, 2, 3 }, table.sort, rawequal)
    table.sort({ 1, 'a' })
    table.sort({ {}, {} })
    table.sort({ 1, 2 }, 1)
    table.sort({ 1, 2, 3, 4, 5 }, function() return true end)
    table.getn({ 1, 2 }), table.maxn({ 1, [7.5] = 1 }), table.foreach({ a = 1 }, type), table.foreachi({ 5 }, math.max)
    table.foreach({})
    table.setn({}, 1)`));

test("math computes as in Redis", () =>
  agree(lines`
    math.floor(1.7e12) * math.floor(1e7), math.floor(-0.5), math.ceil(-0.5), math.ceil('1.2'), math.abs(-1/0)
    math.fmod(-7, 3), math.mod(7, -3), math.fmod(1, 0), math.sqrt(2), math.pow(2, 0.5), math.pow(10, 15)
    math.max(1, '3', 2), math.min(1, -1), math.huge, math.pi, math.deg(1), math.rad(1)
    math.log(1), math.log(0), math.log10(1000), math.exp(0), math.sqrt(-1), math.acos(2)
    ('%.14g '):rep(6):format(math.sin(1), math.cos(1), math.tan(1), math.asin(0.5), math.acos(0.5), math.atan(2))
    ('%.14g '):rep(6):format(math.sinh(1), math.cosh(1), math.tanh(1), math.atan2(1, -2), math.exp(1), math.log(10))
    math.modf(-3.25)
    math.modf(-3)
    math.modf(1/0)
    math.frexp(5e-324)
    math.frexp('12')
    math.ldexp(1, 1023), math.ldexp(1, -1074), math.ldexp(1, 2^31 - 1), math.ldexp(1, -2^31)
    math.max()
    math.floor({})
    math.randomseed(0), math.random(), math.random(100), math.random(-5, 5)
    math.randomseed(-5), math.random(), math.randomseed(1700000000000), math.random(2^31 - 1)
    math.random(0)
    math.random(2, 1)
    math.random(1, 2, 3)`));
