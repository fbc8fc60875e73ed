// The fault model.
//
// Each call to the storage takes a random time, and one that is picked in advance goes wrong:
//
//   before   It fails and does nothing.
//   after    It does its work, and fails even so.
//   partly   An append leaves any part of its bytes, perhaps with zeros for a stretch of them. A publish swaps
//            the snapshot but keeps the old commits. A read stops half way.
//
// The fault is an error, after which the storage works again, or a crash, after which it does nothing until the
// process restarts. Not modelled: a call that takes effect after it has failed, and damage to bytes that were
// stored, which format.test.js covers.
import { setImmediate } from "node:timers/promises";

export class FaultyStorage {
  /** The call that went wrong, once one has. */
  struck;
  crashed = false;
  #plan;
  #disk;
  #dice;
  #tally;
  #busy = false;

  /** `disk` is a `MemoryStorage`, and outlives crashes. */
  constructor(disk, dice, tally) {
    [this.#disk, this.#dice, this.#tally] = [disk, dice, tally];
  }

  /** Makes one of the next calls go wrong. Drafts are rarer than appends, so some faults wait for them. */
  arm() {
    const g = this.#dice;
    const only = g.pick([undefined, undefined, "startSnapshot", "write", "publish"]);
    const when = g.pick(["before", "after", "partly"]);
    this.#plan = { only, skip: only ? 0 : g.int(0, 3), when, crash: g.chance(0.5) };
  }

  disarm() {
    this.#plan = this.struck = undefined;
  }

  readSnapshot() {
    return this.#read(this.#disk.readSnapshot());
  }

  readLog() {
    return this.#read(this.#disk.readLog());
  }

  append(position, bytes) {
    const g = this.#dice;
    return this.#alone(
      "append",
      () => this.#disk.append(position, bytes),
      () => {
        const torn = bytes.slice(0, g.chance(0.3) ? bytes.length : g.int(0, bytes.length));
        if (g.chance(0.5)) torn.fill(0, g.int(0, torn.length), g.int(0, torn.length));
        this.#disk.append(position, torn);
      },
    );
  }

  dropTail(count) {
    return this.#alone("dropTail", () => this.#disk.dropTail(count));
  }

  async startSnapshot(position) {
    const draft = await this.#alone("startSnapshot", () => this.#disk.startSnapshot(position));
    const swapOnly = () => {
      const { log } = this.#disk;
      draft.publish();
      this.#disk.log = log;
    };
    return {
      write: (chunk) => this.#call("write", () => draft.write(chunk)),
      publish: () => this.#call("publish", draft.publish, swapOnly),
      discard: () => this.#call("discard", draft.discard),
    };
  }

  async *#read(chunks) {
    const whole = Buffer.concat(chunks);
    for (let at = 0, size; at < whole.length; at += size) {
      size = this.#dice.int(1, this.#dice.pick([40, 200_000]));
      yield await this.#alone("read", () => whole.subarray(at, at + size));
    }
  }

  /** For the calls that a store promises never to overlap. */
  async #alone(...call) {
    if (this.#busy) this.#tally("overlap");
    this.#busy = true;
    try {
      return await this.#call(...call);
    } finally {
      this.#busy = false;
    }
  }

  async #call(name, work, partly) {
    for (let turns = this.#dice.pick([0, 0, 1, 3]); turns > 0; turns--) await setImmediate();
    if (this.crashed) throw new Error("the process is gone");
    const plan = this.#plan;
    if (plan === undefined || (plan.only ?? name) !== name || plan.skip-- > 0) {
      this.#tally(name);
      return work();
    }
    this.#plan = undefined;
    this.struck = { name, when: plan.when };
    this.crashed = plan.crash;
    this.#tally(`${name} failed`);
    if (plan.when === "after") work();
    if (plan.when === "partly") partly?.();
    throw new Error("the disk failed");
  }
}
