// Views and visitors over time. Places are percentages and there is no viewBox, so the bars stretch to any
// width while the text keeps its size.
import { counted, dateParts, number, percent, shortNumber } from "./format.ts";
import { html, type Markup } from "./html.ts";
import type { Point, Series } from "./report.ts";

const MAX_GRID_STEPS = 4;
/** A phone shows every other one. */
const MAX_LABELS = 8;
const MAX_NESTED = 50;
/** Steps between labels that keep to the clock, the week and the year. */
const LABEL_STEPS = { hour: [3, 6, 12], day: [1, 2, 7, 14, 21], month: [1, 2, 3, 6, 12, 24] };

/** The least of 1, 2, 5, 10, 20 and so on that reaches `most` in few enough steps. */
function gridStep(most: number): number {
  for (let power = 1; ; power *= 10) {
    const factor = [1, 2, 5].find((factor) => factor * power * MAX_GRID_STEPS >= most);
    if (factor) return factor * power;
  }
}

function shortName(by: Series["by"], { local }: Point): string {
  const { day, month, year, time } = dateParts(local);
  if (by === "hour" && time !== "00:00") return time;
  return by === "month" ? `${month} ${year}` : `${day} ${month}`;
}

function fullName(by: Series["by"], { local }: Point): string {
  const { weekday, day, month, year, time } = dateParts(local);
  if (by === "month") return `${month} ${year}`;
  return `${weekday} ${day} ${month}${by === "hour" ? `, ${time}` : ` ${year}`}`;
}

function grid(step: number, top: number): Markup[] {
  return Array.from({ length: top / step + 1 }, (_, line) => {
    const y = percent(top - line * step, top);
    return html`<line x2="100%" y1="${y}" y2="${y}"/>
      <text x="-8" y="${y}" dy="4" text-anchor="end">${shortNumber(line * step)}</text>`;
  });
}

function labels({ by, points }: Series): Markup[] {
  const step = LABEL_STEPS[by].find((step) => points.length <= step * MAX_LABELS) ?? points.length;
  return points.flatMap((point, index) =>
    index % step
      ? []
      : html`<text class="${(index / step) % 2 ? "minor" : "major"}" x="${percent(index + 0.5, points.length)}"
          y="100%" dy="20" text-anchor="middle">${shortName(by, point)}</text>`,
  );
}

/** A column shows its figures while it is pointed at or, as its tabindex allows, after a tap. */
function columns({ by, points }: Series, top: number): Markup[] {
  const across = (columns: number): string => percent(columns, points.length);
  const outer = Math.min(0.78, points.length / 8);
  // Visitors stand inside views, where there is room, so that the two do not look stacked.
  const widths = { views: outer, visitors: points.length > MAX_NESTED ? outer : outer * 0.56 };
  return points.map((point, index) => {
    const bar = (kind: "views" | "visitors"): Markup | false => {
      const width = widths[kind];
      // One view among thousands must still differ from none.
      const height = Math.max(point[kind], top / 200);
      return (
        point[kind] > 0 &&
        html`<rect class="${kind}" x="${across(index + (1 - width) / 2)}" width="${across(width)}"
          y="${percent(top - height, top)}" height="${percent(height, top)}" rx="2"/>`
      );
    };
    return html`<g class="column" tabindex="-1">
      <rect class="band" x="${across(index)}" width="${across(1)}" height="100%" fill="none"/>
      ${bar("views")}${bar("visitors")}
      <text x="100%" y="-14" text-anchor="end" visibility="hidden">${fullName(by, point)} ·
        ${counted(point.views, "view")}, ${counted(point.visitors, "visitor")}</text></g>`;
  });
}

export function chart(series: Series): Markup {
  const most = Math.max(...series.points.map(({ views, visitors }) => Math.max(views, visitors)));
  const step = gridStep(most);
  const top = Math.ceil((most || MAX_GRID_STEPS) / step) * step;
  return html`<div class="chart"><svg width="100%" height="240" overflow="visible" role="img"
      aria-label="Views and visitors by ${series.by}. The table below has the same figures.">
    <g class="axis">${most > 0 ? grid(step, top) : grid(step, top).slice(0, 1)}${labels(series)}</g>
    ${
      most > 0
        ? columns(series, top)
        : html`<text class="nothing" x="50%" y="45%" text-anchor="middle">No views in this range</text>`
    }
  </svg></div>`;
}

/** The chart's figures, for the keyboard and for screen readers. */
export function chartTable({ by, points }: Series): Markup {
  const rows = points.map(
    (point) => html`<tr><th scope="row">${fullName(by, point)}</th>
      <td>${number(point.views)}</td><td>${number(point.visitors)}</td></tr>`,
  );
  return html`<details><summary>Show as a table</summary><table>
    <thead><tr><th scope="col" class="unit">${by}</th><th scope="col">Views</th><th scope="col">Visitors</th></tr></thead>
    <tbody>${rows}</tbody></table></details>`;
}
