import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "brinkdb";
import { serve } from "brinkdb/node";
import { root } from "../../scripts/shell.js";
import { run } from "../support/process.js";
import { MB, OK, served, until } from "./served.js";

const NOAUTH = { error: "NOAUTH Authentication required." };

test("it listens on loopback, and shares the store with the program", async (t) => {
  const { db, server, connect } = await served(t);
  assert.equal(server.url, `redis://127.0.0.1:${server.port}`);
  db.set("from", "program");
  assert.equal(await (await connect()).call("SET", "from", "client", "GET"), "program");
  assert.equal(db.get("from"), "client");
});

test("a host that other machines can reach is refused without a password", async (t) => {
  // The port is taken, so that this binds nothing even if the check should fail.
  const { db, server } = await served(t);
  for (const host of ["0.0.0.0", " 0.0.0.0 ", "::"]) {
    await assert.rejects(serve(db, { host, port: server.port }), /needs a password/);
    await assert.rejects(serve(db, { host, port: server.port, password: "" }), { code: "INVALID" });
  }
  await assert.rejects(serve(db, { host: "", port: server.port }), { code: "INVALID" });
});

test("a bad option, or a port that is taken, is named", async (t) => {
  const { db, server } = await served(t);
  await assert.rejects(serve(db, { port: server.port }), { code: "LISTEN", message: /port is in use/ });
  await assert.rejects(serve(db, { port: 65_536 }), /port/);
  await assert.rejects(serve(db, { port: 0, maxClients: 0 }), /maxClients/);
  await assert.rejects(serve(db, { port: 0, pasword: "x" }), /pasword/);
  await assert.rejects(serve({}, { port: 0 }), { code: "INVALID" });
});

test("with a password, nothing runs until it is given", async (t) => {
  const { db, connect } = await served(t, { password: "sésame" });
  const password = Buffer.from("sésame").toString("latin1");
  const client = await connect();
  for (const words of [["SET", "k", "v"], ["PING"], ["MULTI"], ["SUBSCRIBE", "c"], ["INFO"]]) {
    assert.deepEqual(await client.call(...words), NOAUTH);
  }
  assert.match((await client.call("HELLO", "3")).error, /^NOAUTH/);
  assert.match((await client.call("AUTH", "sesame")).error, /^WRONGPASS/);
  assert.equal(db.dbsize(), 0);
  const replies = await client.send([
    ["AUTH", password],
    ["SET", "k", "x".repeat(MB)],
    ["RESET"],
    ["GET", "k"],
  ]);
  assert.deepEqual(replies, [OK, OK, { status: "RESET" }, NOAUTH]);
  assert.ok((await client.call("HELLO", "3", "AUTH", "default", password)).map);
  assert.deepEqual(await (await connect()).call("GET", "k"), NOAUTH);
});

test("a client without the password can make the server hold very little", async (t) => {
  const { connect } = await served(t, { password: "secret" });
  for (const [header, kind] of [
    ["*11\r\n", "multibulk"],
    ["*1\r\n$16385\r\n", "bulk"],
  ]) {
    const client = await connect();
    client.socket.write(header);
    assert.equal(await client.rest(), `-ERR Protocol error: unauthenticated ${kind} length\r\n`);
  }
});

test("a client that never gives the password is cut off after 30 seconds", async (t) => {
  const { connect } = await served(t, { password: "secret" });
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const [stranger, friend] = [await connect(), await connect()];
  await Promise.all([stranger.call("PING"), friend.call("AUTH", "secret")]);
  t.mock.timers.tick(30_000);
  t.mock.timers.reset();
  assert.equal(await stranger.rest(), "");
  assert.equal(await friend.call("DBSIZE"), 0n);
});

test("closing sends the replies that are owed, ends every client and leaves the store open", async (t) => {
  const { db, server, connect, blocked } = await served(t);
  const [reading, waiting, listening] = [await connect(), await connect(), await connect()];
  db.set("big", "x".repeat(10 * MB));
  await listening.call("SUBSCRIBE", "news");
  reading.post(["GETDEL", "big"]);
  waiting.post(["BLPOP", "jobs", "0"]);
  await Promise.all([blocked(1), until(() => db.exists("big") === 0)]);
  const [reply, ...others] = await Promise.all([
    reading.rest(),
    waiting.rest(),
    listening.rest(),
    server.close(),
  ]);
  assert.equal(reply.length, `$${10 * MB}\r\n`.length + 10 * MB + 2);
  assert.deepEqual(others, ["", "", undefined]);
  assert.deepEqual([db.rpush("jobs", "a"), db.llen("jobs"), db.publish("news", "x")], [1, 1, 0]);
  await assert.rejects(connect(), { code: "ECONNREFUSED" });
});

test("closing the store ends its clients, and new ones are told why", async (t) => {
  const { db, connect } = await served(t, {}, open());
  const client = await connect();
  await client.call("PING");
  db.close();
  assert.equal(await client.rest(), "");
  assert.equal(await (await connect()).rest(), "-ERR the store is closed\r\n");
});

test("QUIT ends the connection after its reply, and what follows does not run", async (t) => {
  const { db, connect } = await served(t);
  const client = await connect();
  client.post(["QUIT"], ["SET", "k", "v"]);
  assert.equal(await client.rest(), "+OK\r\n");
  assert.equal(db.dbsize(), 0);
});

for (const [program, ...args] of [
  ["node"],
  ["deno", "run", "--no-prompt", "--no-lock", "--allow-net=127.0.0.1"],
  ["bun", "--no-install"],
]) {
  test(`under ${program} it serves, paces and blocks clients, and lets the process end`, async () => {
    assert.equal(await run(program, [...args, "tests/server/tour.js"], { cwd: root }), "done\n");
  });
}
