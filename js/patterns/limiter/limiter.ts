// The rate limiter. The algorithms are in src/patterns/limiter/.
import { type Channel, channelOf, readFlag, readValue, type Store } from "../../client/store.ts";
import { DEL, LIMIT_BLOCK, LIMIT_PEEK, LIMIT_REFUND, LIMIT_TAKE } from "../../generated/commands.ts";
import { invalid } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import { type Duration, duration, known, text, wholeNumber } from "../../runtime/options.ts";
import { sleep } from "../../runtime/timers.ts";
import { Denials } from "./denials.ts";
import { Line } from "./line.ts";
import { type Claim, type LimitResult, readResult, redeem, resultFrom } from "./result.ts";
import { asTag, type LimiterOptions, type Rule, rulesOf } from "./rule.ts";

export interface WaitOptions {
  /** Default 1. */
  cost?: number;
  /** Give up, with a denied result, when the call cannot pass within this time. Default: never. */
  timeout?: Duration;
  signal?: AbortSignal;
}

const COST_OPTIONS = ["cost"] as const;

function costOf(owner: string, options: { cost?: number } | undefined): number {
  return options === undefined ? 1 : wholeNumber("cost", known(owner, options, COST_OPTIONS).cost ?? 1, 0);
}

function send(command: number, claim: Claim, patient: boolean): LimitResult | Promise<LimitResult> {
  const writer = claim.channel.begin(command);
  for (let part: Claim | undefined = claim; part !== undefined; part = part.next) {
    const { rules, key, cost } = part;
    for (let at = 0; at < rules.length; at++) (rules[at] as Rule).write(writer, key, cost, patient);
  }
  return claim.channel.send(readResult, command === LIMIT_TAKE ? claim : undefined);
}

export class RateLimiter {
  readonly #channel: Channel;
  readonly #rules: readonly Rule[];
  /** Set if `limit` can take the short way. */
  readonly #instance: Instance | undefined;
  readonly #lines = new Map<string, Line>();
  /** @internal */
  readonly name: string;
  /** @internal What middleware remembers, where asking again would be a round trip. */
  readonly denials: Denials | undefined;

  /** @internal */
  constructor(store: Store, options: LimiterOptions) {
    this.#channel = channelOf("rateLimiter", store);
    this.#rules = rulesOf(options);
    for (const { growth } of this.#rules) this.#channel.admit?.("rateLimiter", growth);
    this.#instance = this.#rules.length === 1 ? this.#channel.instance : undefined;
    this.name = options.name;
    this.denials = this.#channel.instance ? undefined : new Denials(this.#channel);
  }

  /** @internal */
  get rules(): readonly Rule[] {
    return this.#rules;
  }

  /** Takes `cost` (default 1) from the key's quota if it is there. A denied call takes nothing. */
  limit(key: string, options?: { cost?: number }): Promise<LimitResult> {
    try {
      const claim = this.claim(key, costOf("limit", options), undefined);
      const rule = this.#rules[0] as Rule;
      const mailbox = this.#instance?.limit(rule, asTag(key), claim.cost);
      if (mailbox !== undefined) return resultFrom(mailbox, rule.limit, claim);
      return Promise.resolve(send(LIMIT_TAKE, claim, false));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Says whether `limit` would allow the call, and takes nothing. */
  async peek(key: string, options?: { cost?: number }): Promise<LimitResult> {
    return send(LIMIT_PEEK, this.claim(key, costOf("peek", options), undefined), false);
  }

  /** Gives back what an allowed call took, once, as far as it still counts. True if that was anything. */
  async refund(result: LimitResult): Promise<boolean> {
    const claim = redeem(result);
    if (claim === null) throw invalid("refund takes the very object that a limiter returned, not a copy");
    if (claim === undefined) return false;
    const resets = [claim.resets].flat();
    const writer = claim.channel.begin(LIMIT_REFUND);
    for (let part: Claim | undefined = claim; part !== undefined; part = part.next) {
      this.denials?.forget(part.key);
      for (const rule of part.rules) {
        rule
          .write(writer, part.key, part.cost)
          .number(claim.takenAt)
          .number(claim.takenAt + (resets.shift() as number));
      }
    }
    return claim.channel.send(readFlag);
  }

  /** Forgets the key: its quota is whole again, and any block is lifted. */
  async reset(key: string): Promise<void> {
    const writer = this.#channel.begin(DEL);
    for (const rule of this.#rules) rule.writeKey(writer, text("key", key));
    await this.#channel.send(readValue);
    this.denials?.forget(key);
  }

  /** Denies every call for the key for at least this long. */
  async block(key: string, span: Duration): Promise<void> {
    const millis = duration("duration", span);
    const writer = this.#channel.begin(LIMIT_BLOCK);
    for (const rule of this.#rules) rule.write(writer, text("key", key), millis);
    await this.#channel.send(readValue);
    this.denials?.forget(key);
  }

  /** Waits until the call is allowed and its turn has come. Callers on one key pass in order. */
  async wait(key: string, options: WaitOptions = {}): Promise<LimitResult> {
    const { cost = 1, timeout, signal } = known("wait", options, ["cost", "timeout", "signal"]);
    const claim = this.claim(key, wholeNumber("cost", cost, 0), undefined);
    const millis = timeout === undefined ? Number.POSITIVE_INFINITY : duration("timeout", timeout, 0);
    const until = Date.now() + millis;
    signal?.throwIfAborted();

    const result = await this.#takeInTurn(claim, until, signal);
    if (result.delayMs === 0) return result;
    if (Date.now() + result.delayMs > until) {
      await this.refund(result);
      return Object.assign(result, { allowed: false, retryAfterMs: result.delayMs, delayMs: 0 });
    }
    try {
      await sleep(result.delayMs, signal);
    } catch (reason) {
      await this.refund(result);
      throw reason;
    }
    result.delayMs = 0;
    return result;
  }

  /** @internal */
  claim(key: string, cost: number, next: Claim | undefined): Claim {
    return {
      channel: this.#channel,
      rules: this.#rules,
      key: text("key", key),
      cost,
      next,
      takenAt: 0,
      resets: 0,
    };
  }

  async #takeInTurn(claim: Claim, until: number, signal: AbortSignal | undefined): Promise<LimitResult> {
    const line = this.#lines.get(claim.key) ?? new Line();
    this.#lines.set(claim.key, line);
    const { turn, leave } = line.join(until - Date.now(), signal);
    try {
      // One that runs out of time in the line still gets one try, which is also its answer.
      const isFirst = await turn;
      for (;;) {
        const result = await send(LIMIT_TAKE, claim, true);
        if (result.allowed || !isFirst || Date.now() + result.retryAfterMs > until) return result;
        line.expect(result.retryAfterMs);
        await sleep(result.retryAfterMs, signal);
      }
    } finally {
      leave();
      if (line.isEmpty && this.#lines.get(claim.key) === line) this.#lines.delete(claim.key);
    }
  }
}

/** A rate limiter whose counts are kept in `store`. */
export function rateLimiter(store: Store, options: LimiterOptions): RateLimiter {
  return new RateLimiter(store, options);
}

/** Takes from several limiters of one store, or from none of them. Any of them can refund the result. */
export async function limitAll(
  calls: readonly (readonly [limiter: RateLimiter, key: string, options?: { cost?: number }])[],
): Promise<LimitResult> {
  const isCall = (call: unknown): boolean => Array.isArray(call) && call[0] instanceof RateLimiter;
  if (!Array.isArray(calls) || calls.length === 0 || !calls.every(isCall)) {
    throw invalid("limitAll takes an array of [limiter, key] pairs");
  }
  let claim: Claim | undefined;
  for (const [limiter, key, options] of [...calls].reverse()) {
    claim = limiter.claim(key, costOf("limitAll", options), claim) as Claim;
    if (claim.next && claim.next.channel !== claim.channel)
      throw invalid("limitAll takes limiters of one store");
  }
  return send(LIMIT_TAKE, claim as Claim, false);
}
