// What depends on a runtime's sockets, as a program that serve.test.js runs under each.
import assert from "node:assert/strict";
import { createConnection } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { drain, MB, OK, served, until } from "./served.js";

let stop;
const { db, server, connect, blocked } = await served({ after: (step) => (stop = step) }, { password: "pw" });
async function admitted() {
  const client = await connect();
  assert.deepEqual(await client.call("AUTH", "pw"), OK);
  return client;
}

const client = await admitted();
const value = "\0\xff\r\n".repeat(MB / 4);
assert.deepEqual(await client.call("SET", "big", value), OK);
assert.ok((await client.call("GET", "big")) === value);

const halfClosed = await admitted();
halfClosed.socket.end("INCR n\r\n".repeat(50_000));
assert.ok((await halfClosed.rest()).endsWith(":50000\r\n"));

// A bare socket, since Deno is slow to turn this much into text.
const lazy = createConnection(server.port, server.host);
lazy.end(`AUTH pw\r\n${"GET big\r\nINCR ran\r\n".repeat(120)}`);
await until(() => db.get("ran") > 30);
await sleep(200);
assert.ok(db.get("ran") < 100, "a client that does not read is paused");
assert.ok((await drain(lazy)) > 120 * MB);

const gone = await admitted();
gone.post(["BLPOP", "jobs", "0"]);
await blocked(1);
client.post(["BLPOP", "jobs", "0"], ["BLPOP", "jobs", "0.01"]);
await blocked(2);
gone.close();
await blocked(1);
db.rpush("jobs", "a");
assert.deepEqual([await client.receive(), await client.receive()], [["jobs", "a"], { nilArray: true }]);

await client.call("SUBSCRIBE", "news");
db.publish("news", "hello");
assert.deepEqual(await client.receive(), ["message", "news", "hello"]);

const broken = await admitted();
broken.socket.write("*x\r\n");
assert.equal(await broken.rest(), "-ERR Protocol error: invalid multibulk length\r\n");

assert.deepEqual(await Promise.all([client.rest(), server.close()]), ["", undefined]);
await stop();
console.log("done");
