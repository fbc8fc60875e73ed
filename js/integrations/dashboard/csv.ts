// The dashboard's tables as CSV (RFC 4180).
import { type Analytics, MAX_TOP } from "../../patterns/analytics/analytics.ts";
import type { ViewCounts } from "../../patterns/analytics/types.ts";
import type { Query, Table } from "./query.ts";
import { type Point, seriesOf } from "./report.ts";

/** A spreadsheet runs a cell that starts like a formula, quoted or not, unless an apostrophe comes first. */
function cell(text: string): string {
  return `"${text.replace(/^(?=\s*[=+\-@]|[\t\r\n])/, "'").replaceAll('"', '""')}"`;
}

function lines<Row extends ViewCounts>(heading: string, rows: Row[], label: (row: Row) => string): string {
  const body = rows.map((row) => `${label(row)},${row.views},${row.visitors}\r\n`);
  return `${heading},views,visitors\r\n${body.join("")}`;
}

function dateOf({ local }: Point): string {
  return new Date(local).toISOString().slice(0, 10);
}

/** With its offset, which tells apart the two hours that share a name when the clocks go back. */
function hourOf({ local, offset }: Point): string {
  const zone = `${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
  return new Date(local).toISOString().slice(0, 16) + zone;
}

export async function csvOf(site: Analytics, query: Query, table: Table): Promise<string> {
  if (table === "views") {
    const { by, points } = await seriesOf(site, query);
    return lines(by, points, by === "hour" ? hourOf : dateOf);
  }
  const by = table === "pages" ? "path" : "referrer";
  return lines(by, await site.top({ ...query.range, by, limit: MAX_TOP }), ({ name }) => cell(name));
}
