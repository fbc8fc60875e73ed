// The same scripts on Brink and on a real Redis, in both protocols.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inspect } from "node:util";
import { open } from "brinkdb/lua";
import { serve } from "brinkdb/node";
import { speaking } from "../redis/differential/transports.js";
import { startRedis } from "../support/redis.js";

const db = open();
const servers = [await serve(db, { port: 0 }), await startRedis()];
after(() => Promise.all([servers[0].close().then(() => db.close()), servers[1].stop()]));

const lines = (text) => text.trim().split(/\s*\n\s*/);
const scripts = (text) => lines(text).map((line) => ["eval", line.replaceAll("¶", "\n"), "1", "k", "a", "7"]);
const library = (body, name = "lib") => ["function", "load", `#!lua name=${name}\n${body}`];
const commands = (text) => text.split(/,\s+/).map((line) => line.split(" "));
const chain = (operand, operator, count) => Array(count).fill(operand).join(operator);

const CASES = {
  "results become replies": scripts(`
    return {1, 2.9, -2.9, 'a', true, false, {}, {{1}}, nil, 5}
    return 2^53, 1
    return {KEYS, ARGV, print == nil}
    return {ok = 'fine\\r\\nnow'}
    return {{ok = 'OK'}, {err = 'MINE bad'}, {err = 'x'}, {err = 1}, function() end}
    return {{double = 1.5}, {double = 1/0}, {big_number = '123'}, {map = {a = 1}}, {set = {a = true}}}
    return {verbatim_string = {format = 'md', string = 'text'}}
    redis.setresp(3) return {true, false}
    return setmetatable({}, {__index = function() return 1 end})
    return {redis.error_reply('x'), redis.error_reply('-MY thing\\r\\n'), redis.error_reply(), redis.error_reply('')}
    return {redis.status_reply('x'), redis.status_reply(1), redis.sha1hex(''), redis.sha1hex(12)}`),
  "replies become values": scripts(`
    redis.call('hset', 'h', 'f', 1) redis.call('sadd', 's', 'm') redis.call('zadd', 'z', 1.5, 'm')
    return {redis.call('hgetall', 'h'), redis.call('smembers', 's'), redis.call('zscore', 'z', 'm')}
    redis.setresp(3) return {redis.call('hgetall', 'h').map.f, redis.call('smembers', 's'), redis.call('zscore', 'z', 'm')}
    redis.setresp(3) return {type(redis.call('get', 'none')), redis.call('info', 'none')}
    return {redis.call('get', 'none') == false, redis.call('ping').ok, redis.pcall('incr', 'h').err}
    local t = {} for i, n in ipairs{1234567890123456, 2^53, 0.1, 1e15, 1e100, -5, 1/3} do t[i] = redis.call('echo', n) end return t
    return {redis.call('blpop', 'none', 0), redis.call('blmove', 'none', 'x', 'left', 'left', 0), redis.call('bzpopmin', 'none', 0)}
    return redis.call('xread', 'block', 0, 'streams', 'none', '$')
    redis.call('select', 3) return redis.call('set', 'k', 'elsewhere')
    return {redis.call('get', 'k'), redis.call('publish', 'c', 'm'), #redis.call('time')}`),
  "errors say what and where": scripts(`
    return (
    ¶¶error('boom')
    error({err = 'MINE boom'})
    error({})
    error()
    error('plain', 0)
    local t¶¶return t.x
    local t¶local a = 1¶return #t
    local t = {}¶return 'a' .. t.x
    local t¶t.x = 1
    local t = {}¶t[nil] = 1
    local t = {}¶return t % 2
    return nothing
    local function f()¶return redis.call('incr', 'a', 'b'), 1¶end¶f()
    redis.call()
    redis.call('get', {})
    redis.call('nothing')
    redis.call('object')
    redis.call('multi')
    redis.call('eval', 'return 1', 0)
    redis.call('config', 'get', 'save')
    redis.call('set', 'k', 'x') redis.call('lpush', 'k', 1)
    return {pcall(redis.call, 'lpush', 'k', 1)}
    return {redis.pcall(), redis.pcall('get', true), select(2, pcall(error, {1}))}
    return {xpcall(function() redis.call('lpush', 'k', 1) end, function(e) return type(e) end)}
    redis.setresp(4)
    redis.sha1hex()
    redis.log(1)
    redis.log('x', 'y')
    redis.log(9, 'y')
    redis.log(redis.LOG_DEBUG, 'y') redis.set_repl(redis.REPL_ALL) return redis.replicate_commands()
    redis.set_repl(9)
    return redis.acl_check_cmd('get', 'k')
    return redis.acl_check_cmd('nothing')`),
  "globals and libraries are read-only": scripts(`
    x = 1
    redis = 1
    function f() end
    redis.call = nil
    _G['x'] = 1
    string.x = 1
    local name = 'rep' string[name] = 1
    rawset(_G, 'x', 1)
    setmetatable(_G, nil)
    getmetatable(_G).__index = nil
    getmetatable('').__index = nil
    setmetatable({}, {__newindex = math}).pi = 3
    local t = redis or {} t.x = 1
    local t = {} local function f() t = redis end f() t.x = 1
    KEYS[1] = 'mine' ARGV.x = 1 return KEYS
    return io
    return require
    return dofile
    return loadfile
    return debug
    return loadstring('return 0x10 + ...')(1)
    return loadstring('\\27LuaQ') == nil`),
  "shebangs set what a script may do": [
    ...scripts(`
      #!lua¶return 1
      #!lua flags=¶¶error('x')
      #!lua flags=no-writes¶return redis.call('del', 'k')
      #!lua flags=no-writes¶return redis.call('publish', 'c', 'm')
      #!lua flags=allow-stale,no-cluster,allow-cross-slot-keys¶return 1
      #!lua flags=what¶return 1
      #!lua what¶return 1
      #!js¶return 1
      #!lua
      #x¶return 1`),
    ["eval_ro", "#!lua\nreturn 1", "0"],
    ["eval_ro", "return redis.call('del', 'k')", "0"],
  ],
  "the cache and the arguments of EVAL": commands(`script flush, eval return 1, eval return -1, eval return x,
    evalsha x x, script load return, script load (, evalsha 63143B6F8007B98C53CA2149822777B3566F9241 0,
    script exists 63143b6f8007b98c53ca2149822777b3566f9241 x, script flush x, script flush async, script kill,
    evalsha 63143b6f8007b98c53ca2149822777b3566f9241 0, script, script what, multi, eval return(1) 0, eval ( 0, exec`),
  "hexadecimal numbers, large keys and remainders are right": scripts(`
    return {0xff, 0XA, -0x10, 0xffffffff, 0x1fffffffffffff, '0xff', [[0x1]], 0xe+1} -- 0x
    return 0x
    return 0xfg
    local t = {} t[2^32+1] = 1 return t[2^32+1]
    local t = {[2^32+1] = 1, a = 2, [2^33] = 3} return {t[2^32+1], t.a, t[2^33], #t}
    local t, n = {}, 0 for i = 1, 300 do t[2^32+i] = i t[i] = i t['k'..i] = i rawset(t, i*2^32, i) end for _, v in pairs(t) do n = n + v end return {n, #t}
    local t = {} t[2^32+1] = 1 t.a = 1 t.b = 2 t.c = 3 t[2^32+1] = nil t[2^32+2] = 4 return {t.a, t.b, t.c, t[2^32+2]}
    local x = 1 for i = 1, 50 do x = (x * 1103515245 + 12345) % 2147483647 end return {x, -5 % 3, tostring(5.5 % 0.1)}
    return 1 .. 2 .. '' .. -0.5 .. 1e15 .. 2^53 .. 99999999999999`),
  "arithmetic sees a string wherever one can arrive": scripts(`
    local x = 1 if #KEYS > 0 then x = 'é' end return x + 1
    local x = 1 for i = 1, 2 do local y = x + i x = 'é' end
    local x = 1 while true do local y = -x x = 'é' end
    local x = 1 local function f() x = 'é' end x = 2 f() return x * 2
    local x = 1 local y = ARGV[1] and 'é' or x return y - 1
    local x = setmetatable({}, {__add = function() return 'é' end}) + 1 return x / 2
    for i = 1, 2 do i = 'é' return i ^ 2 end
    local x = 0 for i = '1', ARGV[2] do x = x + i * 2 - #KEYS end return x`),
  "long expressions are right": [
    `local a = 1 return ${chain("a", "+", 50_000)}`,
    `local a = 1 return ${chain("a", "\n-", 600)}\n`,
    `local a = 1 return ${chain("a * 2 - -a", " + ", 5000)}, 2`,
    `local a = 1 local b = ${chain("a", "*", 600)} + ${chain("a", "/", 250)} - ${chain("a", "*", 251)} return b`,
    `local n = 0 local function f() n = n + 1 return false end if ${chain("f()", " or ", 900)} then n = 0 end return n`,
    `local a = 2 while ${chain("a > 0", " and ", 700)} do a = a - 1 end return {a, ${chain("#{a}", "+", 501)}}`,
    `local t = {${chain("1", ",", 30_000)}} return #t .. 'x'`,
    `return ${"(".repeat(300)}1${")".repeat(300)}`,
  ].map((script) => ["eval", script, "0"]),
  "coroutines and metamethods work": scripts(`
    local f = coroutine.wrap(function(a) local b = coroutine.yield(a + 1) return redis.call('echo', b) end) return {f(1), f('x')}
    local c = coroutine.create(function() error('x') end) return {coroutine.status(c), select(2, coroutine.resume(c)), coroutine.status(c)}
    coroutine.wrap(function() error('x') end)()
    local function y() coroutine.yield() end local f = coroutine.wrap(function() y() local a, b, c = 1, 2, 3 for i = 1, 5000 do a = a + b + c end return a end) f() return f()
    local log = {} local t = setmetatable({}, {__newindex = log, __concat = function() return 'c' end, __mod = function() return 'm' end}) t.x = 1 return {log.x, 'a' .. t .. 'b', t % 1, '7' % 4}
    local function f(...) return select('#', ...), ... end return {f(1, 2)}
    local parts = {'return ', '4'} return load(function() return table.remove(parts, 1) end)()`),
  "libraries load, list and run": [
    ...lines(`
      return
      return (
      error('x')
      x = 1
      redis.call('ping')
      redis.register_function()
      redis.register_function('a')
      redis.register_function({}, function() end)
      redis.register_function('a', 1)
      redis.register_function('a-', function() end)
      redis.register_function('a', function() end) redis.register_function('a', function() end)
      redis.register_function{callback = function() end}
      redis.register_function{function_name = 'a'}
      redis.register_function{flags = {'x'}}
      redis.register_function{x = 1}`).map((body) => library(body)),
    ...["x", "#!lua", "#!lua\n", "#!lua x\n", "#!js name=a\n", "#!lua name=a name=b\n", "#!lua name=-\n"].map(
      (code) => ["function", "load", code],
    ),
    library(`local calls = 0 redis.register_function{function_name = 'Run', description = 'd', flags = {'no-writes'},
      callback = function(keys, args) calls = calls + 1 return {calls, keys, redis.call(unpack(args))} end}`),
    library("return"),
    library("redis.register_function('run', function() end)", "other"),
    ...commands(`function list, function list withcode libraryname L*, function list libraryname x, function list x,
      function stats, function kill, fcall run 1 k echo a, fcall_ro RUN 0 del k, fcall run 0 ping, fcall none x,
      fcall run x, fcall run 2 k, flushall, fcall run 0 ping, function load x y, function restore x,
      function restore x y, function delete x, function delete lib, fcall run 0, function stats`),
    library("redis.register_function('put', function(k) return redis.call('set', k[1], KEYS) end)"),
    ...commands("fcall put 1 k, fcall_ro put 1 k, function flush, function list"),
  ],
};

for (const [name, list] of Object.entries(CASES)) {
  for (const protocol of [2, 3]) {
    test(`${name}, in RESP${protocol}`, async (t) => {
      const clients = await Promise.all(servers.map((server) => speaking(protocol, server)));
      t.after(() => clients.map((client) => client.close()));
      const [ours, theirs] = await Promise.all(clients.map((client) => client.send([["flushall"], ...list])));
      const differences = list.flatMap((words, at) => {
        const [brink, redis] = [ours, theirs].map((replies) => inspect(replies[at + 1], { depth: 9 }));
        return brink === redis ? [] : { command: words.join(" ").slice(0, 200), brink, redis };
      });
      assert.deepEqual(differences, []);
    });
  }
}

test("FUNCTION DUMP moves libraries to Redis and back", async (t) => {
  const [brink, redis] = await Promise.all(servers.map((server) => speaking(2, server)));
  t.after(() => [brink.close(), redis.close()]);
  await brink.call(...library(`redis.register_function('f', function() return '${"ab".repeat(99)}' end)`));
  assert.deepEqual(await redis.call("function", "restore", await brink.call("function", "dump")), {
    status: "OK",
  });
  await redis.call(...library("redis.register_function('g', function() return 2 end)", "second"));
  const payload = await redis.call("function", "dump");
  assert.match((await brink.call("function", "restore", payload)).error, /Library 'lib' already exists/);
  assert.match((await brink.call("fcall", "g", "0")).error, /not found/);
  for (const policy of ["replace", "flush"]) {
    assert.deepEqual(await brink.call("function", "restore", payload, policy), { status: "OK" });
    assert.deepEqual(await brink.send(commands("fcall f 0, fcall g 0")), ["ab".repeat(99), 2n]);
  }
});
