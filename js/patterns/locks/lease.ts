// A lock that is held, and keeping it so while work runs.
import { BrinkError } from "../../runtime/error.ts";
import { type Duration, duration } from "../../runtime/options.ts";
import { MAX_DELAY } from "../../runtime/timers.ts";
import type { Answer, Steps } from "./steps.ts";

/** Parts of a lease's length: when to renew it, when to try that again, and when to stop trusting it. */
const RENEW_AT = 1 / 3;
const RETRY_AFTER = 0.1;
const TRUSTED = 0.9;

type Timer = ReturnType<typeof setTimeout> | undefined;

export class Lease implements AsyncDisposable {
  /** Higher than that of every earlier lease. Send it with each write, to a resource that refuses lower ones. */
  readonly token: number;
  /** By the store's clock. */
  expiresAt: number;
  readonly #steps: Steps;
  readonly #key: string;
  readonly #ttl: number;
  /** When the command that last set its length was sent, by `performance.now()`: the store counts from no earlier. */
  #askedAt: number;
  #length: number;
  #changed: ((isHeld: boolean) => void) | undefined;

  /** @internal */
  constructor(steps: Steps, key: string, ttl: number, { token, expiresAt }: Answer, askedAt: number) {
    this.token = token;
    this.expiresAt = expiresAt;
    this.#steps = steps;
    this.#key = key;
    this.#ttl = this.#length = ttl;
    this.#askedAt = askedAt;
  }

  /** Makes the lease end `ttl` from now; by default, the `ttl` that it was acquired with. False once it is lost. */
  async extend(ttl: Duration = this.#ttl): Promise<boolean> {
    const [length, askedAt] = [duration("ttl", ttl), performance.now()];
    const expiresAt = await this.#steps.extend(this.#key, this.token, length);
    if (expiresAt > 0) [this.expiresAt, this.#askedAt, this.#length] = [expiresAt, askedAt, length];
    this.#changed?.(expiresAt > 0);
    return expiresAt > 0;
  }

  /** Frees the lock. False if the lease was lost or released before. */
  async release(): Promise<boolean> {
    this.#changed?.(false);
    return this.#steps.release(this.#key, this.token);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
  }

  /** @internal Renews the lease until the result is called, or until it is lost, which `lose` hears. */
  keep(lose: (error: BrinkError) => void): () => void {
    let [renewal, limit]: Timer[] = [];
    let cause: unknown;
    const stop = (): void => {
      this.#changed = undefined;
      clearTimeout(renewal);
      clearTimeout(limit);
    };
    const fail = (why: string): void => {
      stop();
      lose(new BrinkError("LOST", `the lease ${why}`, cause === undefined ? undefined : { cause }));
    };
    const renew = (): void => {
      this.extend().catch((error) => {
        if (!this.#changed) return;
        cause = error;
        clearTimeout(renewal);
        renewal = setTimeout(renew, Math.min(this.#length * RETRY_AFTER, MAX_DELAY));
      });
    };
    const at = (part: number): number =>
      Math.max(0, this.#askedAt + Math.min(this.#length, MAX_DELAY) * part - performance.now());
    const follow = (isHeld: boolean): void => {
      if (!isHeld) return void fail("is no longer held");
      stop();
      [this.#changed, cause] = [follow, undefined];
      renewal = setTimeout(renew, at(RENEW_AT));
      // A timer of its own, since a renewal may never be answered.
      limit = setTimeout(() => fail("could not be renewed in time"), at(TRUSTED));
    };
    follow(true);
    return stop;
  }
}
