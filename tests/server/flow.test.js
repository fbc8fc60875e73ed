// How the server paces its clients, and what it does with those that send or take too much.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { open } from "brinkdb";
import { encode } from "../support/resp.js";
import { drain, MB, OK, served, until } from "./served.js";

/** Resolves to `read()` once that has been the same for many turns of the event loop. */
async function settled(read) {
  let last = read();
  for (let same = 0; same < 200; last = read()) {
    await turn();
    same = read() === last ? same + 1 : 0;
  }
  return last;
}

test("a long pipeline leaves turns for other clients and for timers", async (t) => {
  const { db, connect } = await served(t);
  const [busy, other] = [await connect(), await connect()];
  const total = 200_000;
  const seen = { client: [], timer: [], turn: [0] };
  const timer = setInterval(() => seen.timer.push(Number(db.get("n"))), 1);
  t.after(() => clearInterval(timer));
  busy.socket.end("INCR n\r\n".repeat(total));
  const poll = async (counts, read) => {
    while (counts.at(-1) !== total) counts.push(Number(await read()));
  };
  await Promise.all([
    drain(busy.socket),
    poll(seen.client, () => other.call("GET", "n")),
    poll(seen.turn, () => turn().then(() => db.get("n"))),
  ]);
  for (const counts of [seen.client, seen.timer]) assert.ok(counts.some((n) => n > 0 && n < total));
  const longest = Math.max(...seen.turn.slice(1).map((n, at) => n - seen.turn[at]));
  assert.ok(longest <= 3 * 1024, `${longest} commands ran in one turn`);
});

test("a client that has closed its sending half still gets every reply", async (t) => {
  const client = await (await served(t)).connect();
  client.socket.end("INCR n\r\n".repeat(20_000));
  assert.ok((await client.rest()) === Array.from({ length: 20_000 }, (_, at) => `:${at + 1}\r\n`).join(""));
});

test("a client that does not read is paused, and loses nothing once it does", async (t) => {
  const { db, connect } = await served(t);
  const [lazy, other] = [await connect(), await connect()];
  db.set("big", "x".repeat(MB));
  lazy.socket.end("GET big\r\nINCR n\r\n".repeat(150));
  await until(() => db.get("n") > 30);
  const ran = await settled(() => db.get("n"));
  assert.ok(ran < 100, `${ran} MB of replies were made for a client that read none`);
  assert.deepEqual(await other.call("PING"), { status: "PONG" });
  assert.ok((await drain(lazy.socket)) > 150 * MB);
  assert.equal(db.get("n"), "150");
});

test("a client that writes a whole pipeline before it reads does not deadlock", async (t) => {
  const client = await (await served(t)).connect();
  const request = encode(["ECHO", "x".repeat(MB)]);
  await new Promise((resolve) => client.socket.end(request.repeat(20), resolve));
  assert.equal(await drain(client.socket), 20 * `$${MB}\r\n`.length + 20 * (MB + 2));
});

test("a subscriber that does not read is dropped, and the others miss nothing", async (t) => {
  const { db, connect } = await served(t);
  const slow = await connect();
  await slow.call("SUBSCRIBE", "news");
  let heard = 0;
  db.subscribe("news", () => heard++, { bytes: true });
  const message = new Uint8Array(MB);
  let sent = 1;
  for (; sent < 200 && db.publish("news", message) === 2; sent++) await turn();
  await turn();
  assert.ok(sent > 64 && sent < 120, `it was dropped after ${sent} MB`);
  assert.equal(heard, sent);
});

test("a request over the limit is refused from its header alone", async (t) => {
  const { connect } = await served(t, {}, open({ maxMemory: "16mb" }));
  for (const [header, error] of [
    [`*2\r\n$4\r\nECHO\r\n$${16 * MB}\r\n`, "invalid bulk length"],
    [`*${4 * MB + 1}\r\n`, "invalid multibulk length"],
  ]) {
    const client = await connect();
    client.socket.write(header);
    assert.equal(await client.rest(), `-ERR Protocol error: ${error}\r\n`);
  }
  assert.deepEqual(await (await connect()).call("SET", "k", "x".repeat(8 * MB)), OK);
});

test("unread input has one limit for all clients, and a client that goes gives its share back", async (t) => {
  const { connect, blocked } = await served(t, {}, open({ maxMemory: "16mb" }));
  const refusal = "-ERR Protocol error: the server is holding too much unread input\r\n";
  for (let round = 0; round < 2; round++) {
    const clients = [await connect(), await connect(), await connect()];
    for (const client of clients) client.post(["BLPOP", "never", "0"], ["ECHO", "x".repeat(12 * MB)]);
    assert.equal(await Promise.any(clients.map((client) => client.rest())), refusal);
    await blocked(2);
    for (const client of clients) client.close();
    await blocked(0);
  }
  assert.equal((await (await connect()).call("ECHO", "x".repeat(15 * MB))).length, 15 * MB);
});

test("a client over maxClients is told so, and gets in once another has left", async (t) => {
  const { connect } = await served(t, { maxClients: 2 });
  const [first] = [await connect(), await connect()];
  assert.equal(await (await connect()).rest(), "-ERR max number of clients reached\r\n");
  first.close();
  await until(async () => (await (await connect()).call("PING")).status === "PONG");
});
