// Runs the engine's upkeep between turns of the event loop: one slice a turn, on at most one timer.
import { MAX_DELAY } from "./timers.ts";

/** Keys that expire within this time of each other are reclaimed in one wake-up. */
const GRACE_MS = 100;

export interface Upkeep {
  /** Does one slice, then calls {@link Executor.follow}. */
  tick(): void;
}

export class Executor {
  /** Weak, so that a pending timer does not keep a forgotten store's memory. */
  readonly #upkeep: WeakRef<Upkeep>;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #firesAt = Number.POSITIVE_INFINITY;

  constructor(upkeep: Upkeep) {
    this.#upkeep = new WeakRef(upkeep);
  }

  /** Makes sure of a tick soon after `deadline`, and of none if that is infinite. */
  follow(deadline: number, now: number): void {
    const firesAt = deadline <= now ? now : deadline + GRACE_MS;
    if (firesAt >= this.#firesAt && Number.isFinite(deadline)) return;
    clearTimeout(this.#timer);
    this.#firesAt = firesAt;
    if (!Number.isFinite(deadline)) return;
    this.#timer = setTimeout(() => this.#fire(), Math.min(firesAt - now, MAX_DELAY));
    // Upkeep never keeps a process alive. A browser's timer is a plain number.
    this.#timer.unref?.();
  }

  #fire(): void {
    this.#firesAt = Number.POSITIVE_INFINITY;
    try {
      this.#upkeep.deref()?.tick();
    } catch {
      // A broken clock or engine fails the next command too, where a caller can handle it.
    }
  }
}
