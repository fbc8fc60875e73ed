// The stylesheet. It is served from the dashboard's own address, which `style-src 'self'` allows.

export const STYLE = `
:root {
  --page: #f6f5f1; --card: #fff; --line: #e2dfd7; --edge: #8b9096; --text: #1d2125; --quiet: #5a6168;
  --accent: #0b6b5d; --soft: #8ccfc2; --tint: #e4f3ef; --alarm: #b3261e;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171a; --card: #1e2226; --line: #32383e; --edge: #6b747c; --text: #e9ebed; --quiet: #a3abb3;
    --accent: #6fdcc7; --soft: #2c7568; --tint: #223936; --alarm: #ff9a90;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 70rem; margin: 0 auto; padding: 2rem 1.25rem;
  background: var(--page); color: var(--text); font: 0.9375rem / 1.5 system-ui, sans-serif;
}
h1, h2, p, dl, dd { margin: 0; }
h1 { font-size: 1.5rem; line-height: 1.3; overflow-wrap: anywhere; }
h2 { font-size: 1rem; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
header p, dt, label, small, thead, summary, .note, .nothing { color: var(--quiet); }
dt, label, small, thead, summary, .note, .csv, .more { font-size: 0.8125rem; font-weight: 400; }

header, .picker, form, .heading, .filter { display: flex; gap: 0.75rem 1rem; justify-content: space-between; }
header, .picker { flex-wrap: wrap; align-items: end; }
form { gap: 0.5rem; align-items: end; }
label { display: grid; min-width: 0; }
nav, input, button {
  height: 2.375rem; border: 1px solid var(--edge); border-radius: 0.5rem;
  background: var(--card); color: var(--text); font: inherit; font-size: 0.875rem;
}
input { min-width: 0; padding: 0 0.5rem; }
button { padding: 0 0.875rem; font-weight: 600; cursor: pointer; }
nav { display: flex; padding: 2px; }
nav a {
  display: grid; flex: auto; place-items: center; padding: 0 0.625rem; border-radius: 0.3125rem;
  color: inherit; text-decoration: none; white-space: nowrap;
}
nav a:hover, button:hover, .csv:hover { background: var(--tint); }
nav a[aria-current="true"] { background: var(--accent); color: var(--card); font-weight: 600; }

main { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 1rem; margin-top: 1.25rem; }
#views, main > p, .problem { grid-column: 1 / -1; }
section { padding: 1.25rem; border: 1px solid var(--line); border-radius: 0.75rem; background: var(--card); }
.heading { align-items: start; }
.csv { padding: 0.125rem 0.625rem; border: 1px solid var(--line); border-radius: 0.375rem; text-decoration: none; }
.filter, .notice { padding: 0.5rem 0.75rem; border-radius: 0.5rem; background: var(--tint); }
.filter { margin-bottom: 1rem; overflow-wrap: anywhere; }
.filter a { flex: none; }
.problem { border-color: var(--alarm); overflow-wrap: anywhere; }
.problem h2 { color: var(--alarm); }
p.nothing { padding: 2rem 0; text-align: center; }

dl { display: flex; flex-wrap: wrap; gap: 0.5rem 3rem; }
dd { font-size: 2rem; font-weight: 650; line-height: 1.2; letter-spacing: -0.02em; }
dt[class]::before {
  content: ""; display: inline-block; width: 0.625rem; height: 0.625rem; margin-right: 0.375rem;
  border-radius: 2px; background: var(--bar); forced-color-adjust: none;
}
.views { --bar: var(--soft); }
.visitors { --bar: var(--accent); }

.chart { padding: 2.5rem 0 2.25rem 2.5rem; }
.chart svg { display: block; font-size: 0.75rem; }
.chart text { fill: var(--quiet); }
.chart .nothing { font-size: 0.9375rem; }
.axis line { stroke: var(--line); shape-rendering: crispEdges; }
.column { outline: none; }
.column rect { fill: var(--bar); }
.column .band { fill: transparent; }
.column text { fill: var(--text); font-size: 0.8125rem; font-weight: 600; pointer-events: none; }
.column:hover .band, svg:not(:hover) .column:focus .band { fill: var(--text); fill-opacity: 0.07; }
.column:hover text, svg:not(:hover) .column:focus text { visibility: visible; }
summary { width: fit-content; padding: 0.125rem 0; cursor: pointer; }

table { width: 100%; margin-top: 0.5rem; border-spacing: 0 2px; table-layout: fixed; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0; font-weight: 400; text-align: right; }
th:first-child { text-align: left; }
thead th + th { width: 5.25rem; }
.unit { text-transform: capitalize; }
details tbody tr > * { border-top: 1px solid var(--line); }
.name { position: relative; padding: 0; }
.name svg { position: absolute; inset: 0; width: 100%; height: 100%; fill: var(--tint); }
.name a, .name span {
  position: relative; display: block; overflow: hidden; padding: 0.25rem 0.5rem; border-radius: 4px;
  color: inherit; text-decoration: none; text-overflow: ellipsis; white-space: nowrap;
}
.name a:hover { text-decoration: underline; }
.name a[aria-current="true"] { color: var(--accent); font-weight: 600; }
.more { display: inline-block; margin: 0.5rem 1rem 0 0; padding: 0.125rem 0; }

@media (max-width: 48rem) {
  body { padding: 1rem 0.75rem; }
  main { grid-template-columns: minmax(0, 1fr); }
  section { padding: 1rem; }
  .picker, nav, form { width: 100%; }
  label { flex: 1; }
  nav, input, button { height: 2.75rem; }
  dl { column-gap: 1.75rem; }
  dd { font-size: 1.625rem; }
  .chart { padding-inline: 2rem 0.375rem; }
  .chart svg { height: 11rem; }
  .column text { font-size: 0.75rem; font-weight: 400; }
  .minor, .ratio { display: none; }
  thead th + th { width: 4.5rem; }
  .name a, .name span { padding-block: 0.4375rem; }
}
@media (forced-colors: active) {
  .name svg { display: none; }
  .chart text { fill: CanvasText; }
  nav a[aria-current="true"] { text-decoration: underline; }
}
`;

let version: string | undefined;

/** Changes with the stylesheet, so that browsers may keep it for good. */
export function styleVersion(): string {
  version ??= [...STYLE].reduce((hash, char) => (hash * 31 + char.charCodeAt(0)) >>> 0, 0).toString(36);
  return version;
}
