// Completion and hints for a line that is being typed.
import { GROUPS, TOPICS, topicOf } from "./help.ts";
import { wordsOf } from "./split.ts";
import { keywords, remaining } from "./syntax.ts";

/** Words that the prompt itself answers. */
const OWN = ["HELP", "CLEAR", "QUIT", "EXIT"];

function itemsAfter(words: readonly string[]): string[] {
  const topic = topicOf(words);
  return topic ? remaining(topic.syntax, words.slice(topic.name.split(" ").length)) : [];
}

/** The words of command names that may follow these. */
function namesAfter(words: readonly string[]): string[] {
  const start = words.map((word) => `${word.toUpperCase()} `).join("");
  const longer = TOPICS.filter(({ name }) => name.startsWith(start));
  return longer.map(({ name }) => name.slice(start.length).split(" ")[0] as string);
}

function wordsAfter(words: readonly string[]): string[] {
  if (words.length === 0) return [...namesAfter([]), ...OWN];
  if (words[0]?.toUpperCase() !== "HELP") return [...namesAfter(words), ...keywords(itemsAfter(words))];
  return [...(words.length === 1 ? GROUPS : []), ...namesAfter(words.slice(1))];
}

/** The ways to finish the last word of `line`, in the letter case that it was typed in, and that word. */
export function complete(line: string): [completions: string[], typed: string] {
  const typed = line.split(/\s/).at(-1) ?? "";
  const before = wordsOf(line.slice(0, line.length - typed.length));
  const fitting = (before ? wordsAfter(before) : [])
    .filter((word) => word.toUpperCase().startsWith(typed.toUpperCase()))
    .map((word) => typed + (/[a-z]$/.test(typed) ? word.toLowerCase() : word).slice(typed.length));
  return [[...new Set(fitting)].sort(), typed];
}

/** The arguments that may follow `line`, as text to show right after it. */
export function hint(line: string): string {
  const items = itemsAfter(wordsOf(line) ?? []);
  return items.length === 0 ? "" : `${/\s$/.test(line) ? "" : " "}${items.join(" ")}`;
}
