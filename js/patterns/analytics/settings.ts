// A site's options, checked.
import { MAX_DAY_ROWS, MAX_RETENTION } from "../../generated/commands.ts";
import { invalid } from "../../runtime/error.ts";
import { duration, known, size, text, wholeNumber } from "../../runtime/options.ts";
import { taggedPrefix } from "../names.ts";
import { Calendar, DAY_MS } from "./calendar.ts";
import type { AnalyticsOptions } from "./types.ts";

export interface Settings {
  prefix: string;
  timeZone: string;
  calendar: Calendar;
  retention: number;
  hourlyRetention: number;
  maxPaths: number;
  maxReferrers: number;
  /** Zero for half of the store. */
  maxMemory: number;
}

export function settingsOf(options: AnalyticsOptions): Settings {
  known("analytics", options, [
    "name",
    "timeZone",
    "retention",
    "hourlyRetention",
    "maxPaths",
    "maxReferrers",
    "maxMemory",
  ]);
  const retention = duration("retention", options.retention ?? "90d");
  if (retention > MAX_RETENTION) throw invalid(`retention may be at most ${MAX_RETENTION / DAY_MS} days`);
  const hourly = duration("hourlyRetention", options.hourlyRetention ?? Math.min(retention, 7 * DAY_MS), 0);
  if (hourly > retention) throw invalid("hourlyRetention may not be longer than retention");
  const { maxMemory } = options;
  const timeZone = text("timeZone", options.timeZone ?? "UTC").trim();
  return {
    prefix: taggedPrefix("views", options.name ?? "site"),
    timeZone,
    calendar: calendarOf(timeZone),
    retention,
    hourlyRetention: hourly,
    maxPaths: wholeNumber("maxPaths", options.maxPaths ?? 500, 0, MAX_DAY_ROWS),
    maxReferrers: wholeNumber("maxReferrers", options.maxReferrers ?? 100, 0, MAX_DAY_ROWS),
    maxMemory: maxMemory === undefined ? 0 : wholeNumber("maxMemory", size("maxMemory", maxMemory), 1),
  };
}

export function calendarOf(timeZone: string): Calendar {
  try {
    return new Calendar(timeZone);
  } catch {
    const shown = JSON.stringify(timeZone.slice(0, 40));
    throw invalid(`timeZone must be an IANA name such as "Europe/Berlin", not ${shown}`);
  }
}
