import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { open } from "brinkdb";
import { root } from "../../scripts/shell.js";
import { frozen } from "../support/clock.js";
import { run } from "../support/process.js";

/** A listener, with what it has heard as `channel=message`. */
function recorder() {
  const heard = [];
  return [(message, channel) => heard.push(`${channel}=${message}`), heard];
}

test("a listener hears its channels' messages in order, after publish has returned", async () => {
  const db = open();
  const [listener, heard] = recorder();
  db.subscribe(["a", "é😀", "a"], listener);
  assert.deepEqual(
    [db.publish("a", 1), db.publish("b", 2), db.publish("é😀", "ü"), db.publish("a", "")],
    [1, 0, 1, 1],
  );
  assert.deepEqual(heard, []);
  await turn();
  assert.deepEqual(heard, ["a=1", "é😀=ü", "a="]);
});

test("with bytes, each listener gets its own exact copy", async () => {
  const db = open();
  const heard = [];
  for (const _ of [1, 2]) db.subscribe("c", (message) => heard.push(message), { bytes: true });
  const bytes = Uint8Array.from({ length: 256 }, (_, at) => at);
  db.publish("c", bytes);
  db.set("grows the memory", new Uint8Array(8 << 20));
  await turn();
  assert.deepEqual(heard, [bytes, bytes]);
  assert.notEqual(heard[0].buffer, heard[1].buffer);
});

test("channels, patterns and shard channels are kept apart", async () => {
  const db = open();
  const [plain, pattern, shard] = [recorder(), recorder(), recorder()];
  db.subscribe("news.*", plain[0]);
  db.psubscribe(["news.*", "*.[tu]k"], pattern[0]);
  db.ssubscribe("news.uk", shard[0]);
  assert.deepEqual([db.publish("news.uk", 1), db.spublish("news.uk", 2), db.publish("news.*", 3)], [2, 1, 2]);
  await turn();
  assert.deepEqual(
    [plain[1], pattern[1], shard[1]],
    [["news.*=3"], ["news.uk=1", "news.uk=1", "news.*=3"], ["news.uk=2"]],
  );
});

test("stopping is at once, can be repeated, and leaves later subscriptions alone", async () => {
  const db = open();
  const [listener, heard] = recorder();
  const stop = db.subscribe("c", listener);
  db.publish("c", "on its way");
  stop();
  assert.deepEqual(db.call("PUBSUB", "CHANNELS"), []);
  db.subscribe("c", listener);
  stop[Symbol.dispose]();
  db.publish("c", "new");
  await turn();
  assert.deepEqual(heard, ["c=new"]);
});

test("a listener may run commands, publish and unsubscribe itself", async () => {
  const db = open();
  const stop = db.subscribe("count", (message) => {
    db.append("log", message);
    db.publish("count", Number(message) + 1);
    if (message === "3") stop();
  });
  db.publish("count", 1);
  await turn();
  assert.equal(db.get("log"), "123");
});

test("a listener's error is uncaught, and costs neither the publisher nor any listener a message", async () => {
  const program = `
    import { open } from "brinkdb";
    process.on("uncaughtException", (error) => console.log("uncaught", error.message));
    const db = open();
    db.subscribe("c", (message) => { throw new Error(message); });
    db.subscribe("c", (message) => console.log("heard", message));
    console.log(db.publish("c", "a"), db.publish("c", "b"));`;
  const output = await run("node", ["--input-type=module", "--eval", program], { cwd: root });
  assert.equal(output, "2 2\nuncaught a\nheard a\nuncaught b\nheard b\n");
});

test("messages published in a pipeline or a transaction do not disturb its replies", async () => {
  const db = open();
  const [listener, heard] = recorder();
  db.subscribe("c", listener);
  for (const batch of [db.pipeline(), db.multi()]) {
    const results = batch.publish("c", "a").set("k", "v").publish("c", "b").get("k").exec();
    assert.deepEqual(
      results.map(([, reply]) => reply),
      [1, "OK", 1, "v"],
    );
  }
  await turn();
  assert.deepEqual(heard, ["c=a", "c=b", "c=a", "c=b"]);
});

test("a subscription that makes no sense is refused, and leaves nothing behind", () => {
  const db = open();
  assert.throws(() => db.subscribe("c"), /listener/);
  assert.throws(() => db.subscribe([], () => {}), /wrong number of arguments/);
  assert.throws(() => db.subscribe(["c", undefined], () => {}), { code: "INVALID" });
  assert.throws(() => db.subscribe("c", () => {}, { binary: true }), /binary/);
  assert.throws(() => db.call("SUBSCRIBE", "c"), /take a listener/);
  assert.equal(db.publish("c", "x"), 0);
});

test("closing the store ends its subscriptions", async () => {
  const db = open();
  const [listener, heard] = recorder();
  const stop = db.subscribe("c", listener);
  db.publish("c", "x");
  db.close();
  await turn();
  stop();
  assert.deepEqual(heard, []);
  assert.throws(() => db.subscribe("c", listener), { code: "CLOSED" });
});

test("past the limit on subscriptions a new one is refused, until others end", () => {
  const db = open();
  const subscribe = (name) => db.subscribe(name.repeat(30 << 20), () => {});
  const [stop] = [subscribe("a"), subscribe("b")];
  assert.throws(() => subscribe("c"), { code: "TOOLARGE" });
  stop();
  subscribe("c");
});

test("keyspace notifications are off until asked for, and then only of the classes asked for", async () => {
  const { clock, db } = frozen();
  const [listener, heard] = recorder();
  db.psubscribe("__key*", listener);
  db.set("quiet", 1);
  db.call("CONFIG", "SET", "notify-keyspace-events", "KEx");
  db.set("k", 1, "PX", 10);
  clock.now += 11;
  db.get("k");
  await turn();
  assert.deepEqual(heard, ["__keyspace@0__:k=expired", "__keyevent@0__:expired=k"]);
});

test("each evicted key is announced", async () => {
  const db = open({ maxMemory: "64kb", eviction: "allkeys-lru" });
  const evicted = [];
  db.call("CONFIG", "SET", "notify-keyspace-events", "Ee");
  db.subscribe("__keyevent@0__:evicted", (key) => evicted.push(key));
  const keys = Array.from({ length: 200 }, (_, at) => `k${at}`);
  for (const key of keys) db.set(key, "x".repeat(1000));
  await turn();
  assert.ok(evicted.length > 100);
  assert.deepEqual([...evicted, ...db.keys("*")].sort(), keys.sort());
});
