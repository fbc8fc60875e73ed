// When dirty entries are saved. All that must be right is in the store; this only decides when to look.
import type { BrinkError } from "../../runtime/error.ts";
import { MAX_DELAY, sleep } from "../../runtime/timers.ts";
import type { Settings } from "./settings.ts";
import type { Batch, Steps } from "./steps.ts";

/** A timer this late has died with its request, as they do on Workers. */
const OVERDUE_MS = 1000;
/** A long wait looks this often whether the store has closed, so as not to keep the process alive for nothing. */
const SLICE_MS = 2000;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;
/** The longest pause of a `flush` that waits for another owner's lease. */
const LAST_PAUSE_MS = 250;
const NEVER = Number.POSITIVE_INFINITY;

export class WriteBack<Value> {
  readonly #steps: Steps;
  readonly #settings: Settings<Value>;
  /** It halves with each failure, so that an entry that the source refuses cannot hold up the others. */
  #size: number;
  #failures = 0;
  #alarm: { at: number; cancel: () => void } | undefined;
  /** A pass is running in the background, unless this time has gone by. */
  #busyUntil = 0;
  /** How many keys were waiting after the latest write, unless a step that counts them has been sent since. */
  #latest = 0;
  #nextLook = 0;
  #isClosed = false;

  constructor(steps: Steps, settings: Settings<Value>) {
    this.#steps = steps;
    this.#settings = settings;
    this.#size = settings.batchSize;
  }

  /** Now and then, saves what an earlier run or a dead isolate has left. */
  look(): void {
    const now = Date.now();
    if (now < this.#nextLook) return;
    this.#nextLook = now + this.#settings.lease + this.#settings.flushEvery;
    if (!this.#alarm || now > this.#alarm.at + OVERDUE_MS) this.#schedule(0);
  }

  /** So many keys are waiting. */
  expect(dirty: number): void {
    const { batchSize, flushEvery } = this.#settings;
    this.#latest = dirty;
    if (this.#failures > 0) {
      this.#schedule(
        Math.min(Math.min(flushEvery, FIRST_RETRY_MS) * 2 ** (this.#failures - 1), LAST_RETRY_MS),
      );
    } else if (dirty > 0) this.#schedule(dirty >= batchSize ? 0 : flushEvery);
  }

  async flush(): Promise<void> {
    let left = 1;
    try {
      for (let pause = 2; ; pause = Math.min(pause * 2, LAST_PAUSE_MS)) {
        this.#disarm();
        const outcome = await this.#pass();
        if (outcome !== undefined) {
          left = outcome;
          return;
        }
        await sleep(pause);
      }
    } finally {
      this.expect(left);
    }
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.flush();
  }

  #disarm(): void {
    this.#alarm?.cancel();
    this.#alarm = undefined;
  }

  #schedule(delay: number): void {
    const [now, armed] = [Date.now(), this.#alarm?.at ?? NEVER];
    if (this.#isClosed || now < this.#busyUntil) return;
    const isDue = delay === 0 || now > armed + OVERDUE_MS;
    if (!isDue && armed <= now + delay) return;
    this.#disarm();
    this.#settings.background(isDue ? this.#run() : this.#runAt(now + delay));
  }

  async #runAt(at: number): Promise<void> {
    const alarm = { at, cancel: (): void => {} };
    const cancelled = new Promise<void>((resolve) => {
      alarm.cancel = resolve;
    });
    this.#alarm = alarm;
    for (let left = at - Date.now(); left > 0; left -= SLICE_MS) {
      await sleep(Math.min(left, SLICE_MS), undefined, cancelled);
      if ((left > SLICE_MS && this.#alarm === alarm && (await this.#isGone())) || this.#alarm !== alarm)
        return;
    }
    this.#alarm = undefined;
    return this.#run();
  }

  async #run(): Promise<void> {
    this.#busyUntil = Date.now() + this.#settings.lease;
    this.#latest = 0;
    let left = 1;
    try {
      left = (await this.#pass()) ?? -1;
    } catch (error) {
      if (!(await this.#isGone())) this.#settings.report(error);
    }
    this.#busyUntil = 0;
    // Another owner is saving, and may die.
    if (left < 0) this.#schedule(this.#settings.flushEvery);
    else this.expect(Math.max(left, this.#latest));
  }

  async #isGone(): Promise<boolean> {
    try {
      await this.#steps.get("");
    } catch (error) {
      this.#isClosed ||= ["CLOSED", "CRASHED"].includes((error as BrinkError).code);
    }
    return this.#isClosed;
  }

  /** Saves all that was dirty when it began. Gives how many are dirty now, or nothing if another owner is saving. */
  async #pass(): Promise<number | undefined> {
    try {
      return await this.#drain(1 + Math.floor(Math.random() * 2 ** 52));
    } catch (error) {
      this.#failures++;
      throw error;
    }
  }

  async #drain(owner: number): Promise<number | undefined> {
    const [steps, { lease }] = [this.#steps, this.#settings];
    let batch = await steps.take(owner, lease, this.#size);
    if (!batch) return undefined;
    if (batch.dirty === 0) {
      this.#failures = 0;
      return 0;
    }
    const renew = async (): Promise<void> => {
      if (this.#busyUntil > 0) this.#busyUntil = Date.now() + lease;
      await steps.take(owner, lease, 0);
    };
    // A store that fails here fails the next step too.
    const heartbeat = setInterval(() => renew().catch(() => {}), Math.min(lease / 3, MAX_DELAY));
    heartbeat.unref?.();
    try {
      for (
        let todo = batch.dirty;
        batch;
        batch = await steps.take(owner, lease, Math.min(this.#size, todo))
      ) {
        const left = await this.#save(owner, batch);
        todo -= batch.entries.length;
        if (todo <= 0 || left === 0) return left;
      }
      return undefined;
    } finally {
      clearInterval(heartbeat);
      await steps.take(owner, 0, 0);
    }
  }

  async #save(owner: number, batch: Batch): Promise<number> {
    const settings = this.#settings;
    try {
      const entries = batch.entries.flatMap(({ key, json }): [string, Value][] =>
        json === null ? [] : [[key, settings.decode(json)]],
      );
      if (entries.length > 0) await settings.save(entries);
    } catch (error) {
      this.#size = Math.ceil(batch.entries.length / 2);
      await this.#steps.settle(owner, batch, false);
      throw error;
    }
    this.#size = Math.min(this.#size * 2, settings.batchSize);
    this.#failures = 0;
    this.#latest = 0;
    return this.#steps.settle(owner, batch, true);
  }
}
