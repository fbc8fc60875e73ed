// The dashboard's HTML: links and one form, with no script and no inline style.
import { formatDay } from "../../patterns/analytics/calendar.ts";
import type { TopRow } from "../../patterns/analytics/types.ts";
import { chart, chartTable } from "./chart.ts";
import { dayName, number, percent, readable } from "./format.ts";
import { html, type Markup } from "./html.ts";
import {
  changed,
  FEW_ROWS,
  link,
  MANY_ROWS,
  NO_RANGE,
  NOTHING_CHOSEN,
  type Query,
  type Table,
} from "./query.ts";
import type { Report } from "./report.ts";
import { styleVersion } from "./style.ts";

const PRESETS = [1, 7, 30, 90, 365];

/** What every page needs, whether or not its query is good. */
export interface Frame {
  title: string;
  timeZone: string;
  params: URLSearchParams;
  today: number;
  /** The first day that is still kept. */
  oldest: number;
}

function picker({ params, today, oldest }: Frame, query: Query | undefined): Markup {
  const presets = PRESETS.filter((days) => today - days + 1 >= oldest).map((days) => {
    const current = query?.last === today && query.first === today - days + 1;
    const href = link(params, { ...(query ? NO_RANGE : NOTHING_CHOSEN), days });
    return html`<a href="${href}" aria-current="${`${current}`}">${days === 1 ? "Today" : `${days} days`}</a>`;
  });
  const kept = [...changed(params, query ? NO_RANGE : NOTHING_CHOSEN)].map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  const field = (label: string, name: "from" | "to"): Markup =>
    html`<label>${label} <input type="date" name="${name}" required max="9999-12-31"
      value="${query?.range[name] ?? params.get(name) ?? formatDay(today)}"></label>`;
  return html`<div class="picker"><nav aria-label="Range">${presets}</nav>
    <form>${kept}${field("From", "from")}${field("To", "to")}<button>Show</button></form></div>`;
}

function layout(frame: Frame, query: Query | undefined, content: Markup): string {
  const days = query && [...new Set([query.first, query.last])].map(dayName).join(" – ");
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${frame.title}${days && ` · ${days}`}</title>
<link rel="stylesheet" href="${link(frame.params, { ...NOTHING_CHOSEN, style: styleVersion() })}">
<header><div><h1>${frame.title}</h1><p>${days && `${days} · `}${frame.timeZone}</p></div>${picker(frame, query)}</header>
<main>${content}</main>
</html>`.text;
}

function download({ params }: Frame, csv: Table): Markup {
  return html`<a class="csv" href="${link(params, { csv })}" aria-label="CSV of ${csv}">CSV</a>`;
}

function overview(frame: Frame, { path }: Query, { total, series }: Report): Markup {
  const each = total.visitors > 0 ? (total.views / total.visitors).toFixed(1) : "–";
  return html`<section id="views" aria-label="Views and visitors">
    ${
      path !== undefined &&
      html`<p class="filter"><span>Only <b><bdi>${readable(path)}</bdi></b></span>
        <a href="${link(frame.params, { path: undefined })}">Show all pages</a></p>`
    }
    <div class="heading"><dl>
      <div><dt class="views">Views</dt><dd>${number(total.views)}</dd></div>
      <div><dt class="visitors">Visitors</dt><dd>${number(total.visitors)}</dd></div>
      <div class="ratio"><dt>Views per visitor</dt><dd>${each}</dd></div>
    </dl>${download(frame, "views")}</div>
    ${chart(series)}${chartTable(series)}</section>`;
}

function ranking(frame: Frame, query: Query, table: "pages" | "referrers", all: TopRow[]): Markup {
  const isPages = table === "pages";
  const rows = all.slice(0, query.rows).map(({ name, views, visitors }) => {
    const label = isPages
      ? html`<a href="${link(frame.params, { path: name })}" title="${name}"
          aria-current="${`${name === query.path}`}"><bdi>${readable(name)}</bdi></a>`
      : html`<span title="${name}"><bdi>${name}</bdi></span>`;
    return html`<tr><th scope="row" class="name"><svg aria-hidden="true" width="0" height="0"><rect
        width="${percent(views, all[0]?.views ?? 0)}" height="100%" rx="4"/></svg>${label}</th>
      <td>${number(views)}</td><td>${number(visitors)}</td></tr>`;
  });
  const resize = (label: string, rows?: number): Markup =>
    html`<a class="more" href="${link(frame.params, { rows })}#${table}">${label}</a>`;
  const content = html`<table aria-labelledby="${table}-title"><thead><tr>
      <th scope="col">${isPages ? "Path" : "Site"}</th><th scope="col">Views</th><th scope="col">Visitors</th>
    </tr></thead><tbody>${rows}</tbody></table>
    ${all.length > query.rows && query.rows < MANY_ROWS && resize("Show more", MANY_ROWS)}
    ${rows.length > FEW_ROWS && resize("Show fewer")}`;
  const nothing = isPages ? "No page was viewed." : "No view came from another site.";
  return html`<section id="${table}"><div class="heading">
      <h2 id="${table}-title">Top ${table}${!isPages && query.path !== undefined && html` <small>of all pages</small>`}</h2>
      ${download(frame, table)}</div>
    ${rows.length > 0 ? content : html`<p class="nothing">${nothing}</p>`}</section>`;
}

export function reportPage(frame: Frame, query: Query, report: Report): string {
  const isPartial = [report.total, ...report.pages, ...report.referrers].some(
    (row) => row.partial || ("name" in row && row.name === "(other)"),
  );
  const content = html`
    ${query.first < frame.oldest && html`<p class="notice">Days before ${dayName(frame.oldest)} are no longer kept.</p>`}
    ${overview(frame, query, report)}
    ${ranking(frame, query, "pages", report.pages)}${ranking(frame, query, "referrers", report.referrers)}
    <p class="note">Views are exact. Visitors are estimated, to about 1%, and each counts once over the range.
    ${isPartial && "Views that got no row of their own are under (other), so some rows may be low."}</p>`;
  return layout(frame, query, content);
}

export function problemPage(frame: Frame, heading: string, detail: string): string {
  const content = html`<section class="problem" role="alert"><h2>${heading}</h2><p>${detail}</p></section>`;
  return layout(frame, undefined, content);
}
