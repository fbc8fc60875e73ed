// Blocking commands and subscriptions over TCP.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startRedis } from "../support/redis.js";
import { connectResp } from "../support/resp.js";
import { OK, served, until } from "./served.js";

const redis = await startRedis();
after(redis.stop);

test("remote and local waiters stand in one line", async (t) => {
  const { db, connect, blocked } = await served(t);
  const [first, third] = [await connect(), await connect()];
  first.post(["BLPOP", "jobs", "0"]);
  await blocked(1);
  const second = db.blpop("jobs", 0);
  third.post(["BLPOP", "jobs", "0"]);
  await blocked(3);
  db.rpush("jobs", "a", "b", "c");
  const replies = await Promise.all([first.receive(), second, third.receive()]);
  assert.deepEqual(
    replies.map(([, job]) => job),
    ["a", "b", "c"],
  );
});

test("the rest of a pipeline waits behind a blocked command", async (t) => {
  const { db, connect, blocked } = await served(t);
  const replies = (await connect()).send([
    ["BLPOP", "jobs", "0"],
    ["INCR", "n"],
    ["BLPOP", "jobs", "0.01"],
    ["INCR", "n"],
  ]);
  await blocked(1);
  assert.equal(db.get("n"), null);
  db.rpush("jobs", "a");
  assert.deepEqual(await replies, [["jobs", "a"], 1n, { nilArray: true }, 2n]);
});

for (const leave of ["destroy", "end", "resetAndDestroy"]) {
  test(`a waiter whose socket goes by ${leave}() takes no element`, async (t) => {
    const { db, connect, blocked } = await served(t);
    const client = await connect();
    client.post(["BLPOP", "jobs", "0"], ["LPOP", "jobs"]);
    await blocked(1);
    client.socket[leave]();
    await blocked(0);
    db.rpush("jobs", "a");
    assert.deepEqual(await (await connect()).call("LRANGE", "jobs", "0", "-1"), ["a"]);
  });
}

test("a client that goes leaves no subscription and no half of a transaction", async (t) => {
  const { db, connect } = await served(t);
  const client = await connect();
  await client.send([["HELLO", "3"], ["SUBSCRIBE", "a"], ["PSUBSCRIBE", "*"], ["MULTI"], ["SET", "k", "v"]]);
  client.close();
  await until(() => db.publish("a", "x") === 0);
  assert.deepEqual(await (await connect()).call("SET", "k", "mine", "NX"), OK);
});

/** Each line is a client's letter and a command. Resolves to all that each client was sent. */
async function transcript(server, protocol, script) {
  const clients = {};
  const control = await connectResp(server);
  await control.call("FLUSHALL");
  for (const line of script.trim().split(/\s*[\n;]\s*/)) {
    const [name, ...words] = line.split(" ");
    if (!clients[name]) {
      clients[name] = await connectResp(server);
      await clients[name].call("HELLO", protocol);
    }
    await new Promise((resolve) => clients[name].socket.write(`${words.join(" ")}\r\n`, resolve));
    // The second of these cannot be read before the line above is.
    await control.call("PING");
    await control.call("PING");
  }
  control.close();
  const heard = {};
  for (const [name, client] of Object.entries(clients)) {
    client.socket.end();
    heard[name] = (await client.rest()).split("\r\n").join(" ");
  }
  return heard;
}

const SCRIPTS = {
  "subscribing and unsubscribing": `
    a UNSUBSCRIBE; a PUNSUBSCRIBE x; a SUNSUBSCRIBE; a SUBSCRIBE x y x; a PSUBSCRIBE x* ; a SSUBSCRIBE x
    b PUBSUB NUMSUB x z; b PUBSUB NUMPAT; b PUBSUB CHANNELS y*; b PUBSUB SHARDCHANNELS; b PUBSUB SHARDNUMSUB x y
    b PUBLISH x "\\x00\\xff\\r\\n"; b SPUBLISH x shard; b PUBLISH xx pattern; b PUBLISH z nobody; b PUBLISH y ""
    a UNSUBSCRIBE z y; a UNSUBSCRIBE; a PUNSUBSCRIBE; a GET k; a SUNSUBSCRIBE; a GET k; b PUBLISH x late`,
  "commands while subscribed": `
    a SUBSCRIBE x; a GET k; a PING; a PING hi; a MULTI; a DISCARD; a PUBSUB NUMPAT; a NOSUCH; a GET; a SUBSCRIBE
    a PUBLISH x self; a ECHO next; a RESET; a GET k; b PUBLISH x late`,
  "pub/sub inside MULTI": `
    a SUBSCRIBE x; b MULTI; b PUBLISH x 1; b PUBLISH x 2; b EXEC
    c MULTI; c SUBSCRIBE x; c PUBLISH x 3; c GET k; c EXEC; b PUBLISH x 4`,
  "mistakes with PUBSUB":
    "a PUBSUB; a PUBSUB NOSUCH; a PUBSUB NUMPAT x; a PUBSUB CHANNELS a b; a PUBSUB NUMSUB",
  "waiters on several keys": `
    a BLPOP x y x 0; b BRPOP y 0; c BLMPOP 0 2 x y LEFT COUNT 2; d BLPOP y 0
    p MULTI; p RPUSH y 1 2 3 4; p RPUSH x 5; p EXEC; p LRANGE x 0 -1; p LRANGE y 0 -1`,
  "waiters for different types": `
    a BZPOPMIN k 0; b BLPOP k 0; c XREAD BLOCK 0 STREAMS k $; p SET k v; p DEL k
    p RPUSH k 1; p ZADD k 1.5 m; p XADD k 1-1 f v`,
  "keys that arrive by other ways than a push": `
    a BLPOP x 0; a BLPOP x 0; a BLPOP x 0; a BLPOP x 0; p RPUSH y 1; p RENAME y x; p RPUSH y 2; p COPY y x
    p SELECT 1; p RPUSH x 3; p MOVE x 0; p RPUSH x 4; p SWAPDB 0 1; p EXISTS x`,
  "a move to a key of the wrong type": `
    a BLMOVE x y LEFT LEFT 0; b BLPOP x 0; p SET y v; p RPUSH x 1; p EXISTS x`,
  "a woken move that dooms a watcher": `
    a BRPOPLPUSH x y 0; b WATCH y; b MULTI; b GET k; p RPUSH x 1; b EXEC`,
  "readers of a stream": `
    p XGROUP CREATE s g $ MKSTREAM; a XREADGROUP GROUP g a BLOCK 0 STREAMS s >; b XREADGROUP GROUP g b BLOCK 0 STREAMS s >
    c XREAD BLOCK 0 STREAMS s $; d XREAD BLOCK 0 STREAMS s 5; p XADD s 1-1 f v; p XGROUP DESTROY s g
    p XGROUP CREATE s g $; a XREADGROUP GROUP g a BLOCK 0 STREAMS s >; p DEL s; p XADD s 6-1 f v
    p XGROUP CREATE s g $; a XREADGROUP GROUP g a BLOCK 0 STREAMS s >; p FLUSHALL ASYNC`,
};

for (const [name, script] of Object.entries(SCRIPTS)) {
  test(`${name}: every client hears what it would from Redis`, async (t) => {
    const { server } = await served(t);
    for (const protocol of ["2", "3"]) {
      assert.deepEqual(await transcript(server, protocol, script), await transcript(redis, protocol, script));
    }
  });
}
