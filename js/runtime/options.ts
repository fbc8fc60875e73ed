// Checks of what users pass. Each error names the option.
import { MAX_SPAN } from "../generated/commands.ts";
import { invalid, kindOf } from "./error.ts";

/** Milliseconds, or text such as `"500ms"`, `"10s"`, `"1.5 h"` or `"7d"`. */
export type Duration = number | string;
/** Bytes, or text such as `"32mb"`. */
export type Size = number | string;

type Units = readonly (readonly [spelling: RegExp, factor: number])[];

const DURATIONS: Units = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];

const SIZES: Units = [
  [/^(b|bytes?)$/, 1],
  [/^ki?b$/, 1024],
  [/^mi?b$/, 1_048_576],
  [/^gi?b$/, 1_073_741_824],
];

/** NaN unless `value` is a number, or text with one of the units. */
function measure(value: unknown, units: Units): number {
  if (typeof value === "number") return Math.round(value);
  const text = typeof value === "string" ? value.trim().toLowerCase() : "";
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)$/.exec(text) ?? [];
  return Math.round(Number(amount) * (units.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN));
}

function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  return typeof value === "number" ? String(value) : kindOf(value);
}

/** In whole milliseconds, from `least` up to a century. */
export function duration(name: string, value: unknown, least = 1): number {
  const millis = measure(value, DURATIONS);
  if (Number.isNaN(millis)) {
    throw invalid(
      `${name} must be milliseconds or text with a unit (ms, s, m, h, d, w), not ${shown(value)}`,
    );
  }
  if (millis < least || millis > MAX_SPAN) {
    throw invalid(`${name} must be between ${least} ms and a century, not ${shown(value)}`);
  }
  return millis;
}

export function size(name: string, value: unknown): number {
  const bytes = measure(value, SIZES);
  if (Number.isNaN(bytes)) {
    throw invalid(`${name} must be bytes or text with a unit (b, kb, mb, gb), not ${shown(value)}`);
  }
  return bytes;
}

export function wholeNumber(
  name: string,
  value: unknown,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  throw invalid(`${name} must be a whole number ${range}, not ${shown(value)}`);
}

/** Text that is not empty. The message does not show it, since it may be a user's. */
export function text(name: string, value: unknown): string {
  if (typeof value === "string" && value !== "") return value;
  throw invalid(`${name} must be a string that is not empty, not ${kindOf(value)}`);
}

/** As {@link text}, for what names something in the store. UTF-8 would give two broken strings the same bytes. */
export function wellFormed(name: string, value: unknown): string {
  if (!text(name, value).isWellFormed()) throw invalid(`${name} must not hold half of a surrogate pair`);
  return value as string;
}

export function abortSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw invalid(`signal must be an AbortSignal, not ${kindOf(signal)}`);
}

export function oneOf<T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  const choice = choices.find((choice) => typeof value === "string" && choice === value.trim().toLowerCase());
  if (choice === undefined)
    throw invalid(`${name} must be one of ${choices.join(", ")}, not ${shown(value)}`);
  return choice;
}

export function flag(name: string, value: unknown): boolean {
  if (typeof value === "boolean") return value;
  throw invalid(`${name} must be true or false, not ${shown(value)}`);
}

export function callback<T>(name: string, value: T): T {
  if (typeof value !== "function") throw invalid(`${name} must be a function, not ${kindOf(value)}`);
  return value;
}

/** Rejects options that `owner` does not have. */
export function known<T extends object>(owner: string, options: T, names: readonly (keyof T & string)[]): T {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw invalid(`${owner} takes an object of options (${names.join(", ")}), not ${kindOf(options)}`);
  }
  for (const name in options) {
    if (!names.includes(name)) throw invalid(`${owner} has no option "${name}"; it has ${names.join(", ")}`);
  }
  return options;
}
