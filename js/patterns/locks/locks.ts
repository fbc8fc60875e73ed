// Locks with leases, fencing tokens and a fair line.
import { channelOf, type Store } from "../../client/store.ts";
import { MAX_SPAN } from "../../generated/commands.ts";
import { BrinkError } from "../../runtime/error.ts";
import { abortSignal, callback, type Duration, duration, known, text } from "../../runtime/options.ts";
import { sleep } from "../../runtime/timers.ts";
import { escaped } from "../names.ts";
import { Lease } from "./lease.ts";
import { type Answer, Steps } from "./steps.ts";

export interface LocksOptions {
  /** Keeps these locks apart from others in the store. Default `"default"`. */
  name?: string;
  /** The default for each call. Default `"30s"`. */
  ttl?: Duration;
  /** The default for each call. Default 0. */
  wait?: Duration;
}

export interface AcquireOptions {
  /** The lease ends after this long, unless it is extended. */
  ttl?: Duration;
  /** How long to stand in line for a lock that is taken. It may be `Infinity`. */
  wait?: Duration;
  /** Ends the wait, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

type Work<T> = (lease: Lease, signal: AbortSignal) => T | Promise<T>;

function patience(wait: Duration): number {
  return wait === Number.POSITIVE_INFINITY ? MAX_SPAN : duration("wait", wait, 0);
}

export class Locks {
  readonly #steps: Steps;
  readonly #ttl: number;
  readonly #wait: number;

  /** @internal */
  constructor(store: Store, options: LocksOptions) {
    const channel = channelOf("locks", store);
    const { name = "default", ttl = "30s", wait = 0 } = known("locks", options, ["name", "ttl", "wait"]);
    this.#steps = new Steps(channel, name);
    this.#ttl = duration("ttl", ttl);
    this.#wait = patience(wait);
  }

  /** Takes the lock, or gives null if it is not this caller's turn within `wait`. */
  async acquire(key: string, options: AcquireOptions = {}): Promise<Lease | null> {
    const given = known("acquire", options, ["ttl", "wait", "signal"]);
    const signal = abortSignal(given.signal);
    const ttl = given.ttl === undefined ? this.#ttl : duration("ttl", given.ttl);
    const wait = given.wait === undefined ? this.#wait : patience(given.wait);
    const lock = escaped(text("key", key));
    signal?.throwIfAborted();

    const askedAt = performance.now();
    const answer = await this.#steps.acquire(lock, ttl, wait, 0);
    let lease = answer.token > 0 ? new Lease(this.#steps, lock, ttl, answer, askedAt) : null;
    if (answer.ticket > 0) lease = await this.#standInLine(lock, ttl, answer, wait, askedAt, signal);
    if (signal?.aborted) {
      if (lease) await this.#giveUp(lock, lease.token);
      throw signal.reason;
    }
    return lease;
  }

  /**
   * Runs `work` under the lock, renews the lease meanwhile, and releases it. The signal aborts when the lease is lost
   * or cannot be renewed in time, or when the caller's own does. Fails with `LOCKED` if the lock is not had in time.
   */
  run<T>(key: string, work: Work<T>): Promise<T>;
  run<T>(key: string, options: AcquireOptions, work: Work<T>): Promise<T>;
  async run<T>(key: string, second: AcquireOptions | Work<T>, third?: Work<T>): Promise<T> {
    const [options, work] = typeof second === "function" ? [{}, second] : [second, third as Work<T>];
    const { signal } = known("run", options as AcquireOptions, ["ttl", "wait", "signal"]);
    callback("work", work);
    const lease = await this.acquire(key, options);
    if (!lease) throw new BrinkError("LOCKED", "the lock is taken, and did not come free within `wait`");

    const controller = new AbortController();
    const abort = (): void => controller.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    const stop = lease.keep((error) => controller.abort(error));
    try {
      signal?.throwIfAborted();
      return await work(lease, controller.signal);
    } finally {
      stop();
      signal?.removeEventListener("abort", abort);
      await this.#giveUp(escaped(key), lease.token);
    }
  }

  /** Null if the time runs out or the signal aborts. Unless it gives a lease, it leaves the line. */
  async #standInLine(
    lock: string,
    ttl: number,
    first: Answer,
    wait: number,
    since: number,
    signal: AbortSignal | undefined,
  ): Promise<Lease | null> {
    const steps = this.#steps;
    const over = new AbortController();
    const end = (): void => over.abort();
    let lease: Lease | null = null;
    try {
      // The wait ends by whichever clock says so first, since the store's may stand still or step back.
      const rest = Math.max(0, Math.ceil(since + wait - performance.now()));
      const deadline = steps.channel.now() + rest;
      const left = (): number => Math.min(deadline - steps.channel.now(), wait);
      sleep(rest, over.signal).then(end, end);
      signal?.addEventListener("abort", end);
      for (let answer = first; !lease && !signal?.aborted && !over.signal.aborted && left() > 0; ) {
        answer.askAgainMs = Math.max(1, Math.min(answer.askAgainMs, left()));
        await steps.pause(lock, answer, over.signal).catch((error) => {
          if (!over.signal.aborted) throw error;
        });
        if (signal?.aborted) break;
        const askedAt = performance.now();
        answer = await steps.acquire(lock, ttl, Math.max(1, left()), first.ticket);
        if (answer.token > 0) lease = new Lease(steps, lock, ttl, answer, askedAt);
      }
      return lease;
    } finally {
      end();
      signal?.removeEventListener("abort", end);
      if (!lease) await this.#giveUp(lock, first.ticket);
    }
  }

  /** A failure must not hide the caller's own outcome, and the lease or place runs out by itself. */
  async #giveUp(lock: string, tokenOrTicket: number): Promise<void> {
    try {
      await this.#steps.release(lock, tokenOrTicket);
    } catch {}
  }
}

/** Locks that are kept in `store`. */
export function locks(store: Store, options: LocksOptions = {}): Locks {
  return new Locks(store, options);
}
