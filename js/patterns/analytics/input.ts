// Checks of the views and queries that users pass. What a path or a host is, the engine decides.
import { invalid, kindOf } from "../../runtime/error.ts";
import { text } from "../../runtime/options.ts";
import { parseDay } from "./calendar.ts";
import type { DayRange } from "./types.ts";

/** The start of the year 10000, whose dates no query could name. */
const END_OF_DATES = 253_402_300_800_000;

export function pathOf(path: unknown): string {
  return typeof path === "object" && path instanceof URL ? path.href : text("path", path);
}

/** Empty for none. */
export function visitorOf(visitor: unknown): string {
  if (typeof visitor === "string") return visitor;
  if (visitor === undefined || visitor === null) return "";
  if (Number.isFinite(visitor)) return `${visitor}`;
  throw invalid(`visitor must be a string or a number, not ${kindOf(visitor)}`);
}

/** Empty for none. */
export function referrerOf(referrer: unknown): string {
  if (typeof referrer === "string") return referrer;
  if (referrer === undefined || referrer === null) return "";
  if (referrer instanceof URL) return referrer.href;
  throw invalid(`referrer must be a string or a URL, not ${kindOf(referrer)}`);
}

export function timeOf(at: unknown): number {
  const time = at instanceof Date ? at.getTime() : at;
  if (typeof time === "number" && Math.abs(time) < END_OF_DATES) return time;
  throw invalid("at must be a valid Date or milliseconds since the epoch, before the year 10000");
}

export function daysOf({ from, to }: DayRange): [first: number, last: number] {
  const [first, last] = [dayOf("from", from), dayOf("to", to)];
  if (first > last) throw invalid(`from (${from}) is after to (${to})`);
  return [first, last];
}

function dayOf(name: string, date: unknown): number {
  const day = typeof date === "string" ? parseDay(date.trim()) : undefined;
  if (day !== undefined) return day;
  const shown = typeof date === "string" ? JSON.stringify(date.slice(0, 40)) : kindOf(date);
  throw invalid(`${name} must be a date such as "2027-01-31", not ${shown}`);
}
