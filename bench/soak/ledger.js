// What the store has acknowledged, and the check that it still has all of it.
import assert from "node:assert/strict";
import { IDLE_MS, QUOTA } from "./shop.js";

const day = (time) => new Date(time).toISOString().slice(0, 10);
const bump = (counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key);

export class Ledger {
  #started = Date.now();
  #counts = new Map();
  #values = new Map();
  #allowed = new Map();
  #sold = new Map();
  #tried = new Map();
  #done = new Map();
  #sessions = [];
  #token = 0;
  /** A job can be worked before its `add` has resolved. */
  #added = new Set();
  #worked = new Set();

  /** One method for each kind of line that the load writes. */
  hear = {
    count: (name, count) => this.#counts.set(name, count),
    value: (key, round) => this.#values.set(key, round),
    allowed: (key) => assert.ok(bump(this.#allowed, key) <= QUOTA, `${key} passed its limit`),
    sold: (item) => assert.ok(bump(this.#sold, item) <= QUOTA, `${item} was oversold`),
    tried: (name) => bump(this.#tried, name),
    done: (name) => bump(this.#done, name),
    session: (id, former, round, at) => this.#sessions.push({ id, former, round, at }),
    added: (id) => this.#added.add(id),
    worked: (id) => this.#worked.add(id),
    token: (token) => {
      assert.ok(token > this.#token, "a fencing token fell");
      this.#token = token;
    },
  };

  async check({ db, logins, site, pages, board, sale }) {
    const atLeast = (found, least, what) => assert.ok(found >= least, `${what}: ${found}, not ${least}`);
    const [left, right] = await db.mget("left", "right");
    assert.equal(left, right, "a transaction was torn");
    atLeast(Number(left), this.#counts.get("commands") ?? 0, "the counter");
    atLeast((await pages.get("latest")) ?? 0, this.#counts.get("cache") ?? 0, "the cache");
    atLeast((await board.rank("steady"))?.score ?? 0, this.#counts.get("board") ?? 0, "the score");
    for (const [key, round] of this.#values) atLeast(Number.parseInt(await db.get(key), 10), round, key);
    for (const [item, count] of this.#sold) {
      const { sold, held } = await sale.counts(item);
      atLeast(sold, count, item);
      atLeast(QUOTA, sold + held, `the stock of ${item}`);
    }
    const { views } = await site.count({ from: day(this.#started), to: day(Date.now()) });
    atLeast(views, this.#done.get("views") ?? 0, "views");
    atLeast(this.#tried.get("views") ?? 0, views, "views that were tried");
    const live = this.#sessions.splice(0).filter(({ at }) => at > Date.now() - IDLE_MS / 2);
    await Promise.all(
      live.map(async ({ id, former, round }) => {
        assert.equal((await logins.get(id))?.data.round, round, "a session was lost");
        assert.equal(await logins.get(former), null, "a rotated id came back");
      }),
    );
  }

  /** Works off the queue, after which each job that was added must have run. */
  async checkJobs({ jobs }) {
    await jobs.work(async ({ id }) => void this.#worked.add(id), { idle: "3s" }).done;
    for (const id of this.#added) assert.ok(this.#worked.has(id), "a job was lost");
    return this.#added.size;
  }
}
