// Numbers, dates and names as the page shows them. A local time is milliseconds that read right as UTC.
import { DAY_MS } from "../../patterns/analytics/calendar.ts";

export function number(value: number): string {
  return `${value}`.replace(/\B(?=(\d{3})+$)/g, ",");
}

/** For the round numbers of an axis. */
export function shortNumber(value: number): string {
  if (value >= 1e9) return `${value / 1e9}B`;
  if (value >= 1e6) return `${value / 1e6}M`;
  return value >= 1e3 ? `${value / 1e3}k` : `${value}`;
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(part: number, whole: number): string {
  return `${+((100 * part) / (whole || 1)).toFixed(3)}%`;
}

export function dateParts(local: number): Record<"weekday" | "day" | "month" | "year" | "time", string> {
  const [weekday = "", day, month = "", year = "", time = ""] = new Date(local).toUTCString().split(/,? /);
  return { weekday, day: `${Number(day)}`, month, year, time: time.slice(0, 5) };
}

export function dayName(number: number): string {
  const { day, month, year } = dateParts(number * DAY_MS);
  return `${day} ${month} ${year}`;
}

/** `/caf%C3%A9` as `/café`. What would be invisible, or would reorder the text, stays encoded. */
export function readable(path: string): string {
  try {
    return decodeURI(path).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
  } catch {
    return path;
  }
}
