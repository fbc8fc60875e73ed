// The figures for one query.
import type { Analytics } from "../../patterns/analytics/analytics.ts";
import { DAY_MS, formatDay } from "../../patterns/analytics/calendar.ts";
import type { TopRow, ViewCounts } from "../../patterns/analytics/types.ts";
import type { BrinkError } from "../../runtime/error.ts";
import type { Query } from "./query.ts";

/** The longest ranges, in days, whose bars can still be told apart on a phone. */
const MAX_DAYS_BY_HOUR = 2;
const MAX_DAYS_BY_DAY = 124;

export interface Point extends ViewCounts {
  /** When it starts on the site's clocks, in milliseconds that read right as UTC. */
  local: number;
  /** How far those clocks are then ahead of UTC. */
  offset: number;
}

export interface Series {
  by: "hour" | "day" | "month";
  points: Point[];
}

export interface Report {
  total: ViewCounts;
  series: Series;
  /** Each has one row more than is shown, if there are more. */
  pages: TopRow[];
  referrers: TopRow[];
}

export async function reportOf(site: Analytics, query: Query): Promise<Report> {
  const { range, path, first, last } = query;
  const limit = query.rows + 1;
  const [total, series, pages, referrers] = await Promise.all([
    site.count({ ...range, path }),
    last - first < MAX_DAYS_BY_DAY ? seriesOf(site, query) : monthsOf(site, query),
    site.top({ ...range, by: "path", limit }),
    site.top({ ...range, by: "referrer", limit }),
  ]);
  return { total, series, pages, referrers };
}

/** By hour for a short range whose hours are still kept, and otherwise by day. */
export async function seriesOf(site: Analytics, { range, path, first, last }: Query): Promise<Series> {
  const { calendar } = site.parts.settings;
  const read = async (by: "hour" | "day"): Promise<Series> => ({
    by,
    points: (await site.series({ ...range, path, by })).map(({ start, ...counts }, index) => {
      const offset = calendar.offsetAt(start);
      return { ...counts, offset, local: by === "day" ? (first + index) * DAY_MS : start + offset };
    }),
  });
  if (last - first >= MAX_DAYS_BY_HOUR) return read("day");
  return read("hour").catch((error: BrinkError) => {
    if (error.code === "EXPIRED") return read("day");
    throw error;
  });
}

/** Each month is counted by itself, because the visitors of its days cannot be added up. */
async function monthsOf(site: Analytics, { path, first, last }: Query): Promise<Series> {
  const points: Point[] = [];
  for (let day = first; day <= last; ) {
    const date = new Date(day * DAY_MS);
    const next = date.setUTCMonth(date.getUTCMonth() + 1, 1) / DAY_MS;
    const counts = await site.count({ from: formatDay(day), to: formatDay(Math.min(next - 1, last)), path });
    points.push({ ...counts, local: day * DAY_MS, offset: 0 });
    day = next;
  }
  return { by: "month", points };
}
