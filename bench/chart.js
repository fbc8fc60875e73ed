// The main table's ratios as an SVG, best first. On a log scale, half as fast is as long a bar as twice as fast.
import { missed, ratio, title } from "./tables.js";

const [WIDTH, LABELS, MARGIN, TOP, ROW] = [1000, 600, 44, 62, 16];
const LONGEST_LABEL = 100;
const STYLE = `
  svg { --page: #fff; --ink: #1f2328; --soft: #59636e; --grid: #d1d9e0; --win: #0969da; --loss: #bc4c00 }
  @media (prefers-color-scheme: dark) {
    svg { --page: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --grid: #3d444d; --win: #4493f8; --loss: #f0883e }
  }
  text { font: 11px system-ui, sans-serif; fill: var(--ink) }
  .page { fill: var(--page) } .soft { fill: var(--soft) } .win { fill: var(--win) } .loss { fill: var(--loss) }
  .grid { stroke: var(--grid) } .mark { stroke: var(--ink); stroke-width: 1.5 }
  .end { text-anchor: end } .middle { text-anchor: middle } .strong { font-weight: 600 }`;

const plain = (text) => text.replaceAll("`", "").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const label = (x, y, kind, content) => `<text x="${x}" y="${y}" class="${kind}">${content}</text>`;
const rule = (x, from, to, kind) => `<path d="M${x} ${from}V${to}" class="${kind}"/>`;

function caption(row) {
  const room = LONGEST_LABEL - row.peer.length;
  const whole = title(row);
  // The end of a title tells it from its neighbours, so the cut is in the middle.
  const work = whole.length > room ? `${whole.slice(0, room >> 1)}…${whole.slice(-(room >> 1))}` : whole;
  return `${plain(work)} <tspan class="soft">vs ${plain(row.peer)}</tspan>`;
}

export function chart(all) {
  const rows = all.filter((row) => row.peer && !row.cell && ratio(row) > 0 && Number.isFinite(ratio(row)));
  rows.sort((a, b) => ratio(b) - ratio(a));
  const powers = rows.flatMap((row) => [ratio(row), row.target ?? 1]).map(Math.log2);
  const [low, high] = [Math.floor(Math.min(-2, ...powers)), Math.ceil(Math.max(2, ...powers))];
  const scale = (WIDTH - LABELS - 2 * MARGIN) / (high - low);
  const x = (value) => Math.round(LABELS + MARGIN + (Math.log2(value) - low) * scale);
  const bottom = TOP + rows.length * ROW;

  const parts = [
    label(12, 24, "strong", "Brink beside each peer, on a log scale"),
    label(12, 40, "soft", "A tick marks the target. A figure in bold misses it."),
    label(x(1) - 8, 24, "loss strong end", "← Brink loses"),
    label(x(1) + 8, 24, "win strong", "Brink wins →"),
  ];
  for (let power = low; power <= high; power++) {
    const [at, name] = [x(2 ** power), power < 0 ? `1/${2 ** -power}` : `${2 ** power}x`];
    parts.push(rule(at, TOP - 4, bottom, power === 0 ? "mark" : "grid"));
    if (scale < 30 && power % 2 !== 0) continue;
    parts.push(label(at, TOP - 10, "soft middle", name), label(at, bottom + 14, "soft middle", name));
  }
  for (const [index, row] of rows.entries()) {
    const [y, value] = [TOP + index * ROW, ratio(row)];
    const [from, to] = [x(Math.min(1, value)), x(Math.max(1, value))];
    parts.push(
      label(LABELS, y + 11, "end", caption(row)),
      `<rect x="${from}" y="${y + 2}" width="${to - from}" height="10" class="${value < 1 ? "loss" : "win"}"/>`,
      label(WIDTH - 4, y + 11, missed(row) ? "end loss strong" : "end", `${Number(value.toPrecision(3))}x`),
    );
    if (row.target) parts.push(rule(x(row.target), y, y + 14, "mark"));
  }
  const size = `width="${WIDTH}" height="${bottom + 26}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${bottom + 26}" role="img">
<title>The ratio of Brink to each peer</title>
<style>${STYLE}
</style>
<rect ${size} class="page"/>
${parts.join("\n")}
</svg>
`;
}
