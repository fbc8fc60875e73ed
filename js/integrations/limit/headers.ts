// The `RateLimit` and `RateLimit-Policy` fields of the IETF's draft. Both are lists, with an item for each policy.
import type { RateLimiter } from "../../patterns/limiter/limiter.ts";
import type { LimitResult } from "../../patterns/limiter/result.ts";

/** The largest integer of a structured field. */
const MAX_INTEGER = 999_999_999_999_999;

export function seconds(millis: number): number {
  return Math.ceil(millis / 1000);
}

/** Printable ASCII with no quote or comma, so that it needs no escapes and a list splits at its commas. */
function printable(name: string): string {
  return name.toWellFormed().replace(/[^ -~]|["\\,%]/gu, encodeURIComponent);
}

export class LimitHeaders {
  readonly #policies: readonly { name: string; limit: number }[];
  readonly #policy: string;

  constructor({ name, rules }: RateLimiter) {
    // Of two limits of one size, the longer window is the one that runs out.
    const policies = [...rules]
      .sort((a, b) => b.window - a.window)
      .map(({ limit, window }) => ({
        name: `"${printable(name)}${rules.length > 1 ? `-${window / 1000}s` : ""}"`,
        limit,
        terms: `;q=${Math.min(limit, MAX_INTEGER)};w=${seconds(window)}`,
      }));
    this.#policies = policies;
    this.#policy = policies.map(({ name, terms }) => name + terms).join(", ");
  }

  /** `RateLimit-Policy`, after the items that other limiters have put in `present`. */
  policy(present: string | null | undefined): string {
    return this.#after(present, this.#policy);
  }

  /** `RateLimit`, likewise. */
  state(present: string | null | undefined, result: LimitResult): string {
    const policy = this.#policies.find(({ limit }) => limit === result.limit) ?? this.#policies[0];
    const wait = seconds(result.allowed ? result.resetMs : result.retryAfterMs);
    return this.#after(present, `${policy?.name};r=${Math.min(result.remaining, MAX_INTEGER)};t=${wait}`);
  }

  #after(present: string | null | undefined, items: string): string {
    if (!present) return items;
    // Ours are there already if a handler returns one response again and again.
    const others = present
      .split(", ")
      .filter((item) => !this.#policies.some(({ name }) => item.startsWith(name)));
    return [...others, items].join(", ");
  }
}
