// What the address asks for, and links that ask for something else. Links hold only a query, so the
// dashboard need not know its path.
import { MAX_SERIES_DAYS } from "../../patterns/analytics/analytics.ts";
import { formatDay } from "../../patterns/analytics/calendar.ts";
import { daysOf } from "../../patterns/analytics/input.ts";
import { invalid } from "../../runtime/error.ts";
import { oneOf, wholeNumber } from "../../runtime/options.ts";

export const FEW_ROWS = 10;
export const MANY_ROWS = 100;
const MAX_ROWS = 1000;
const TABLES = ["views", "pages", "referrers"] as const;
const OWN = ["days", "from", "to", "path", "rows", "csv", "style"] as const;

export type Table = (typeof TABLES)[number];
export type Changes = { [Name in (typeof OWN)[number]]?: string | number | undefined };

export const NO_RANGE: Changes = { days: undefined, from: undefined, to: undefined };
export const NOTHING_CHOSEN: Changes = /* @__PURE__ */ Object.fromEntries(
  /* @__PURE__ */ OWN.map((name) => [name, undefined]),
);

export interface Query {
  first: number;
  last: number;
  range: { from: string; to: string };
  path: string | undefined;
  rows: number;
  csv: Table | undefined;
}

/** Throws `INVALID`, with a message for whoever typed the address. */
export function queryOf(params: URLSearchParams, today: number, usualDays: number): Query {
  const given = (name: string): string | undefined => params.get(name)?.trim() || undefined;
  const count = (name: string, usual: number, most: number): number => {
    const text = given(name) ?? `${usual}`;
    return wholeNumber(name, /^\d{1,15}$/.test(text) ? Number(text) : text, 1, most);
  };
  const [from, to, csv] = [given("from"), given("to"), given("csv")];
  if (given("days") && (from || to)) throw invalid("give either days, or from and to");
  if (to && !from) throw invalid('to needs a from, such as "2027-01-31"');
  const [first, last] = from
    ? daysOf({ from, to: to ?? formatDay(today) })
    : [today + 1 - count("days", usualDays, MAX_SERIES_DAYS.day), today];
  if (last - first >= MAX_SERIES_DAYS.day) {
    throw invalid(`a range may span at most ${MAX_SERIES_DAYS.day} days`);
  }
  return {
    first,
    last,
    range: { from: formatDay(first), to: formatDay(last) },
    path: params.get("path") || undefined,
    rows: count("rows", FEW_ROWS, MAX_ROWS),
    csv: csv === undefined ? undefined : oneOf("csv", csv, TABLES),
  };
}

/** Parameters that are not the dashboard's own are kept, since `authorize` may need them. */
export function changed(params: URLSearchParams, changes: Changes): URLSearchParams {
  const next = new URLSearchParams(params);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) next.delete(name);
    else next.set(name, `${value}`);
  }
  return next;
}

export function link(params: URLSearchParams, changes: Changes): string {
  return `?${changed(params, changes)}`;
}
