// cjson, cmsgpack, bit and struct, beside a real Redis.
import { test } from "node:test";
import { comparing, lines } from "./libraries/compare.js";

const agree = comparing();

test("cjson encodes values as Redis does", () =>
  agree(
    lines`
    nil
    true
    cjson.null
    {}
    { {}, { {} } }
    { 1, 'two', false, cjson.null }
    { name = 'a', id = 7, tags = { 'x' }, opts = { delay = 0, attempts = 3 } }
    { 1, 2, x = 3 }
    { 1, nil, 3 }
    { [10] = 1 }
    { [11] = 1 }
    { [0] = 1 }
    { [-1] = 1 }
    { [1.5] = 1 }
    { [2^31 - 1] = 1 }
    { [2^40] = 1 }
    { [1/0] = 1 }
    { [true] = 1 }
    { [{}] = 1 }
    { type }
    '\0\1\8\9\10\12\13\31 "/\\\127\128\255'
    { 0.1, 1/3, 1e14, 1e15, 2^53, -2^31, 1e-5, 123456789012345, 1700000000000, 1e308, 5e-324 }
    tonumber('-0')
    1/0
    0/0
    nest(1000)
    nest(1001)
    setmetatable({}, { __is_cjson_array = true })
    setmetatable({ 1, 2, a = 1 }, { __is_cjson_array = true })
    setmetatable({}, { __index = { 1 } })
    1, 2`.map((value) => `cjson.encode(${value})`),
  ));

test("cjson decodes text, and names what is wrong with it, as Redis does", () =>
  agree(
    [
      ...lines`
      null
      [true,false,null]
      {"a":{"b":[1,2,{"c":null}]},"":0,"a":2}
      { "a" : [ ] , "b" : { } }
      "\"\\\/\b\f\n\r\t\u0000\u00e9\u20AC\ud83d\ude00"
      [0,-0,1.5,1e3,1E-2,-.5,1.,01,+1,0x10,0x1p-1,1e999,9007199254740993]
      [inf,-Infinity,NaN,nan(1),-nan]
      {"a":1,}
      {"a" 1}
      {"a":1 1}
      {1:1}
      {"a":}
      [1 2]
      [1,]
      [:]
      [}
      1 2
      1 "a"
      {} true
      "a
      "a\
      "a\x"
      "\u12"
      "\ud800"
      "\udc00"
      "\ud800\u0041"
      -
      +
      .5
      1e
      0x
      tru
      nul
      True
      infinit
      'a'`,
      ...["", " ", "1\0", "\0", "12\0x", '"a\0b"', '"\n\xff"', "\t\r\n1\n", "\v1", "\xef\xbb\xbf1"],
      ...[1000, 1001].map((depth) => "[".repeat(depth) + "]".repeat(depth)),
    ].flatMap((text) => [
      ["cjson.decode(a)", text],
      ["json.decode_invalid_numbers(false), json.decode(a)", text],
    ]),
  ));

test("cjson has Redis's settings", () =>
  agree(lines`
    cjson._NAME, cjson._VERSION, cjson.null, type(cjson.null), cjson.decode('null') == cjson.null
    cjson.decode(5), cjson.encode(cjson.decode('[]'))
    cjson.decode({})
    cjson.decode()
    cjson.encode()
    json.encode_sparse_array()
    json.encode_max_depth(), json.decode_max_depth(), json.encode_number_precision(), json.encode_keep_buffer()
    json.encode_invalid_numbers(), json.decode_invalid_numbers(), json.decode_array_with_array_mt()
    json.encode_sparse_array(true), json.encode({ [20] = 1 }), cjson.encode_sparse_array()
    json.encode_sparse_array(false, 0), json.encode({ [20] = 1 })
    json.encode_sparse_array('on', 1, 2), json.encode({ [3] = 1 }), json.encode({ [2] = 1 })
    json.encode_sparse_array(nil, -1)
    json.encode_sparse_array(1)
    json.encode_max_depth(2), json.encode(nest(2))
    json.encode_max_depth(2), json.encode(nest(3))
    json.decode_max_depth('2'), json.decode('[ [ { } ] ]')
    json.encode_max_depth(0)
    json.encode_max_depth(1, 2)
    json.encode_max_depth(true)
    json.encode_number_precision(3), json.encode({ 1234, 1/3, 100, [0.12345] = 1 })
    json.encode_number_precision(15)
    json.encode_keep_buffer('off'), json.encode(1)
    json.encode_keep_buffer('null')
    json.encode_keep_buffer({})
    json.encode_invalid_numbers('null'), json.encode({ 0/0, 1/0 })
    json.encode_invalid_numbers(true), json.encode({ 0/0, 1/0, -1/0 })
    json.decode_array_with_array_mt(true), json.encode(json.decode('[[],{}]')), getmetatable(json.decode('[]'))
    json.encode_max_depth(5), json.new().encode_max_depth()`));

test("cmsgpack packs and unpacks as Redis does", () =>
  agree(lines`
    cmsgpack.pack()
    cmsgpack.pack(nil, true, false, type, cjson.null, {})
    cmsgpack.pack(0, 127, 128, 255, 256, 65535, 65536, 2^32 - 1, 2^32, 2^53, 2^63, 2^64)
    cmsgpack.pack(-1, -32, -33, -128, -129, -32768, -32769, -2^31, -2^31 - 1, -2^63, -2^64)
    cmsgpack.pack(1.5, 0.1, 1/0, -1/0, 1e300, tonumber('-0'), tonumber('nan'))
    cmsgpack.pack('', ('a'):rep(31), ('a'):rep(32), ('a'):rep(255), ('a'):rep(256))
    cmsgpack.pack(('a'):rep(65535)):sub(1, 6), cmsgpack.pack(('a'):rep(65536)):sub(1, 6)
    cmsgpack.pack({ ('a'):rep(15):byte(1, -1) }, { ('a'):rep(16):byte(1, -1) })
    cmsgpack.pack(cjson.decode('[' .. ('1,'):rep(65535) .. '1]')):sub(1, 6)
    cmsgpack.pack({ [2] = 1 }, { 1, 2, x = 1 }, { [1.5] = 1 }, { [2^31] = 1 }, { [0] = 1 }, { [true] = {} })
    cmsgpack.pack(nest(16), nest(17), nest(18))
    cmsgpack.pack((after({}, function(t) t.self = t end)))
    cmsgpack.unpack('')
    cmsgpack.unpack('\1\192\194\195\255\161a')
    cmsgpack.unpack('\204\255\205\1\2\206\255\0\0\0\207\255\255\255\255\255\255\255\255')
    cmsgpack.unpack('\208\128\209\128\0\210\128\0\0\0\211\128\0\0\0\0\0\0\0\208\1')
    cmsgpack.unpack('\217\1a\218\0\1b\219\0\0\0\1c\220\0\1\1\221\0\0\0\1\2\222\0\1\1\2\223\0\0\0\1\3\4')
    cmsgpack.unpack('\153\161a\160\161b\1\192\192\192\192\161c')
    cmsgpack.unpack('\147\1\192\3'), cmsgpack.unpack('\148\1\2\3\192')
    cmsgpack.unpack('\196\1a')
    cmsgpack.unpack('\193')
    cmsgpack.unpack('\212\1a')
    cmsgpack.unpack('\146\1')
    cmsgpack.unpack('\203\1')
    cmsgpack.unpack('\219\255\255\255\255a')
    cmsgpack.unpack('\221\255\255\255\255')
    cmsgpack.unpack('\223\255\255\255\255')
    cmsgpack.unpack('\129\192\1')
    cmsgpack.unpack('\129\202\127\192\0\0\1')
    cmsgpack.unpack(('\1'):rep(9000))
    cmsgpack.unpack(12)
    cmsgpack.unpack({})
    cmsgpack.unpack_one('\1\2\3')
    cmsgpack.unpack_one('\1\2\3', 2)
    cmsgpack.unpack_one('\1\2\3', 3)
    cmsgpack.unpack_one('\1\2\3', 4)
    cmsgpack.unpack_one('\1\2\3', -1)
    cmsgpack.unpack_limit('\1\2\3', 2)
    cmsgpack.unpack_limit('\1\2\3', 5, 1)
    cmsgpack.unpack_limit('\1\2\3', 0)
    cmsgpack.unpack_limit('\1\2\3', 0, 1)
    cmsgpack.unpack_limit('\1\2\3', -2, 1)
    cmsgpack.unpack_limit('\1\2\3')`));

test("bit works on 32 bits as Redis does", () =>
  agree(lines`
    bit.tobit(1.5), bit.tobit(2.5), bit.tobit(-1.5), bit.tobit(2^31), bit.tobit(2^32 + 5), bit.tobit(2^53 + 2)
    bit.tobit(1e300), bit.tobit(1/0), bit.tobit('0x10')
    bit.band(7), bit.band(7, '3', 2), bit.bor(1, 2, 2^31), bit.bxor(5, 3, -1), bit.bnot(0), bit.bswap(305419896)
    bit.lshift(1, 31), bit.lshift(1, 32), bit.rshift(-1, 1), bit.arshift(-8, 1), bit.rol(-2, 33), bit.ror(1, -1)
    bit.tohex(255), bit.tohex(-1, -4), bit.tohex(1, 20), bit.tohex(1, 0), bit.tohex(171, -2^31)
    bit.tohex(1, nil)
    bit.band()
    bit.bor(1, 'x')
    bit.lshift(1)`));

test("struct lays out records as Redis does", () =>
  agree(lines`
    struct.pack('>bBhHlLTiI3fd', -1, 1, 2, 3, 4, 5, 6, 7, 8, 1.5, 1.5)
    struct.pack('!bxi8b!2i4 c2c0sh', 1, 2, 3, 4, 'abc', 'xy', 'z', 1)
    struct.pack('i0i16>i16', 1, -2, -2), struct.pack('!4bi3', 1, 1), struct.pack('s', 'a\0b')
    struct.pack('LLLb', 2^63, 2^64, -1.5, 257)
    struct.pack('i33', 1)
    struct.pack('!3i', 1)
    struct.pack('y', 1)
    struct.pack('c5', 'a')
    struct.pack('ii', 1)
    struct.pack('c99999999999', 'a')
    struct.size('!bd'), struct.size('c'), struct.size('!bi16'), struct.size(''), struct.size('c2000000000c2000000000c2000000000')
    struct.size('s')
    struct.size('c0')
    struct.unpack('>hH<i3', '\255\254\255\254\0\0\128')
    struct.unpack('i9I8i0', '\1\0\0\0\0\0\0\0\1\255\255\255\255\255\255\255\255')
    struct.unpack('>fd', struct.pack('>fd', 0.1, 0.1))
    struct.unpack('sxs', 'a\0-\0')
    struct.unpack('bc0', '\1ab')
    struct.unpack('c1c0', '1ab')
    struct.unpack('bc0', '\9ab')
    struct.unpack('bc0', '\255ab')
    struct.unpack('c0', 'a')
    struct.unpack('i', 'a')
    struct.unpack('s', 'a')
    struct.unpack('b', 'ab', 2)
    struct.unpack('b', 'ab', 0)
    struct.unpack('b', 'ab', -1)
    struct.unpack('', 'ab', 9)
    struct.unpack(('b'):rep(9000), ('b'):rep(9000))`));
