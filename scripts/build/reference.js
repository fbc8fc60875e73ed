// The command table for people: the reference in docs/commands.md, and what the prompt's HELP says.
import { readFileSync, writeFileSync } from "node:fs";
import { inRoot } from "../shell.js";

/** @typedef {import("./commands.js").Command} Command */

export const PAGE = inRoot("docs", "commands.md");
const MARKER = "<!-- `npm run format` writes the rest of this page from the command table. -->\n";

/** In the order of the page. Any other group follows, under its own name. @type {Record<string, string>} */
const TITLES = {
  generic: "Keys and expiry",
  string: "Strings",
  hash: "Hashes",
  list: "Lists",
  set: "Sets",
  "sorted-set": "Sorted sets",
  stream: "Streams",
  bitmap: "Bitmaps",
  geo: "Geospatial",
  hyperloglog: "HyperLogLog",
  transactions: "Transactions",
  pubsub: "Pub/sub",
  connection: "Connection",
  server: "Server",
};

/** @param {Command[]} commands */
function topics(commands) {
  return commands
    .map(({ name, group, syntax, summary, example }) => {
      return { name: name.toUpperCase().replace("|", " "), group, syntax, summary, example };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** @param {Command[]} commands */
export function writeHelp(commands) {
  const { version } = JSON.parse(readFileSync(inRoot("package.json"), "utf8"));
  writeFileSync(
    inRoot("js", "generated", "help.ts"),
    `// Written by scripts/build/reference.js.
export const version = "${version}";
export const HELP = ${JSON.stringify(topics(commands), null, 2)};
`,
  );
}

/**
 * The page as it should be: its opening as it stands, then a table for each group.
 * @param {Command[]} commands
 */
export function reference(commands) {
  const all = topics(commands);
  const sections = [...new Set([...Object.keys(TITLES), ...all.map(({ group }) => group)])].flatMap(
    (name) => {
      const rows = all
        .filter(({ group }) => group === name)
        .map(({ name, syntax, summary }) => {
          const usage = `${name} ${syntax}`.trim().replaceAll("|", "\\|");
          return `| \`${usage}\` | ${summary.replace(/[|*<]/g, "\\$&")} |\n`;
        });
      const title = TITLES[name] ?? name.replace(/^./, (letter) => letter.toUpperCase());
      return rows.length === 0 ? [] : `\n## ${title}\n\n| Command | Does |\n|---|---|\n${rows.join("")}`;
    },
  );
  return readFileSync(PAGE, "utf8").split(MARKER)[0] + MARKER + sections.join("");
}

/** @param {Command[]} commands */
export function writeReference(commands) {
  writeFileSync(PAGE, reference(commands));
}
