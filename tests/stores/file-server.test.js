import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "brinkdb";
import { openFile, serve } from "brinkdb/node";
import { RUNTIMES } from "../cli/program.js";
import { OK, until } from "../server/served.js";
import { connectResp } from "../support/resp.js";
import { fileMethods, newPath, serving, withStore } from "./file/support.js";

async function served(t) {
  const store = await openFile(newPath());
  const server = await serve(store, { port: 0 });
  const clients = await Promise.all(Array.from({ length: 20 }, () => connectResp(server)));
  t.after(async () => {
    for (const client of clients) client.close();
    await server.close();
    await store.close();
  });
  return { store, clients };
}

/** Holds up the next call of a file method. Resolves, once that is made, to `{ resolve, reject }`, which end it. */
function stall(t, method) {
  const real = fileMethods[method];
  return new Promise((stalled) => {
    function held(...args) {
      return new Promise((resolve, reject) => stalled({ resolve, reject })).then(() =>
        real.apply(this, args),
      );
    }
    t.mock.method(fileMethods, method, held, { times: 1 });
  });
}

/** Gives what should not happen the time to. */
async function assertSilent(replies) {
  assert.equal(await Promise.race([...replies, sleep(100, "silent")]), "silent");
}

test("no reply, message or popped element leaves before the write is on disk", async (t) => {
  const [writer, reader, subscriber, waiter] = (await served(t)).clients;
  await subscriber.call("SUBSCRIBE", "news");
  waiter.post(["BLPOP", "jobs", "0"]);
  await until(async () => (await reader.call("INFO", "clients")).includes("blocked_clients:1"));
  const stalled = stall(t, "datasync");
  const written = writer.send([
    ["SET", "key", "new"],
    ["RPUSH", "jobs", "job"],
    ["PUBLISH", "news", "set"],
  ]);
  const sync = await stalled;
  const replies = [written, reader.call("GET", "key"), subscriber.receive(), waiter.receive()];
  await assertSilent(replies);
  sync.resolve();
  assert.deepEqual(await Promise.all(replies), [
    [OK, 1n, 1n],
    "new",
    ["message", "news", "set"],
    ["jobs", "job"],
  ]);
});

test("many clients share a commit", async (t) => {
  const { store, clients } = await served(t);
  await Promise.all(clients.map((client) => client.call("PING")));
  const { mock } = t.mock.method(fileMethods, "datasync");
  await Promise.all(clients.map((client) => client.call("INCR", "count")));
  assert.equal(await store.get("count"), "20");
  assert.ok(mock.callCount() <= 4, `${mock.callCount()} syncs`);
});

test("a failed commit is an error for all who saw it, and no command runs until the data is back", async (t) => {
  const [writer, reader, later] = (await served(t)).clients;
  await writer.call("SET", "key", "old");
  const stalled = stall(t, "datasync");
  writer.post(["SET", "key", "new"], ["PING"]);
  const sync = await stalled;
  const read = reader.call("GET", "key");
  await assertSilent([read]);
  sync.reject(new Error("EIO: i/o error"));
  assert.match(await writer.rest(), /^-STORAGE .*EIO: i\/o error\r\n$/);
  assert.match((await read).error, /^STORAGE/);

  const loading = stall(t, "read");
  const replies = later.send([
    ["GET", "key"],
    ["APPEND", "key", "er"],
  ]);
  const load = await loading;
  await assertSilent([replies]);
  load.resolve();
  assert.deepEqual(await replies, ["old", 5n]);
});

test("commands wait for a restore, and a client that has hung up its end still gets their replies", async (t) => {
  const {
    store,
    clients: [client],
  } = await served(t);
  const memory = open();
  memory.set("count", 41);
  const stalled = stall(t, "write");
  const restored = store.restore(memory.snapshot());
  const write = await stalled;
  client.socket.end("INCR count\r\n");
  const rest = client.rest();
  await assertSilent([rest]);
  write.resolve();
  await restored;
  assert.equal(await rest, ":42\r\n");
});

test("a write with no reply is stored, and a pipeline larger than any commit goes through", async (t) => {
  const dir = newPath();
  const store = await openFile(dir, { maxMemory: "4mb" });
  const server = await serve(store, { port: 0 });
  const client = await connectResp(server);
  const stalled = stall(t, "datasync");
  client.post(["CLIENT", "REPLY", "OFF"], ["SET", "quiet", "1"]);
  const sync = await stalled;
  const value = "x".repeat(100_000);
  client.post(...Array(400).fill(["SET", "key", value]), ["CLIENT", "REPLY", "ON"], ["QUIT"]);
  const rest = client.rest();
  await assertSilent([rest]);
  sync.resolve();
  assert.equal(await rest, "+OK\r\n+OK\r\n");
  await server.close();
  await store.close();
  assert.deepEqual(await withStore(dir, (again) => again.mget("quiet", "key")), ["1", value]);
});

test("INFO and CONFIG say that there is a log", async (t) => {
  const [client] = (await served(t)).clients;
  assert.match(await client.call("INFO", "persistence"), /aof_enabled:1/);
  assert.match(open().call("INFO", "persistence"), /aof_enabled:0/);
  assert.deepEqual(await client.call("CONFIG", "GET", "appendonly"), ["appendonly", "yes"]);
  assert.deepEqual(await client.call("CONFIG", "SET", "appendonly", "yes"), OK);
  assert.match((await client.call("CONFIG", "SET", "appendonly", "no")).error, /^ERR/);
});

for (const [name, command] of Object.entries(RUNTIMES)) {
  test(`${name}: a write that the disk takes only part of is an error, and the server goes on`, async (t) => {
    const dir = newPath();
    // Past this limit on a file's size the kernel acts as a full disk does: a short write, then an error.
    const limited = ["sh", "-c", `trap "" XFSZ; ulimit -f 2000; exec "$@"`, "sh", ...command];
    const server = await serving(t, limited, dir);
    const [first, second] = [await server.connect(), await server.connect()];
    await first.call("SET", "key", "old");
    assert.match((await first.call("SET", "key", "x".repeat(3_000_000))).error, /^STORAGE .*too large/i);
    assert.deepEqual(
      await second.send([
        ["GET", "key"],
        ["SET", "later", "1"],
      ]),
      ["old", OK],
    );
    server.child.kill("SIGTERM");
    assert.equal((await server.done).status, 0);
    assert.deepEqual(await withStore(dir, (store) => store.mget("key", "later")), ["old", "1"]);
  });
}
