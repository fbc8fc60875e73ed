// The engine's command table to js/generated/commands.ts: numbers, names and typed methods.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { inRoot, root } from "../shell.js";
import { writeHelp } from "./reference.js";

/**
 * @typedef {object} Command
 * @property {string} name
 * @property {string} group
 * @property {number} arity
 * @property {boolean} writes
 * @property {boolean} blocking
 * @property {boolean} keyed
 * @property {string} syntax
 * @property {string} returns
 * @property {string} summary
 * @property {string} example
 */

/** Commands whose method is written by hand, because it does more than send them, or that need a socket. */
const WRITTEN_BY_HAND = /^(multi|exec|discard|quit|hello|auth|monitor|[ps]?(un)?subscribe)$/;

/** Words of a syntax that name something numeric. Redis takes those as text too. */
const NUMERIC =
  /^(seconds|milliseconds|unix-.*|increment|decrement|offset|start|stop|end|count|index|cursor)$/;

const ONE = ["key: Argument", "string | null"];
const COUNTED = "key: Argument, count: number | bigint | string";
const RANK = ["key: Argument, member: Argument", "number | null"];

/**
 * The parameters and result of common calls, where the table's result must cover every form.
 * @type {Record<string, string[][]>}
 */
const NARROWER = {
  lpop: [ONE, [COUNTED, "string[] | null"]],
  rpop: [ONE, [COUNTED, "string[] | null"]],
  spop: [ONE, [COUNTED, "string[]"]],
  srandmember: [ONE, [COUNTED, "string[]"]],
  hrandfield: [ONE, [`${COUNTED}, ...more: Argument[]`, "string[]"]],
  zrandmember: [ONE, [`${COUNTED}, ...more: Argument[]`, "string[]"]],
  lpos: [["key: Argument, element: Argument", "number | null"]],
  zrank: [RANK],
  zrevrank: [RANK],
  zadd: [["key: Argument, score: number | bigint, member: Argument, ...more: Argument[]", "number"]],
  sort: [["key: Argument", "string[]"]],
};

/** @returns {{ commands: Command[], constants: Record<string, number> }} */
export function readTable() {
  const args = ["run", "--quiet", "--locked", "--all-features", "--example", "command-table"];
  return JSON.parse(
    execFileSync("cargo", args, { cwd: root, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }),
  );
}

/** @param {string} word */
function identifier(word) {
  return word.toLowerCase().replace(/\W+(\w?)/g, (_, letter) => letter.toUpperCase());
}

/**
 * The parameter lists that a command takes: its required words by name, then the rest.
 * @param {Command} command
 */
function signatures({ syntax, arity, blocking }) {
  const words = (syntax.split("[")[0] ?? "")
    .split(" ")
    .filter(Boolean)
    .slice(0, Math.abs(arity) - 1);
  const named = words.map((word, at) => {
    const name = word.includes("|") || words.indexOf(word) < at ? `argument${at + 1}` : identifier(word);
    return `${name}: ${NUMERIC.test(word) ? "number | bigint | string" : "Argument"}`;
  });
  if (blocking && arity > 0) return [[...named, "cancel?: Cancel"]];
  // The timeout may follow a list, so only the first word has a fixed place.
  if (blocking)
    return ["Argument[]", "[...Argument[], Cancel]"].map((rest) => [
      `${identifier(words[0] ?? "first")}: Argument | readonly Argument[]`,
      `...more: ${rest}`,
    ]);
  if (arity > 0) return [named];
  const lists = [[...named, "...more: Argument[]"]];
  const repeated = /\[([\w -]+) \.\.\.\]$/.exec(syntax)?.[1] ?? "";
  if (repeated && ` ${words.join(" ")}`.endsWith(` ${repeated}`)) {
    const fields = /^(key|field) value$/.test(repeated) ? " | Fields" : "";
    lists.push([...named.slice(0, -repeated.split(" ").length), `all: readonly Argument[]${fields}`]);
  } else if (/^\w+$/.test(repeated) && syntax === `${words.join(" ")} [${repeated} ...]`) {
    // A list that may be empty, as PFADD's.
    lists.push([...named, "all: readonly Argument[]"]);
  }
  return lists;
}

/** @param {Command} command */
function method(command) {
  const { name, syntax, returns, summary, example } = command;
  const comment = [
    summary,
    "",
    `\`${`${name.toUpperCase().replace("|", " ")} ${syntax}`.trim()}\``,
    `@example ${example}`,
  ];
  const doc = `  /**\n${comment.map((line) => `   * ${line.replaceAll("*/", "*\\/")}\n`).join("")}   */\n`;
  const outcome = !command.blocking ? "Outcome" : syntax.includes("BLOCK") ? "MaybeWaited" : "Waited";
  const [parent, sub] = name.split("|");
  const lead = sub ? [`subcommand: "${sub.toUpperCase()}" | "${sub}"`] : [];
  const general = signatures({ ...command, arity: command.arity - Math.sign(command.arity) * lead.length });
  return [...(NARROWER[name] ?? []), ...general.map((list) => [[...lead, ...list].join(", "), returns])]
    .map(([parameters, result]) => `${doc}  ${parent}(${parameters}): ${outcome}<${result}, Mode>;\n`)
    .join("");
}

export async function generateCommands() {
  const { commands, constants } = readTable();
  writeHelp(commands);
  /** @param {Command} command */
  const isMethod = ({ name }) => /^\w+$/.test(name) && !WRITTEN_BY_HAND.test(name);
  const subcommands = commands.filter(({ name }) => name.includes("|"));
  const parents = new Set(subcommands.map(({ name }) => name.split("|")[0]));
  const numbers = commands.map(({ name }, number) => [name.toUpperCase().replace(/\W/g, "_"), number]);
  const header = "// Written by scripts/build/commands.js.\n";
  writeFileSync(
    inRoot("js", "generated", "commands.ts"),
    `${header}
${[...numbers, ...Object.entries(constants)].map(([name, value]) => `export const ${name} = ${value};`).join("\n")}

export const BLOCKING: readonly number[] = [${commands.flatMap(({ blocking }, number) => (blocking ? [number] : []))}];

/** The commands that name no key. */
export const KEYLESS: readonly number[] = [${commands.flatMap(({ keyed }, number) => (keyed ? [] : [number]))}];

/** Every command's name, by number. */
export const COMMAND_NAMES: string = "${commands.map(({ name }) => name).join()}";

/** The typed methods whose first argument is a subcommand. */
export const PARENT_NAMES: string = "${[...parents].join()}";

/** The names of the typed methods, by command number. Other commands leave a gap. */
export const METHOD_NAMES: string = "${commands.map((command) => (isMethod(command) && !parents.has(command.name) ? command.name : "")).join()}";
`,
  );
  writeFileSync(
    inRoot("js", "generated", "methods.ts"),
    `${header}import type { Argument, Cancel, Fields, MaybeWaited, Outcome, Reply, Waited } from "../client/types.ts";

/** One method for each command, with ioredis's names, arguments and results. */
export interface Commands<Mode> {
${[...commands.filter(isMethod), ...subcommands].map(method).join("")}}
`,
  );
}
