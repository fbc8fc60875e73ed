// Denials that this isolate has seen, so that a client which keeps trying costs the store nothing.
import type { Channel } from "../../client/store.ts";
import type { LimitResult } from "./result.ts";

/** Together these keep the table within a few megabytes. Past either, the store is simply asked again. */
const MAX_KEYS = 10_000;
const MAX_KEY_LENGTH = 256;

interface Denial {
  readonly result: LimitResult;
  readonly cost: number;
  readonly at: number;
  readonly until: number;
}

/** @internal */
export class Denials {
  readonly #channel: Channel;
  readonly #known = new Map<string, Denial>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Keeps a denied result until its retry time, but for at most `most` milliseconds. */
  note(key: string, cost: number, result: LimitResult, most: number): void {
    if (key.length > MAX_KEY_LENGTH) return;
    if (this.#known.size >= MAX_KEYS) this.#known.clear();
    const at = this.#channel.now();
    this.#known.set(key, {
      result: { ...result },
      cost,
      at,
      until: at + Math.min(result.retryAfterMs, most),
    });
  }

  /** What the store would say. Another cost has another retry time, so only the same one is answered. */
  recall(key: string, cost: number): LimitResult | undefined {
    const denial = this.#known.get(key);
    if (denial?.cost !== cost) return undefined;
    const { result, at, until } = denial;
    const now = this.#channel.now();
    if (now >= until || now < at) return void this.forget(key);
    const resetMs = Math.max(result.resetMs - (now - at), 0);
    return { ...result, resetMs, retryAfterMs: result.retryAfterMs - (now - at) };
  }

  forget(key: string): void {
    this.#known.delete(key);
  }
}
