// A limiter's options, checked and encoded once.
import type { Growth } from "../../client/store.ts";
import { MAX_LIMITS, MAX_LOG_LIMIT, MAX_QUOTA_AREA } from "../../generated/commands.ts";
import { invalid } from "../../runtime/error.ts";
import type { PlainRule } from "../../runtime/instance.ts";
import { type Duration, duration, known, oneOf, wholeNumber } from "../../runtime/options.ts";
import { prepare, utf8, type Writer } from "../../runtime/writer.ts";
import { keyPrefix } from "../names.ts";

/** In the order of the engine's numbers. */
const ALGORITHMS = ["fixed-window", "sliding-window", "sliding-log", "token-bucket", "leaky-bucket"] as const;
const RULE_OPTIONS = ["algorithm", "limit", "window", "burst", "blockFor"] as const;
/** The user's key stands in braces, so that all its limits would share a Redis Cluster slot. */
const CLOSING = /* @__PURE__ */ Uint8Array.of(125);
/** In a sliding log: five for the time since the call before, and one for the cost. */
const MAX_CALL_BYTES = 6;

export type Algorithm = (typeof ALGORITHMS)[number];

export interface LimitRule {
  /** Default `"sliding-window"`. */
  algorithm?: Algorithm;
  /** How much may be taken in each `window`. */
  limit: number;
  window: Duration;
  /** The tokens that a token bucket holds, or the calls that a leaky bucket queues. Default `limit`. */
  burst?: number;
  /** Once a call is denied, deny its key for at least this long. */
  blockFor?: Duration;
}

export type LimiterOptions = {
  /** Keeps this limiter's keys apart from any other's. */
  name: string;
} & (
  | LimitRule
  | (Pick<LimitRule, "algorithm" | "blockFor"> & {
      /** Several limits on each key, with different windows. A call takes from all or none. */
      limits: readonly LimitRule[];
    })
);

/** A key that starts with a brace would leave its hash tag empty, and its limits on different shards. */
export function asTag(key: string): string {
  const first = key.charCodeAt(0);
  return first === 0x7d || first === 0x25 ? `%${key}` : key;
}

/** @internal */
export class Rule implements PlainRule {
  readonly opening: Uint8Array;
  readonly closing: number = CLOSING[0] as number;
  readonly algorithm: number;
  readonly limit: number;
  readonly window: number;
  readonly burst: number;
  readonly blockFor: number;
  readonly growth: Growth | undefined;
  readonly #blocking: Uint8Array;
  readonly #patient: Uint8Array;

  constructor(prefix: string, options: LimitRule) {
    const algorithm = oneOf("algorithm", options.algorithm ?? "sliding-window", ALGORITHMS);
    const window = duration("window", options.window);
    const most = Math.min(Number(BigInt(MAX_QUOTA_AREA) / BigInt(window)), Number.MAX_SAFE_INTEGER - 1);
    const limit = wholeNumber("limit", options.limit, 1, algorithm === "sliding-log" ? MAX_LOG_LIMIT : most);
    if (options.burst !== undefined && !algorithm.endsWith("bucket")) {
      throw invalid(`burst is for token-bucket and leaky-bucket, not ${algorithm}`);
    }
    const burst = wholeNumber("burst", options.burst ?? limit, algorithm === "leaky-bucket" ? 0 : 1, most);
    this.opening = utf8(`${prefix}{`);
    this.algorithm = ALGORITHMS.indexOf(algorithm);
    this.limit = limit;
    this.window = window;
    this.burst = burst;
    this.blockFor = duration("blockFor", options.blockFor ?? 0, 0);
    if (algorithm === "sliding-log") {
      this.growth = { option: "the limit of a sliding-log", items: limit, itemBytes: MAX_CALL_BYTES };
    }
    this.#blocking = prepare(algorithm, limit, window, burst, this.blockFor);
    this.#patient = prepare(algorithm, limit, window, burst, 0);
  }

  writeKey(writer: Writer, key: string): Writer {
    return writer.joined(this.opening, asTag(key), CLOSING);
  }

  /** A caller that waits its turn does not earn a block. */
  write(writer: Writer, key: string, amount: number, patient = false): Writer {
    return this.writeKey(writer, key)
      .raw(patient ? this.#patient : this.#blocking)
      .number(amount);
  }
}

/** @internal */
export function rulesOf(options: LimiterOptions): Rule[] {
  const { name, limits, ...shared } = known(
    "rateLimiter",
    options as LimitRule & { name: string; limits?: LimitRule[] },
    ["name", ...RULE_OPTIONS, "limits"],
  );
  const prefix = keyPrefix("limit", name);
  if (limits === undefined) return [new Rule(prefix, shared)];

  if (!Array.isArray(limits) || limits.length < 1 || limits.length > MAX_LIMITS) {
    throw invalid(`limits must be an array of 1 to ${MAX_LIMITS} limits`);
  }
  known("a rateLimiter with limits", shared, ["algorithm", "blockFor"]);
  // By window, not by position, so that a deploy may reorder them.
  const windows = limits.map((rule) =>
    duration("window", known("each of limits", rule, RULE_OPTIONS).window),
  );
  if (new Set(windows).size < limits.length) throw invalid("limits must each have a different window");
  return limits.map((rule, at) => new Rule(`${prefix}${windows[at]}:`, { ...shared, ...rule }));
}
