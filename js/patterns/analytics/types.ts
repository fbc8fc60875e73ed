import type { Duration, Size } from "../../runtime/options.ts";

export interface AnalyticsOptions {
  /** Keeps this site apart from others in the store. Default `"site"`. */
  name?: string;
  /** The IANA time zone whose days and hours are counted. Default `"UTC"`. */
  timeZone?: string;
  /** How long a day is kept after it ends. Default `"90d"`. */
  retention?: Duration;
  /** How long a day's hours are kept after it ends. Default `"7d"`, or `retention` if that is shorter. */
  hourlyRetention?: Duration;
  /** Paths that get a row of their own each day; the rest share `"(other)"`. Default 500. */
  maxPaths?: number;
  /** The same for referrers. Default 100. */
  maxReferrers?: number;
  /** Past this, views count in the site's totals and under `"(other)"` only. Default: half of the store. */
  maxMemory?: Size;
}

export interface PageView {
  /** A path or a whole URL. Only the path is kept. */
  path: string | URL;
  /** Anything that tells one person from another. It is not stored. */
  visitor?: string | number | null | undefined;
  /** A URL or a host. Only the host is kept. */
  referrer?: string | URL | null | undefined;
  /** When it happened. Default: now, by the store's clock. */
  at?: Date | number | undefined;
}

/** Dates such as `"2027-01-31"` in the site's time zone, both included. */
export interface DayRange {
  from: string;
  to: string;
}

export interface CountQuery extends DayRange {
  /** Default: the whole site. */
  path?: string | URL | undefined;
}

export interface SeriesQuery extends CountQuery {
  /** Default `"day"`. */
  by?: "day" | "hour";
}

export interface TopQuery extends DayRange {
  /** Default `"path"`. */
  by?: "path" | "referrer";
  /** Default 10. */
  limit?: number;
}

export interface ViewCounts {
  views: number;
  /** An estimate of distinct visitors, with a standard error of 0.81%. */
  visitors: number;
  /** Present when a cap was reached, so that some of these views may be under `"(other)"` instead. */
  partial?: true;
}

export interface SeriesPoint extends ViewCounts {
  /** The first instant of the day or hour, in milliseconds since the epoch. */
  start: number;
}

export interface TopRow extends ViewCounts {
  name: string;
}
