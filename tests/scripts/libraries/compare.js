// Runs Lua expressions on Brink and on a real Redis, and compares all their results or their errors.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { open } from "brinkdb/lua";
import { startRedis } from "../../support/redis.js";
import { connectResp } from "../../support/resp.js";

// `show` keeps every bit of a number, but neither the order of `pairs` nor the sign of NaN, which Lua leaves open.
const PRELUDE = `
local function show(value, depth)
  if type(value) == 'number' then return value ~= value and 'nan' or string.format('%.17g', value) end
  if type(value) == 'string' then return '"' .. value .. '"' end
  if type(value) == 'function' then return 'function' end
  if type(value) ~= 'table' then return tostring(value) end
  if depth > 20 then return '...' end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = show(key, depth + 1) .. '=' .. show(item, depth + 1) end
  table.sort(parts)
  return '{' .. table.concat(parts, ',') .. '}#' .. #value
end
local function all(...)
  local parts = {}
  for n = 1, select('#', ...) do parts[n] = show((select(n, ...)), 0) end
  return table.concat(parts, ' ')
end
local function nest(depth) local t = {} for _ = 2, depth do t = { t } end return t end
local function after(t, change, ...) return t, change(t, ...) end
local function each(iterator) local found = {} for a, b in iterator do found[#found + 1] = { a, b } end return found end
local json = cjson.new()
local a, b, c = ARGV[1], ARGV[2], ARGV[3]
`.replaceAll("\n", " ");

const script = (expression) => `${PRELUDE} return select(2, pcall(function() return all(${expression}) end))`;

/** The lines of a template, with backslashes left for Lua. */
export const lines = (template) => template.raw[0].trim().split(/\s*\n\s*/);

/** Returns `agree(probes)`. A probe is an expression, or a list of one and the strings `a`, `b` and `c`. */
export function comparing() {
  let db, server, redis;
  before(async () => {
    db = open();
    server = await startRedis();
    redis = await connectResp(server);
  });
  after(async () => {
    db.close();
    redis.close();
    await server.stop();
  });

  function onBrink(words) {
    try {
      return Buffer.from(db.callBytes(...words.map((word) => Buffer.from(word, "latin1")))).toString(
        "latin1",
      );
    } catch (error) {
      return { error: error.message };
    }
  }

  return async (probes) => {
    const commands = probes
      .map((probe) => [probe].flat())
      .map(([expression, ...strings]) => ["eval", script(expression), "0", ...strings]);
    const replies = await redis.send(commands);
    const outcomes = probes.map((probe, at) => ({ probe, redis: replies[at], brink: onBrink(commands[at]) }));
    const different = outcomes.filter(({ redis, brink }) => redis !== brink);
    assert.ok(different.length === 0, different.slice(0, 8).map(JSON.stringify).join("\n"));
  };
}
