// Queues and boards beside what users run today, on a redis-server over loopback. Brink runs in this process.
import { Queue, Worker } from "bullmq";
import Redis from "ioredis";
import { startRedis } from "../../tests/support/redis.js";
import { compare, median, rounds } from "../measure.js";

const JOBS = 5000;
const MILLIS = 2000;
const CONCURRENCY = 16;
const MEMBERS = 100_000;
const data = { to: "ada@example.com", template: "welcome" };

/** Jobs a second, from the first add until a worker has handled the last. */
async function rate(add, work, jobs = JOBS) {
  const rates = [];
  for (const counts of rounds(MILLIS, 5)) {
    const { promise, resolve } = Promise.withResolvers();
    let left = jobs;
    const start = performance.now();
    await Promise.all(Array.from({ length: jobs }, add));
    const stop = work(async () => void (--left === 0 && resolve()));
    await promise;
    if (counts) rates.push((jobs * 1000) / (performance.now() - start));
    await stop();
  }
  return median(rates);
}

async function throughput({ open, queue }) {
  const mail = queue(open(), { name: "mail" });
  const ours = await rate(
    () => mail.add(data),
    (handler) => {
      const worker = mail.work(handler, { concurrency: CONCURRENCY });
      return () => worker.stop();
    },
  );
  const server = await startRedis();
  const theirs = await bullRate({ host: server.host, port: server.port });
  await server.stop();
  return [{ unit: "jobs/s", ours, peer: "BullMQ on Redis", theirs, target: 2 }];
}

export async function bullRate(connection, jobs) {
  const peer = new Queue("mail", { connection, defaultJobOptions: { removeOnComplete: true } });
  const jobsPerSecond = await rate(
    () => peer.add("mail", data),
    (handler) => {
      const worker = new Worker("mail", handler, { connection, concurrency: CONCURRENCY });
      return () => worker.close();
    },
    jobs,
  );
  await peer.close();
  return jobsPerSecond;
}

/** A step should cost little more with a million jobs waiting than with a thousand. */
async function backlog({ open, queue }) {
  const contender = async (waiting) => {
    const mail = queue(open(), { name: "mail" });
    for (let at = 0; at < waiting; at++) await mail.add(data);
    const run = async (keys) => {
      for (const _ of keys) {
        await mail.add(data);
        await (await mail.claim()).ack();
      }
    };
    return { name: "Brink, 1,000 waiting", key: String, run };
  };
  return compare(1, await contender(1_000_000), await contender(1000));
}

async function ranking({ open, leaderboard }) {
  const board = leaderboard(open(), { name: "steps" });
  const server = await startRedis();
  const redis = new Redis({ host: server.host, port: server.port, enableAutoPipelining: true });
  const contender = (step) => ({
    key: (at) => `user:${at}`,
    run: (members) => Promise.all(members.map((member) => step(member, Math.ceil(Math.random() * 1000)))),
  });
  const rows = await compare(
    MEMBERS,
    contender((member, by) => Promise.all([board.increment(member, by), board.rank(member)])),
    {
      name: "ioredis on Redis, pipelined",
      target: 2,
      ...contender((member, by) =>
        Promise.all([redis.zincrby("steps", by, member), redis.zrevrank("steps", member, "WITHSCORE")]),
      ),
    },
  );
  redis.disconnect();
  await server.stop();
  return rows;
}

export const cases = {
  "queue: add and work off 5,000 jobs": throughput,
  "queue: add, claim and ack, 1,000,000 waiting": backlog,
  "leaderboard: increment and rank, 100,000 members": ranking,
};
