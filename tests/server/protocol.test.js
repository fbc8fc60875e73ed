import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { seeded } from "../support/random.js";
import { startRedis } from "../support/redis.js";
import { connectResp, encode } from "../support/resp.js";
import { OK, served } from "./served.js";

const redis = await startRedis();
after(redis.stop);

/** All that a server says to `text` before the connection ends. */
async function answerTo(server, text) {
  const client = await connectResp(server);
  client.socket.end(text, "latin1");
  return client.rest();
}

async function assertAsRedis(server, texts) {
  for (const text of texts) {
    const [ours, theirs] = await Promise.all([answerTo(server, text), answerTo(redis, text)]);
    assert.equal(ours, theirs, `${JSON.stringify(text.slice(0, 80))}: ${JSON.stringify([ours, theirs])}`);
  }
}

/** Writes each piece only once the server has had the chance to read the last. */
async function trickle(client, pieces) {
  for (const piece of pieces) {
    await new Promise((resolve) => client.socket.write(piece, "latin1", resolve));
    await turn();
    await turn();
  }
}

test("requests are understood wherever they are cut", async (t) => {
  const client = await (await served(t)).connect();
  const value = "a\r\n$3\r\n\0\xff*1\r\n";
  const text = `${encode(["SET", "k", value])}\r\n*0\r\nAPPEND k "b c"\r\n${encode(["MGET", "k", ""])}`;
  const cuts = [...text].map((_, at) => [text.slice(0, at), text.slice(at)]);
  for (const pieces of [...cuts, [...text]]) {
    await trickle(client, pieces);
    const replies = [await client.receive(), await client.receive(), await client.receive()];
    assert.deepEqual(replies, [OK, BigInt(value.length + 3), [`${value}b c`, null]]);
  }
});

test("a pipeline of small and large values survives random cuts", async (t) => {
  const client = await (await served(t)).connect();
  const random = seeded(1);
  const values = Array.from({ length: 300 }, (_, at) => `${at}`.repeat(random(at % 30 ? 20 : 100_000)));
  const text = values.map((value) => encode(["ECHO", value])).join("");
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + 1 + random(random(2) ? 40 : 50_000)));
  }
  await trickle(client, pieces);
  for (const value of values) assert.ok((await client.receive()) === value);
});

test("inline commands are split and unquoted as in Redis", async (t) => {
  const lines = [
    "ping",
    "  \t ECHO   spaced \t ",
    "",
    "   ",
    'ECHO ""',
    'ECHO "two words"',
    String.raw`ECHO "\n\r\t\b\a\\\"\x00\xFf\xzz\q"`,
    String.raw`ECHO 'it\'s \n "raw"'`,
    String.raw`ECHO back\slash`,
    'ECHO mid"dle part"',
    "ECHO \xc3\xa9\xff",
    "ECHO one two",
    "NOSUCH thing",
    'ECHO "open',
    "ECHO 'open",
    'ECHO "closed"early',
    'ECHO "ends in \\',
  ];
  const texts = lines.flatMap((line) => [`${line}\r\nPING\r\n`, `${line}\nPING\n`]);
  await assertAsRedis((await served(t)).server, texts);
});

test("a malformed request gets Redis's error after the replies before it, and nothing more runs", async (t) => {
  const requests = [
    ...["x", "", "1x", "+1", "01", " 1", "1.0", "99999999999", "9".repeat(30), "0", "-1", "-7"].map(
      (count) => `*${count}\r\n`,
    ),
    ...["x", "", "-1", "+4", "04", "4 ", "4294967300", "9".repeat(30)].map(
      (len) => `*1\r\n$${len}\r\nPING\r\n`,
    ),
    ...["+PING", ":1", "*1", "PING", ""].map((item) => `*1\r\n${item}\r\n`),
    "*1\r\n$4\r\nPINGxx",
    "*1\r\n$3\r\nPING\r\n",
    "*2\r\n$4\r\nECHO\r\n",
    "$4\r\nPING\r\n",
  ];
  const texts = requests.map((request) => `PING\r\n${request}ECHO after\r\n`);
  await assertAsRedis((await served(t)).server, texts);
});

test("a line that never ends is refused", async (t) => {
  const { server } = await served(t);
  const line = "1".repeat(66_000);
  await assertAsRedis(server, [line, `*${line}`]);
  assert.equal(
    await answerTo(server, `*1\r\n$${line}`),
    "-ERR Protocol error: too big bulk count string\r\n",
  );
});

test("a request that is cut short by the close does not run", async (t) => {
  const { db, server } = await served(t);
  assert.equal(await answerTo(server, `SET a 1\r\n${encode(["SET", "b", "123"]).slice(0, -3)}`), "+OK\r\n");
  assert.equal(await answerTo(server, "SET c 12"), "");
  assert.deepEqual(db.keys("*"), ["a"]);
});

test("damaged requests never harm the store", async (t) => {
  const { db, server } = await served(t);
  const random = seeded(2);
  const whole = `${encode(["HSET", "h", "f", "v"])}GET "k"\r\n${encode(["ECHO", "0123456789"])}`;
  db.set("kept", "yes");
  for (let round = 0; round < 300; round++) {
    const bytes = [...whole];
    for (let left = 1 + random(4); left > 0; left--) {
      bytes.splice(random(bytes.length), random(3), "*$\r\n-09\"'\\\0\xff"[random(12)]);
    }
    assert.match(await answerTo(server, bytes.join("")), /^$|^[-+:$][\s\S]*\r\n$/);
  }
  assert.equal(db.get("kept"), "yes");
});

test("an HTTP request runs no command, whether in its path, headers or body", async (t) => {
  const { db, server } = await served(t);
  const body = `\r\nSET body 1\r\n${encode(["SET", "framed", "1"])}`;
  for (const method of ["POST", "PUT", "GET", "SET", "OPTIONS"]) {
    const request = `${method} /path HTTP/1.1\r\nSET: header 1\r\nHost: x\r\n\r\n${body}`;
    assert.match(await answerTo(server, request), /^-ERR Protocol error: .*not HTTP.*\r\n$/);
  }
  await assert.rejects(fetch(`http://${server.host}:${server.port}/`, { method: "POST", body }));
  assert.match(await answerTo(server, `\x16\x03\x01${body}`), /^-ERR Protocol error: .*TLS\r\n$/);
  assert.equal(db.stats().commands, 0);
});
