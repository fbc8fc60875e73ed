// BullMQ, unchanged, with no socket.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { connector } from "brinkdb/ioredis";
import { engine, open } from "brinkdb/lua";
import { openFile } from "brinkdb/node";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";
import { until } from "../server/served.js";
import { temporaryFolder } from "../support/process.js";

function bull(t, db = open()) {
  const connection = { Connector: connector(db) };
  const parts = [];
  const errors = [];
  const keep = (part) => {
    parts.unshift(part.on("error", (error) => errors.push(error)));
    return part;
  };
  const close = async () => {
    for (const part of parts.splice(0)) await part.close();
    await db.close();
    assert.deepEqual(errors, []);
  };
  t.after(close);
  return {
    close,
    queue: keep(new Queue("work", { connection })),
    work: (handler, options) => keep(new Worker("work", handler, { connection, ...options })),
    flows: () => keep(new FlowProducer({ connection })),
    events: () => keep(new QueueEvents("work", { connection, lastEventId: "0" })),
  };
}

const completed = (queue, count) => until(async () => (await queue.getCompletedCount()) === count);

test("concurrent workers handle each job once, with its data intact", async (t) => {
  const { queue, work } = bull(t);
  const sent = Array.from({ length: 200 }, (_, at) => ({ at, text: "é\n😀", large: 2 ** 53 - 1, none: [] }));
  const seen = [];
  for (const name of ["a", "b"]) work(async ({ data }) => void seen.push(data), { name, concurrency: 8 });
  await queue.addBulk(sent.map((data) => ({ name: "job", data })));
  await completed(queue, sent.length);
  assert.deepEqual(
    seen.sort((a, b) => a.at - b.at),
    sent,
  );
  assert.equal((await queue.getWorkers()).length, 2);
});

test("a delayed job waits its time, and wakes a worker that is blocked", async (t) => {
  const { queue, work } = bull(t);
  await queue.add("far", {}, { delay: 3_600_000 });
  const worker = work(async () => {}, { drainDelay: 3600 });
  await worker.waitUntilReady();
  const [[job]] = await Promise.all([once(worker, "completed"), queue.add("near", {}, { delay: 100 })]);
  assert.equal(job.name, "near");
  assert.ok(job.processedOn >= job.timestamp + 100);
  assert.equal(await queue.getDelayedCount(), 1);
});

test("jobs run by priority, and in order within one", async (t) => {
  const { queue, work } = bull(t);
  for (const [name, priority] of Object.entries({ e: 2_097_151, c: 5, d: 5, b: 1, a: 0 }))
    await queue.add(name, {}, { priority });
  const order = [];
  work(async ({ name }) => void order.push(name));
  await completed(queue, 5);
  assert.equal(order.join(""), "abcde");
});

test("a job is retried with backoff, until it passes or its attempts run out", async (t) => {
  const { queue, work } = bull(t);
  const options = { attempts: 3, backoff: { type: "exponential", delay: 10 } };
  const jobs = [await queue.add("flaky", 2, options), await queue.add("broken", 9, options)];
  work(async ({ data, attemptsMade }) => {
    if (attemptsMade < data) throw new Error(`try ${attemptsMade}`);
    return "done";
  });
  await until(async () => (await queue.getJobCountByTypes("completed", "failed")) === 2);
  const [flaky, broken] = await Promise.all(jobs.map(({ id }) => queue.getJob(id)));
  assert.deepEqual([flaky.returnvalue, flaky.attemptsMade], ["done", 3]);
  assert.deepEqual([await broken.getState(), broken.failedReason], ["failed", "try 2"]);
});

test("a flow's parent runs after its children, with their results", async (t) => {
  const { queue, work, flows, events } = bull(t);
  const node = (data, ...children) => ({ name: "sum", queueName: "work", data, children });
  const { job } = await flows().add(node(1, node(2, node(4), node(8)), node(16)));
  assert.equal(await job.getState(), "waiting-children");
  work(async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data));
  assert.equal(await job.waitUntilFinished(events()), 31);
  assert.equal(await queue.getCompletedCount(), 5);
});

test("events tell a job's life", async (t) => {
  const { queue, work, events } = bull(t);
  const listener = events();
  const life = [];
  for (const name of ["added", "waiting", "active", "progress", "completed"])
    listener.on(name, ({ data, returnvalue }) => life.push(data ?? returnvalue ?? name));
  work((job) => job.updateProgress({ percent: 50 }).then(() => ({ sent: true })));
  await Promise.all([once(listener, "completed"), queue.add("job", {})]);
  assert.deepEqual(life, ["added", "waiting", "active", { percent: 50 }, { sent: true }]);
});

test("schedulers, deduplication, pausing and obliterating work", async (t) => {
  const { queue, work } = bull(t);
  await queue.pause();
  for (const _ of [1, 2]) await queue.add("once", {}, { deduplication: { id: "same" } });
  await queue.upsertJobScheduler("tick", { every: 20, limit: 3 });
  const names = [];
  const worker = work(async ({ name }) => void names.push(name));
  await queue.resume();
  await completed(queue, 4);
  assert.deepEqual(names.sort(), ["once", "tick", "tick", "tick"]);
  await worker.close();
  await queue.obliterate();
  assert.equal(await queue.getCompletedCount(), 0);
});

test("jobs in a folder outlast the store", async (t) => {
  const folder = temporaryFolder();
  const before = bull(t, await openFile(folder, { engine }));
  await before.queue.add("job", { to: "ada" }, { priority: 3 });
  await before.close();
  const { work } = bull(t, await openFile(folder, { engine }));
  const [, result] = await once(
    work(async ({ data }) => data.to),
    "completed",
  );
  assert.equal(result, "ada");
});
