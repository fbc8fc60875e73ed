// Results as Markdown. A row is `{ name, detail, unit, ours, peer, theirs, target, bound }`. One that also has
// `cell: [table, line, column]` goes into a compact table of that title, and the rest into the main one.

const number = (value, digits = 3) => Number(value.toPrecision(digits)).toLocaleString("en-US");
const figure = (value, unit) => (unit === "x" ? `${number(value)}x` : `${number(value)} ${unit}`);
const line = (cells) => `| ${cells.join(" | ")} |`;

export const title = ({ name, detail }) => (detail ? `${name}: ${detail}` : name);

/** Above one is in Brink's favour. */
export function ratio({ unit, ours, theirs }) {
  return unit.endsWith("/s") || unit.endsWith("hits") ? ours / theirs : theirs / ours;
}

/** A row is held against a `target` ratio, or a `bound` on its own figure. */
export function missed(row) {
  return row.bound === undefined ? ratio(row) < row.target : row.ours > row.bound;
}

function table([first, ...columns], lines) {
  return [line([first, ...columns]), `|---|${"--:|".repeat(columns.length)}`, ...lines.map(line)].join("\n");
}

function full(row) {
  if (row.failed) return [row.name, "**failed**", "", "", ""];
  const { unit, ours, peer, theirs, target, bound } = row;
  const goal = bound === undefined ? target && `${target}x` : figure(bound, unit);
  return [
    title(row),
    figure(ours, unit),
    peer ? `${peer} ${figure(theirs, unit)}` : "",
    peer ? `${ratio(row).toFixed(2)}x` : "",
    goal ? `${goal}${missed(row) ? " **missed**" : ""}` : "",
  ];
}

function brief(row) {
  if (row === undefined) return "";
  const lead = row.theirs === undefined ? "" : ` (${number(ratio(row), 2)}x)`;
  const text = `${figure(row.ours, row.unit)}${lead}${missed(row) ? " **missed**" : ""}`;
  return row.detail ? `${row.detail} ${text}` : text;
}

function compact([heading, rows]) {
  const [lines, columns] = [1, 2].map((part) => [...new Set(rows.map(({ cell }) => cell[part]))]);
  const at = (name, column) => rows.find(({ cell }) => cell[1] === name && cell[2] === column);
  const body = lines.map((name) => [name, ...columns.map((column) => brief(at(name, column)))]);
  return `### ${heading}\n\n${table(["", ...columns], body)}`;
}

export function tables(rows) {
  const groups = Map.groupBy(rows, ({ cell }) => cell?.[0]);
  const main = groups.get(undefined);
  groups.delete(undefined);
  const first = main ? [table(["Work", "Brink", "Peer", "Ratio", "Target"], main.map(full))] : [];
  return [...first, ...[...groups].map(compact)].join("\n\n");
}
