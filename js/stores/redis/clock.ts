// Redis's clock, as far as its replies show it. The script refuses a swap whose time is not Redis's own.

/** A swap may reach Redis this long after its time. A key is kept as much past its deadline, so none looks missing early. */
export const MAX_LAG_MS = 2000;
const MIN_LAG_MS = 25;
/** The nodes of a cluster disagree a little. Running this far behind the fastest suits all of them. */
const MAX_MARGIN_MS = 20;

export class RedisClock {
  /** From `performance.now()`. A reply is older than its arrival, so this errs towards the past. */
  #offset: number | undefined;
  #margin = 0;
  #tripMs = 0;

  /** Until the first reply, this host's time is the guess. */
  now(): number {
    return this.#offset === undefined
      ? Date.now()
      : Math.floor(performance.now() + this.#offset - this.#margin);
  }

  /** How long after its time a swap is still good. */
  get lag(): number {
    return Math.min(MAX_LAG_MS, Math.ceil(MIN_LAG_MS + this.#margin + 2 * this.#tripMs));
  }

  /** Takes Redis's `time` from the reply to a swap that began at `start` and claimed the time `claimed`. */
  learn(time: number, claimed: number, start: number, arrival: number): void {
    const offset = time - arrival;
    this.#tripMs = Math.max(arrival - start, 0.9 * this.#tripMs);
    if (this.#offset !== undefined && claimed > time) {
      this.#margin = Math.min(MAX_MARGIN_MS, this.#margin + claimed - time);
      this.#offset = offset;
    } else this.#offset = Math.max(this.#offset ?? offset, offset);
  }
}
