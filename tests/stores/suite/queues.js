import { equal, ok, sleep, times, until } from "./assert.js";

const EMPTY = { waiting: 0, delayed: 0, active: 0, dead: 0 };

export const queues = [
  {
    name: "concurrent claims take each job once",
    needs: ["collections", "queue"],
    async run({ brink, store }) {
      const mail = brink.queue(store, { name: "mail" });
      await Promise.all(times(20, (n) => mail.add(n)));
      const jobs = (await Promise.all(times(30, () => mail.claim()))).filter(Boolean);
      equal(
        jobs.map((job) => job.data).sort((a, b) => a - b),
        times(20, (n) => n),
      );
      ok((await Promise.all(jobs.map((job) => job.ack()))).every(Boolean));
      equal(await mail.counts(), EMPTY);
    },
  },
  {
    name: "a waiting claim is woken by an add, a delay's end and a lapsed lease",
    needs: ["collections", "queue"],
    async run({ brink, store }) {
      const mail = brink.queue(store, { name: "mail" });
      const wait = "1h";
      equal(await mail.claim({ wait: "20ms" }), null);
      for (const delay of [0, 60]) {
        const waiting = mail.claim({ wait });
        await sleep(30);
        await mail.add(delay, { delay });
        const job = await waiting;
        equal([job.data, await job.ack()], [delay, true]);
      }
      await mail.add("slow");
      const first = await brink.queue(store, { name: "mail", lease: "60ms" }).claim();
      const second = await mail.claim({ wait });
      equal([second.attempt, await first.ack(), await second.ack()], [2, false, true]);
    },
  },
  {
    name: "a worker retries a job until it is dead, and stops while it waits",
    needs: ["collections", "queue"],
    async run({ brink, store }) {
      const mail = brink.queue(store, { name: "mail", attempts: 2, backoff: "10ms" });
      const done = [];
      const handler = ({ data }) => (data === "bad" ? Promise.reject(new Error("bounced")) : done.push(data));
      const worker = mail.work(handler, { concurrency: 2, onError() {} });
      await Promise.all(["a", "bad", "b"].map((data) => mail.add(data, { id: data })));
      await until(async () => done.length === 2 && (await mail.counts()).dead === 1);
      await worker.stop();
      const [{ id, attempts, error }] = await mail.dead();
      equal([id, attempts, error, await mail.retry(id)], ["bad", 2, "bounced", true]);
      equal(await mail.counts(), { ...EMPTY, waiting: 1 });
    },
  },
  {
    name: "a leaderboard counts every concurrent increment, and its views agree",
    async run({ brink, store }) {
      const board = brink.leaderboard(store, { name: "steps", period: "week" }).at(Date.now());
      await Promise.all(times(40, (n) => board.increment(`m${n % 4}`, n % 4)));
      const all = times(4, (n) => ({ member: `m${3 - n}`, score: 30 - 10 * n, rank: n + 1 }));
      equal([await board.top(), await board.rank("m1")], [all, all[2]]);
      equal(await board.around("m0", 1), all.slice(2));
      equal(await board.page({ offset: 1, limit: 2 }), { entries: all.slice(1, 3), total: 4 });
      equal([await board.set("m3", 1, { keep: "best" }), await board.previous().size()], [false, 0]);
    },
  },
].map((each) => ({ needs: ["collections"], ...each }));
