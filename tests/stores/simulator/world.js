// A durable store on faulty storage, beside a model: a store in memory that is given only what counted.
import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { open } from "brinkdb";
import { show } from "../../redis/differential/run.js";
import { Script } from "../../redis/differential/script.js";
import { START } from "../../support/clock.js";
import { asyncDb, Connection, MemoryStorage, newHost } from "../memory-storage.js";
import { bytesOf } from "../suite/assert.js";
import { action } from "./actions.js";
import { contents } from "./contents.js";
import { FaultyStorage } from "./storage.js";

const HOUR = 3_600_000;

function same(actual, expected, what) {
  for (const key of new Set([...Object.keys(actual), ...Object.keys(expected)])) {
    if (isDeepStrictEqual(actual[key], expected[key])) continue;
    assert.fail(`${what}: ${show(key)} is\n${show(actual[key])}\nand should be\n${show(expected[key])}`);
  }
}

export class World {
  /** The latest actions, for a failure's message. */
  history = [];
  #now = START;
  #disk = new MemoryStorage();
  #ids = [];
  #g;
  #tally;
  #storage;
  #store;
  /** The store's memory, on a connection that can select databases. */
  #inside;
  #model;
  #backup;

  constructor(seed, tally) {
    [this.#g, this.#tally] = [new Script(seed, "all"), tally];
  }

  async run(rounds) {
    const g = this.#g;
    this.#model = this.#open();
    await this.#restart();
    const kinds = [this.#loose, this.#restore, this.#turnBack, ...Array(12).fill(this.#burst)];
    for (let round = 0; round < rounds; round++) {
      this.#now += g.pick([0, 1, g.int(0, 1000), g.int(0, 1000), g.chance(0.1) ? g.int(0, 5000) * HOUR : 0]);
      await g.pick(kinds).call(this);
    }
    await this.#restart();
    same(contents(this.#inside), contents(this.#model), "at the end");
    await this.#store.close();
    this.#model.close();
  }

  #open() {
    return open({ clock: () => this.#now });
  }

  /** Actions that overlap each other, a compaction, a snapshot, and perhaps a fault. */
  async #burst() {
    const [g, storage] = [this.#g, this.#storage];
    if (g.chance(0.5)) storage.arm();
    const expected = g.chance(0.15) && contents(this.#model);
    const snapshot = expected && bytesOf(this.#store.snapshot());
    const sent = [];
    for (let left = g.int(1, 40); left > 0 && !storage.struck; left--) {
      const next = this.#next(false);
      const outcome = Promise.allSettled([next.run(this.#store)]);
      sent.push([next, outcome]);
      // What waits behind a long request would run after the recovery, and so hide which of those before it counted.
      if (next.isLong || g.chance(0.1)) await outcome;
      else if (g.chance(0.4)) await setImmediate();
    }
    const doubtful = [];
    for (const [next, outcome] of sent) {
      const [{ status, value, reason }] = await outcome;
      if (status === "rejected") {
        if (reason.code !== "STORAGE") throw reason;
        doubtful.push(next);
      } else {
        assert.equal(
          doubtful.length,
          0,
          `${next.label} was answered, though it ran after a write that failed`,
        );
        assert.deepEqual(value, await next.run(this.#model), `${next.label} gave ${show(value)}`);
      }
    }
    if (snapshot) await this.#checkSnapshot(await snapshot, expected);
    if (!(await this.#recover()) && doubtful.length === 0) return;
    // Of the actions that failed, the first few may have been stored, each as a whole.
    const found = contents(this.#inside);
    const before = contents(this.#model);
    for (let model = before; !isDeepStrictEqual(found, model); model = contents(this.#model)) {
      if (doubtful.length === 0) same(found, before, "after a recovery");
      await doubtful.shift().run(this.#model);
      this.#tally("stored unacknowledged");
    }
  }

  /** Random writes and eviction, which the model cannot follow. What memory shows must survive a restart. */
  async #loose() {
    const g = this.#g;
    const limit = Math.max((await this.#store.stats()).usedBytes >> 1, 200_000);
    const policy = g.pick(["noeviction", "allkeys-lru", "allkeys-random", "volatile-ttl"]);
    const expected = contents(this.#inside);
    const snapshot = bytesOf(this.#store.snapshot());
    await this.#store.call("CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", policy);
    for (let left = 5; left > 0; left--)
      await Promise.all(g.many(1, 12, () => this.#next(true).run(this.#store)));
    if ((await this.#store.stats()).evicted > 0) this.#tally("eviction");
    await this.#checkSnapshot(await snapshot, expected);
    const shown = contents(this.#inside);
    await this.#restart();
    same(contents(this.#inside), shown, "after a restart");
    await this.#adopt();
  }

  /** Goes back to an earlier snapshot. Only a failure to publish leaves open which data won. */
  async #restore() {
    const [backup, storage] = [this.#backup, this.#storage];
    this.#backup = await bytesOf(this.#model.snapshot());
    if (backup === undefined) return;
    if (this.#g.chance(0.5)) storage.arm();
    const error = await this.#store.restore(backup).catch((error) => error);
    if (error && error.code !== "STORAGE") throw error;
    if (!error || (storage.struck.name === "publish" && storage.struck.when !== "before"))
      await this.#model.restore(backup);
    this.#tally(error ? "restore failed" : "restore");
    await this.#recover();
    same(contents(this.#inside), contents(this.#model), "after a restore");
  }

  /** A clock that goes back changes no key. After a restart, what had expired may be there again. */
  async #turnBack() {
    const expected = contents(this.#model);
    same(contents(this.#inside), expected, "before the clock went back");
    const step = this.#g.pick([1, 2000, 100 * HOUR]);
    this.#now -= step;
    same(contents(this.#inside), expected, "after the clock went back");
    await this.#restart();
    const found = contents(this.#inside);
    for (const [key, [type, deadline, value]] of Object.entries(expected)) {
      assert.deepEqual(found[key]?.slice(0, 2), [type, deadline], `${show(key)} was lost`);
      if (type !== "hash") assert.deepEqual(found[key][2], value);
    }
    this.#tally("clock set back");
    // The patterns count from the store's opening after a large step, and the model does not share its restarts.
    if (step > HOUR) this.#now += step;
    await this.#adopt();
  }

  #next(allowLoose) {
    const next = action(this.#g, allowLoose, this.#ids);
    this.history = [...this.history.slice(-15), next.label];
    return next;
  }

  async #checkSnapshot(snapshot, expected) {
    const copy = this.#open();
    await copy.restore(snapshot);
    same(contents(copy), expected, "in a snapshot");
    copy.close();
  }

  async #adopt() {
    this.#model.close();
    this.#model = this.#open();
    await this.#model.restore(this.#store.snapshot());
    same(contents(this.#model), contents(this.#inside), "in a copy");
  }

  /** Brings the store back after a fault, or kills it for no reason. True if either happened. */
  async #recover() {
    const { struck, crashed } = this.#storage;
    this.#storage.disarm();
    if (crashed || this.#g.chance(0.05)) await this.#restart();
    else if (struck) await this.#load();
    else return false;
    return true;
  }

  async #restart() {
    if (this.#storage) this.#storage.crashed = true;
    await this.#store?.close();
    this.#storage = new FaultyStorage(this.#disk, this.#g, this.#tally);
    const compactAfter = this.#g.pick([1, 5000, 300_000]);
    const host = newHost(this.#storage, { compactAfter, timers: false, clock: () => this.#now });
    const connection = new Connection(host.instance);
    this.#inside = { callBytes: (...words) => connection.runNamed(words, true) };
    this.#store = asyncDb(host);
    await this.#load();
  }

  /** Loading can fail too. */
  async #load() {
    if (this.#g.chance(0.3)) this.#storage.arm();
    const error = await this.#store.dbsize().then(
      () => undefined,
      (error) => error,
    );
    if (error && !(error.code === "STORAGE" && this.#storage.struck)) throw error;
    this.#storage.disarm();
    if (this.#storage.crashed) await this.#restart();
    else if (error) await this.#load();
  }
}
