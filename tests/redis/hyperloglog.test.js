import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { open } from "brinkdb";
import Redis from "ioredis";
import { seeded } from "../support/random.js";
import { startRedis } from "../support/redis.js";

const SPARSE = Buffer.from("HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80", "latin1");
const DENSE = Buffer.from("HYLL\0\0\0\0\0\0\0\0\0\0\0\x80", "latin1");
const bytes = (header, body) => Buffer.concat([header, Buffer.from(body)]);
const elements = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

let server;
let redis;
let db;
before(async () => {
  server = await startRedis();
  redis = new Redis(server.url, { stringNumbers: true });
});
after(async () => {
  redis.disconnect();
  await server.stop();
});
beforeEach(async () => {
  await redis.flushall();
  db?.close();
  db = open();
});

/** Runs the commands on both sides. After each, the replies and the bytes of its first key must agree. */
async function compare(commands) {
  const pipeline = redis.pipeline();
  for (const command of commands) pipeline.call(...command).getBuffer(command[1]);
  const theirs = (await pipeline.exec()).map(([error, reply]) => error?.message ?? reply);
  const attempt = (run) => {
    try {
      return run();
    } catch (error) {
      return error.message;
    }
  };
  const hex = (value) => (value instanceof Uint8Array ? Buffer.from(value).toString("hex") : value);
  for (const [index, command] of commands.entries()) {
    const step = `step ${index}: ${command[0]} ${command[1]}`;
    const reply = attempt(() => db.call(...command));
    assert.equal(String(reply), theirs[2 * index], step);
    assert.ok(hex(attempt(() => db.callBytes("GET", command[1]))) === hex(theirs[2 * index + 1]), step);
  }
}

test("every add leaves Redis's bytes, through the turn from sparse to dense", async () => {
  const commands = elements("visitor:", 2200).map((element, index) =>
    index % 50 === 49 ? ["PFCOUNT", "k"] : ["PFADD", "k", element],
  );
  await compare([["PFADD", "k"], ["PFADD", "k"], ...commands, ...commands.slice(0, 100)]);
  assert.equal(db.call("STRLEN", "k"), 12_304);
});

test("elements of every length and any bytes hash as in Redis", async () => {
  const random = seeded(1);
  const element = (length) => Buffer.from(Array.from({ length }, () => random(256)));
  await compare(Array.from({ length: 80 }, (_, length) => ["PFADD", "k", element(length), "é😀"]));
});

test("an element too rare for the sparse form turns the counter dense", async () => {
  // Found by inverting the hash: its rank is 41.
  await compare([
    ["PFADD", "k", "a"],
    ["PFADD", "k", Buffer.from("d88fd07b5f84d518", "hex")],
    ["PFCOUNT", "k"],
  ]);
  assert.equal(db.call("STRLEN", "k"), 12_304);
});

test("merges and unions of every mix of forms agree", async () => {
  const sizes = [0, 3, 400, 1100, 1300, 30_000];
  const commands = sizes.map((size) => ["PFADD", `s${size}`, ...elements(`${size}:`, size)]);
  for (const a of sizes) {
    for (const b of sizes) {
      const target = `m${a}-${b}`;
      commands.push(
        ["PFMERGE", target, `s${a}`],
        ["PFCOUNT", target],
        ["PFCOUNT", `s${a}`, "missing", `s${b}`],
        ["PFMERGE", target, `s${b}`, "missing", target],
        ["PFCOUNT", target],
      );
    }
  }
  await compare([...commands, ["PFMERGE", "new"], ["PFCOUNT", "missing"]]);
});

test("counters move both ways with GET and SET", async () => {
  for (const size of [10, 1000, 50_000]) {
    await redis.pfadd(`theirs${size}`, ...elements("t", size));
    db.call("PFADD", `ours${size}`, ...elements("o", size));
    db.call("SET", `theirs${size}`, await redis.getBuffer(`theirs${size}`));
    await redis.set(`ours${size}`, Buffer.from(db.callBytes("GET", `ours${size}`)));
    await compare([
      ["PFCOUNT", `theirs${size}`],
      ["PFADD", `ours${size}`, "x", "y"],
      ["PFMERGE", `ours${size}`, `theirs${size}`],
      ["PFCOUNT", `ours${size}`],
    ]);
  }
});

test("runs that adding would never write are split and joined as in Redis", async () => {
  const random = seeded(2);
  for (let round = 0; round < 120; round++) {
    const [values, long] = [random(90), random(round % 3 ? 4 : 40)];
    const body = [];
    for (let left = round % 10 ? 16_384 : random(20_000); left > 0; ) {
      const kind = random(100);
      const isLong = kind < long || (body.length > 2900 && round % 2 === 1);
      const length = Math.min(left, 1 + random(isLong ? 400 : kind < values ? 1 + random(4) : 64));
      if (isLong) body.push(0x40 | ((length - 1) >> 8), (length - 1) & 255);
      else body.push(kind < values ? 0x80 | (random(2) << 2) | (length - 1) : length - 1);
      left -= length;
    }
    const adds = elements(`${round}:`, 40).map((element) => ["PFADD", "k", element]);
    await compare([["SET", "k", bytes(SPARSE, body)], ...adds, ["PFCOUNT", "k"]]);
  }
});

test("damaged counters get Redis's replies", async () => {
  const values = [
    "",
    "HYLL",
    "plain text that is long enough",
    ...[
      [],
      [0x40, 0xff],
      [0x7f, 0xff, 0],
      [0x7f, 0xff, 0x80],
      [0x7f],
      [0x7f, 0xfd, 0x40],
      [0x7f, 0xfe, 0x40],
    ].map((body) => bytes(SPARSE, body)),
    bytes(SPARSE, Buffer.alloc(300_000, 0x7f)),
    bytes(SPARSE, Buffer.alloc(5000, 0xff)),
    bytes(Buffer.from(SPARSE).fill(2, 4, 5), [0x7f, 0xff]),
    bytes(Buffer.from(SPARSE).fill("a", 5, 8), [0x7f, 0xff]),
    bytes(Buffer.from(SPARSE).fill(0, 15).fill(5, 8, 9), [0]),
    bytes(DENSE, Buffer.alloc(100)),
    bytes(DENSE, Buffer.alloc(12_289)),
    bytes(DENSE, Buffer.alloc(12_288, 0xff)),
    bytes(DENSE, Buffer.alloc(12_288, "f33ccf000000", "hex")),
  ];
  const commands = [
    ["PFADD", "k"],
    ["PFADD", "k", "a"],
    ["PFCOUNT", "k"],
    ["PFCOUNT", "k", "good"],
    ["PFMERGE", "k", "good"],
    ["PFMERGE", "good", "k"],
  ];
  for (const value of values) {
    await compare(
      commands.flatMap((command) => [["SET", "k", value], ["DEL", "good"], ["PFADD", "good", "z"], command]),
    );
  }
  await compare([["DEL", "k"], ["HSET", "k", "f", "v"], ...commands]);
});

test("the error over many sets stays near 0.81%", () => {
  const [sets, size] = [40, 60_000];
  let squares = 0;
  for (let set = 0; set < sets; set++) {
    db.call("PFADD", `k${set}`, ...elements(`${set}:`, size));
    squares += (db.call("PFCOUNT", `k${set}`) / size - 1) ** 2;
  }
  const error = Math.sqrt(squares / sets);
  assert.ok(error > 0.005 && error < 0.01, `the standard error is ${error}`);
});

test("adding and merging keep a counter's deadline", () => {
  db.call("PFADD", "k", "a");
  db.call("EXPIRE", "k", 1000);
  db.call("PFADD", "k", "b");
  db.call("PFADD", "k", ...elements("c", 3000));
  db.call("PFMERGE", "k", "missing");
  assert.ok(db.call("TTL", "k") > 900);
});

test("an add that changes nothing leaves a watching transaction alone", () => {
  const survives = (element) => {
    db.call("WATCH", "k");
    db.call("PFADD", "k", element);
    db.call("MULTI");
    return db.call("EXEC") !== null;
  };
  assert.deepEqual(["a", "a", "b"].map(survives), [false, true, false]);
});

test("an add that does not fit changes nothing, and counting goes on", () => {
  const small = open({ maxMemory: "64kb" });
  small.call("PFADD", "k", ...elements("a", 1000));
  assert.throws(() => {
    for (let key = 0; ; key++) small.call("SET", key, "x".repeat(500));
  }, /OOM/);
  const before = small.callBytes("GET", "k");
  assert.throws(() => small.call("PFADD", "k", ...elements("b", 5000)), { code: "OOM" });
  assert.deepEqual(small.callBytes("GET", "k"), before);
  assert.ok(Math.abs(small.call("PFCOUNT", "k") - 1000) < 30);
});
