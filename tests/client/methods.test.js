import assert from "node:assert/strict";
import { test } from "node:test";
import { BrinkError, open } from "brinkdb";
import { open as openLua } from "brinkdb/lua";
import { readTable } from "../../scripts/build/commands.js";

test("typed methods give ioredis's results", () => {
  const db = open();
  assert.equal(db.set("k", 10, "EX", 60), "OK");
  assert.equal(db.set("k", "other", "NX"), null);
  assert.deepEqual([db.get("k"), db.incr("k"), db.incrbyfloat("k", 0.1)], ["10", 11, "11.1"]);
  assert.deepEqual([db.ttl("k"), db.exists("k", "no"), db.type("k")], [60, 1, "string"]);
  assert.deepEqual(db.mget("k", "no"), ["11.1", null]);
  assert.deepEqual(db.scan(0), ["0", ["k"]]);
  assert.deepEqual(db.hgetall("no"), {});
});

test("names and values may come flat, in an array, in an object or in a Map", () => {
  const db = open();
  const forms = [
    ["a", 1, "b", "2"],
    [["a", 1, "b", "2"]],
    [{ a: 1, b: "2" }],
    [new Map([["a", 1]]).set("b", "2")],
  ];
  for (const fields of forms) {
    db.flushall();
    assert.deepEqual([db.hset("h", ...fields), db.mset(...fields)], [2, "OK"]);
    assert.deepEqual(db.hgetall("h"), { a: "1", b: "2" });
    assert.deepEqual(db.call("HGETALL", "h"), ["a", "1", "b", "2"]);
    assert.deepEqual(db.mget(["a", "b"]), ["1", "2"]);
  }
});

test("a field named __proto__ is a field like any other", () => {
  const db = open();
  const fields = JSON.parse('{"__proto__": "x", "constructor": "y"}');
  db.hset("h", fields);
  assert.deepEqual(db.hgetall("h"), fields);
});

test("integers are numbers while that is exact, and bigint beyond", () => {
  const db = open();
  for (const sign of [1n, -1n]) {
    for (const size of [2n ** 31n - 1n, 2n ** 31n, 2n ** 32n, 2n ** 53n - 1n, 2n ** 53n, 2n ** 63n - 1n]) {
      db.del("n");
      assert.equal(db.incrby("n", sign * size), size < 2n ** 53n ? Number(sign * size) : sign * size);
    }
  }
});

test("text of every length and script comes back as it went in", () => {
  const db = open();
  const lengths = [...Array(70).keys(), 1365, 2048, 4090, 70_000, 300_000];
  for (const unit of ["a", "\0", "\x7f", "é", "\u0100", "€", "😀", "\ufeff"]) {
    for (const length of lengths) {
      for (const text of [unit.repeat(length), "x".repeat(length) + unit]) {
        db.set(text, text);
        assert.ok(db.get(text) === text, `${length} of ${JSON.stringify(unit)}`);
        assert.equal(db.strlen(text), Buffer.byteLength(text));
        assert.ok(db.randomkey() === text && db.del(text) === 1);
      }
    }
  }
});

test("bytes may come in any view, and only the viewed part is stored", () => {
  const db = open();
  const bytes = Uint8Array.of(9, 9, 255, 0, 254, 1, 9, 9);
  const { buffer } = bytes;
  for (const view of [
    bytes.subarray(2, 6),
    new DataView(buffer, 2, 4),
    new Uint16Array(buffer, 2, 2),
    buffer.slice(2, 6),
  ]) {
    db.set(view, view);
    assert.deepEqual(db.callBytes("GETDEL", view), bytes.slice(2, 6));
  }
});

test("a kept result is unchanged after the memory has grown and been reused", () => {
  const db = open();
  db.set("k", "kept");
  const kept = db.callBytes("GET", "k");
  for (let at = 0; at < 32; at++) db.set(`big${at}`, new Uint8Array(2 ** 20).fill(at));
  assert.deepEqual(db.callBytes("GETRANGE", "big31", 0, 3), Uint8Array.of(31, 31, 31, 31));
  assert.deepEqual(kept, new TextEncoder().encode("kept"));
});

test("commands and options work in lower case", () => {
  let now = 0;
  const db = open({ clock: () => now });
  assert.equal(db.call("set", "k", "v", "ex", 1), "OK");
  assert.equal(db.get("k"), "v");
  now += 2000;
  assert.equal(db.get("k"), null);
});

test("a command's error has Redis's message and its code", () => {
  const db = open({ maxMemory: "64kb" });
  db.hset("h", "f", "v");
  assert.throws(() => db.get("h"), BrinkError);
  assert.throws(() => db.get("h"), { code: "WRONGTYPE", message: /^WRONGTYPE Operation against/ });
  assert.throws(() => db.get(), { code: "ERR", message: "ERR wrong number of arguments for 'get' command" });
  assert.throws(() => db.call("NOPE"), { code: "ERR", message: "ERR unknown command 'NOPE'" });
  assert.throws(() => db.set("k", "x".repeat(70_000)), { code: "OOM" });
});

test("an argument that has no text is refused, and nothing is stored", () => {
  const db = open();
  for (const value of [undefined, null, true, {}, () => {}, Symbol(), new Date(), [["nested"]]]) {
    assert.throws(() => db.set("k", value), { code: "INVALID", message: /^an argument must be/ });
  }
  assert.throws(() => db.hset("h", { a: 1, b: undefined }), { code: "INVALID" });
  assert.equal(db.dbsize(), 0);
});

/** Reads `\xff` as a byte, as the prompt does. */
function withEscapes(word) {
  const text = word.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return text === word ? word : Buffer.from(text, "latin1");
}

test("every example in the command table runs", () => {
  const prerequisites = { exec: ["MULTI"], discard: ["MULTI"], rename: ["SET", "draft", "text"] };
  prerequisites.renamenx = prerequisites.rename;
  for (const name of ["lset", "blpop", "brpop", "blmpop", "blmove", "brpoplpush"]) {
    prerequisites[name] = ["RPUSH", "jobs", "email"];
  }
  for (const { name, group, example } of readTable().commands) {
    if (group === "stream" && name !== "xgroup|create") {
      prerequisites[name] = ["XGROUP", "CREATE", "orders", "packers", "0", "MKSTREAM"];
    }
    const db = group === "scripting" ? openScripted(name) : open();
    const words = example.match(/"[^"]*"(?= |$)|\S+/g).map((word) => word.replace(/^"(.*)"$/, "$1"));
    assert.equal(words.slice(0, name.split("|").length).join("|").toLowerCase(), name);
    if (prerequisites[name]) db.call(...prerequisites[name]);
    // Subscribing and monitoring need a listener or a connection, as does a replica.
    if (/SUBSCRIBE|MONITOR|REPLICA\.SYNC/.test(example)) continue;
    if (name === "function|restore") words[2] = db.callBytes("FUNCTION", "DUMP");
    if (name === "function|load") words[2] = words[2].replace("\\n", "\n");
    const run = () => db.call(...words.map((word) => (typeof word === "string" ? withEscapes(word) : word)));
    if (/^(script|function)\|kill$/.test(name)) assert.throws(run, /NOTBUSY/);
    else assert.doesNotThrow(run, example);
  }
});

/** A store with the script and the library that the examples name. */
function openScripted(name) {
  const db = openLua();
  db.script("LOAD", "return 1");
  const hello = "{function_name = 'hello', callback = function() end, flags = {'no-writes'}}";
  if (name !== "function|load") db.function("LOAD", `#!lua name=greetings\nredis.register_function${hello}`);
  return db;
}

test("a command with subcommands is one method, as in ioredis", () => {
  const db = open();
  db.xgroup("CREATE", "events", "mail", "$", "MKSTREAM");
  assert.equal(db.object("encoding", "events"), "stream");
  assert.deepEqual(db.pipeline().config("GET", "databases").exec(), [[null, ["databases", "16"]]]);
  assert.throws(() => db.object("size", "events"), /unknown subcommand 'size'/);
});

test("a long array comes back whole, whatever its strings are", () => {
  const db = open();
  const items = Array.from({ length: 500 }, (_, at) =>
    at % 97 === 0 ? "한글" : "x".repeat(at % 40 < 36 ? at % 33 : 50),
  );
  db.rpush("list", items);
  assert.deepEqual(db.lrange("list", 0, -1), items);
});
