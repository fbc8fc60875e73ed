// DUMP and RESTORE between Brink and a real Redis, and RESTORE of damaged payloads.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { open } from "brinkdb";
import { bodyOf, seal } from "../support/payload.js";
import { seeded } from "../support/random.js";
import { startRedis } from "../support/redis.js";
import { connectResp } from "../support/resp.js";
import { unordered } from "./differential/replies.js";
import { inProcess } from "./differential/transports.js";

const { SEED = "1", MUTATIONS = "1500" } = process.env;
// With this, Redis checks the inside of every listpack that it is given.
const server = await startRedis(["--sanitize-dump-payload", "yes"]);
const connection = await connectResp(server);
const local = inProcess();
after(() => {
  connection.close();
  local.close();
  return server.stop();
});

const words = (command) => command.flat(2).map(String);
const redis = async (...command) => local.blur((await connection.send([words(command)]))[0]);
const brink = async (...command) => (await local.send([words(command)]))[0];

const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const INTEGERS = [0n, 7n, 12n, 15n, 23n, 31n, 62n].flatMap((bits) => [2n ** bits, -(2n ** bits) - 1n]);
const random = seeded(7);
const noise = (length) => String.fromCharCode(...range(length, () => random(256)));
const SHORT = [...INTEGERS, "", "07", "a\0\xff", "x".repeat(63), noise(64)];
/** Around the widths of a listpack's lengths, forwards and backwards. */
const LONG = [125, 126, 4095, 4096, 16_377, 16_378, 16_379].map(noise);
const LATER = 16_725_225_600_000;
const pairs = (items) => items.map((item, at) => [item, SHORT[at % SHORT.length]]);
const scored = (items) =>
  items.map((item, at) => [["-inf", "1.5", "3", "-2e-300", "inf", "1e17"][at % 6], item]);
const deadlines = [
  ["hpexpireat", LATER + 5, "FIELDS", 1, "07"],
  ["hpexpireat", LATER, "FIELDS", 2, "", "1"],
];
const entries = (count) => range(count, (at) => ["xadd", `${1 + (at >> 1) * 999}-${at % 2}`, "n", at]);
const groups = [
  ["xgroup create", "idle", "$"],
  ["xgroup create", "busy", "0", "ENTRIESREAD", 0],
  ["xgroup createconsumer", "busy", "waiting"],
  ["xreadgroup GROUP busy ada COUNT 3 STREAMS", ">"],
  ["xreadgroup GROUP busy 7 COUNT 2 STREAMS", ">"],
  ["xreadgroup GROUP busy ada STREAMS", "0"],
];

/** The commands that make each value. The key goes after the first item's words. */
const VALUES = {
  "an empty string": [["set", ""]],
  ...Object.fromEntries(
    [-5, 300, -70_000, 2 ** 40].map((number) => [`the number ${number}`, [["set", number]]]),
  ),
  "a compressed string": [["set", `${"ab".repeat(40_000)}${noise(100)}`]],
  "a short list": [["rpush", SHORT]],
  "a long list": [["rpush", LONG, range(3000, (at) => `item ${at}`), "y".repeat(70_000)]],
  "a set of small integers": [["sadd", 1, -2, 300]],
  "a set of middling integers": [["sadd", 1, -70_000]],
  "a set of large integers": [["sadd", INTEGERS]],
  "a small set": [["sadd", SHORT]],
  "a large set": [["sadd", SHORT, LONG, range(600, String)]],
  "a small sorted set": [["zadd", scored(SHORT)]],
  "a large sorted set": [["zadd", scored([...SHORT, ...range(200, (at) => `m${at}`)])]],
  "a small hash": [["hset", pairs(SHORT)]],
  "a large hash": [["hset", pairs([...SHORT, ...LONG])]],
  "a small hash with deadlines": [["hset", pairs(SHORT)], ...deadlines],
  "a large hash with deadlines": [["hset", pairs([...SHORT, noise(65)])], ...deadlines],
  "an empty stream": [["xgroup create", "group", "5-5", "MKSTREAM"]],
  "a stream with groups": [...entries(8), ["xadd", "9999-0", "a", 1, "b", ""], ...groups, ["xdel", "1000-1"]],
  "a long stream": [...entries(350), ["xtrim", "MAXLEN", 320], ["xdel", "99901-0"], ...groups],
  "a stream with long fields": [
    ["xadd", "1-1", pairs(LONG)],
    ...LONG.map((text) => ["xadd", "1-*", "f", text]),
  ],
  "a stream with extreme ids": ["1-5", `2-${2n ** 64n - 1n}`, `${2n ** 64n - 1n}-0`].map((id) => [
    "xadd",
    id,
    "f",
    1,
  ]),
};

async function create(side, commands) {
  await side("flushall");
  for (const [start, ...rest] of commands) {
    assert.equal((await side(start.split(" "), "key", ...rest))?.error, undefined, start);
  }
}

/** Everything about a value but its layout. */
async function describe(side, key) {
  const type = await side("type", key);
  if (type === "string") return side("get", key);
  if (type === "list") return side("lrange", key, 0, -1);
  if (type === "set") return unordered(await side("smembers", key));
  if (type === "zset") return side("zrange", key, 0, -1, "WITHSCORES");
  if (type === "hash") {
    const all = unordered(await side("hgetall", key), 2);
    return [
      all,
      await side(
        "hpexpiretime",
        key,
        "FIELDS",
        all.length,
        all.map(([field]) => field),
      ),
    ];
  }
  if (type !== "stream") return type;
  const info = await side("xinfo", "stream", key, "FULL", "COUNT", 0);
  return unordered(info, 2).filter(([name]) => !name.startsWith("radix-tree"));
}

async function carry(from, to) {
  assert.equal(await to("restore", "copy", 0, await from("dump", "key"), "REPLACE"), "OK");
  assert.deepEqual(await describe(to, "copy"), await describe(from, "key"));
}

for (const [name, commands] of Object.entries(VALUES)) {
  test(`${name} goes from Redis to Brink, and from Brink to Redis`, async () => {
    await create(redis, commands);
    await carry(redis, brink);
    await create(brink, commands);
    await carry(brink, redis);
  });
}

test("a listpack with more items than its header can count is read to its end", async () => {
  const wide = [["xadd", "1-1", range(40_000, (at) => [at % 100, 1])]];
  await create(redis, wide);
  await carry(redis, brink);
  await create(brink, wide);
  await carry(brink, redis);
});

test("a stream keeps its entries and released deliveries when it has Redis 8.8's extras", async () => {
  const extras = [
    ["xadd", "IDMP", "producer", "once", "*", "n", 1],
    ["xnack", "busy", "FAIL", "IDS", 1, "1000-0"],
  ];
  await create(redis, [...entries(6), ...groups, ...extras]);
  assert.equal(await brink("restore", "key", 0, await redis("dump", "key"), "REPLACE"), "OK");
  for (const line of ["xrange key - +", "xautoclaim key busy new 600000 0"]) {
    assert.deepEqual(await brink(line.split(" ")), await redis(line.split(" ")));
  }
});

test("a payload has the oldest version that reads it rightly", async () => {
  for (const [command, version] of [
    [["xadd", "1-1", "f", "v".repeat(16_377)], 11],
    [["hsetex", "EX", 600, "FIELDS", 1, "f", "v"], 12],
    [["xadd", "1-1", "f", "v".repeat(16_378)], 14],
  ]) {
    await create(brink, [command]);
    assert.equal((await brink("dump", "key")).at(-10), String.fromCharCode(version));
  }
});

test("dump gives bytes, which restore takes with a time to live and a record of use", () => {
  let now = 1_800_000_000_000;
  const db = open({ clock: () => now });
  db.hsetex("key", "PX", 50, "FIELDS", 1, "brief", "é");
  db.hset("key", "lasting", "v");
  const payload = db.dump("key");
  for (const batch of [db.pipeline(), db.multi()]) {
    assert.deepEqual(batch.hget("key", "brief").dump("key").exec(), [
      [null, "é"],
      [null, payload],
    ]);
  }
  db.restore("early", 500, payload, "IDLETIME", 77);
  assert.deepEqual(
    [db.call("OBJECT", "IDLETIME", "early"), db.pttl("early"), db.hget("early", "brief")],
    [77, 500, "é"],
  );
  now += 50;
  db.restore("late", 0, payload);
  assert.deepEqual(db.hgetall("late"), { lasting: "v" });

  const counting = open({ eviction: "allkeys-lfu" });
  counting.restore("key", 0, payload, "FREQ", 200);
  assert.ok(counting.call("OBJECT", "FREQ", "key") >= 199);
});

test("a payload that claims or unpacks to too much is refused before the memory is taken", () => {
  const db = open({ maxMemory: 1 << 20 });
  const restore = (body) => () => db.restore("key", 0, Buffer.from(seal(body), "latin1"));
  const length = (number) =>
    `\x80${Buffer.from(number.toString(16).padStart(8, "0"), "hex").toString("latin1")}`;
  const huge = `\x81${"\x7f".repeat(8)}`;
  const before = db.stats().wasmBytes;
  for (const type of "\0\x01\x02\x04\x05\x0b\x10\x12\x15")
    assert.throws(restore(type + huge), /Bad data format/);
  assert.throws(restore(`\0\xc3\x02${length(500e6)}\0a`), /Bad data format/);
  const bomb = (copies) =>
    `\xc3${length(2 + 3 * copies)}${length(1 + 264 * copies)}\0a${"\xe0\xff\0".repeat(copies)}`;
  assert.throws(restore(`\0${bomb(200_000)}`), /OOM/);
  assert.throws(restore(`\x01${length(200)}${bomb(1000).repeat(200)}`), /OOM/);
  assert.ok(db.stats().wasmBytes - before < 12 << 20);
  assert.equal(db.dbsize(), 0);
});

const EDGE_BYTES = "\0\x01\x02\x3f\x40\x7f\x80\x81\xc0\xc3\xe0\xf0\xf4\xff";
const USES =
  `copy key twin REPLACE; rpop key 3; spop key 3; zpopmin key 3; hpersist key FIELDS 1 07; xadd key * f v;
  xreadgroup GROUP busy ada STREAMS key >; xreadgroup GROUP busy ada STREAMS key 0; xpending key busy - + 9;
  xautoclaim key busy new 0 0; xgroup delconsumer key busy 7; xinfo groups key; xinfo consumers key busy;
  xtrim key MAXLEN 1; del key twin again`.split(/;\s+/);

test("a damaged payload with a right checksum gets an error, or makes a sound value", async () => {
  // Uncompressed, so that damage reaches the inside of listpacks.
  const bodies = [];
  for (const compression of ["yes", "no"]) {
    await redis("config", "set", "rdbcompression", compression);
    for (const commands of Object.values(VALUES)) {
      await create(redis, commands);
      bodies.push(bodyOf(await redis("dump", "key")));
    }
  }
  const [small, draw] = [bodies.filter((body) => body.length < 2500), seeded(Number(SEED))];
  await brink("flushall");
  let accepted = 0;
  for (let round = 0; round < Number(MUTATIONS); round++) {
    const bytes = [...small[draw(small.length)]];
    const byte = () => (draw(2) ? EDGE_BYTES[draw(EDGE_BYTES.length)] : String.fromCharCode(draw(256)));
    for (let changes = 1 + draw(2); changes > 0; changes--) {
      const width = draw(4) ? 1 : draw(9);
      bytes.splice(draw(bytes.length), width, ...range(draw(6) ? width : draw(3), byte));
    }
    const where = `SEED=${SEED}, round ${round}`;
    const reply = await brink("restore", "key", 0, seal(bytes.join("")));
    if (reply !== "OK") {
      assert.deepEqual([reply, await brink("dbsize")], [{ error: "ERR Bad data format" }, 0n], where);
      continue;
    }
    accepted++;
    const payload = await brink("dump", "key");
    if (payload !== null) {
      assert.equal(await brink("restore", "again", 0, payload), "OK", where);
      assert.deepEqual(await describe(brink, "again"), await describe(brink, "key"), where);
    }
    for (const line of USES) {
      assert.match(
        (await brink(line.split(" ")))?.error ?? "ERR",
        /^(ERR|WRONGTYPE|NOGROUP)/,
        `${where}: ${line}`,
      );
    }
  }
  assert.ok(accepted > MUTATIONS / 20 && accepted < MUTATIONS * 0.8, `${accepted} were accepted`);
});
