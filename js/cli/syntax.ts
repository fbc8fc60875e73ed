// Follows typed words through a command's syntax, such as `key value [NX|XX] [EX seconds|KEEPTTL]`.
// An item is a word, a choice of words, an optional `[...]` or a required `<...>`. Keywords have no small letters.

const BARE_CHOICE = /[A-Z]+( [a-z]+)+(\|[A-Z]+( [a-z]+)+)+/g;

/** Cuts at each separator that is outside all brackets. */
function cut(text: string, separator: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const char of text) {
    depth += Number("[<".includes(char)) - Number("]>".includes(char));
    if (char === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += char;
  }
  return parts.filter((part) => part !== "");
}

function isOptional(item: string): boolean {
  return item.startsWith("[");
}

function isKeyword(word: string): boolean {
  return !/[a-z]/.test(word);
}

/** The items of a sequence. `[GET pattern] ...` is one, and so is `BYRADIUS radius|BYBOX width height`. */
function itemsOf(sequence: string): string[] {
  const grouped = sequence.replace(/^[^[<]*/, (start) => start.replace(BARE_CHOICE, "<$&>"));
  return cut(grouped.replaceAll("] ...", "]..."), " ");
}

/** The choices inside brackets. The bar in `TYPE NORMAL|PUBSUB` belongs to the last word alone. */
function choicesOf(inside: string): string[] {
  const choices: string[] = [];
  for (const part of cut(inside, "|")) {
    choices.push(/\w [A-Z|]+$/.test(choices.at(-1) ?? "") ? `${choices.pop()}|${part}` : part);
  }
  return choices;
}

type Opening = [first: string, ...rest: string[]];

/** Each way to begin an item: its first word, then the items that follow that. */
function openings(item: string): Opening[] {
  const followedBy = (start: string, rest: string[]): Opening[] =>
    openings(start).map((opening) => [...opening, ...rest]);
  if (item.endsWith("]...")) return followedBy(item.slice(0, -3), [item]);
  if (!/^[[<]/.test(item)) return item.split("|").map((word) => [word]);
  return choicesOf(item.slice(1, -1)).flatMap((choice) => {
    const items = itemsOf(choice);
    // In `[WEIGHTS weight ...]` the keyword is not repeated.
    if (items.at(-1) === "...") items[items.length - 1] = `[${choice.replace(/^[A-Z]+ (?=[a-z])/, "")}]`;
    return reachable(items).flatMap((start, at) =>
      at > 0 && start === item ? [] : followedBy(start, items.slice(at + 1)),
    );
  });
}

/** The items that the next word may begin: the optional ones, in any order, and the first required one. */
function reachable(items: readonly string[]): readonly string[] {
  const required = items.findIndex((item) => !isOptional(item));
  return required < 0 ? items : items.slice(0, required + 1);
}

function advance(items: readonly string[], word: string): string[] {
  const ways = reachable(items).flatMap((item, at) =>
    openings(item).map(([first, ...rest]) => ({ first, rest, at, optional: isOptional(item) })),
  );
  const keyword = ways.find(({ first }) => first === word.toUpperCase());
  const way = keyword ?? ways.find(({ first }) => !isKeyword(first));
  if (way === undefined) return [];
  const passed = keyword?.optional ? items.slice(0, way.at) : [];
  const stillOpen = passed.filter((item) => openings(item).every(([first]) => isKeyword(first)));
  return [...way.rest, ...stillOpen, ...items.slice(way.at + 1)];
}

/** The items of `syntax` that may still follow `words`. None if the words do not fit it. */
export function remaining(syntax: string, words: readonly string[]): string[] {
  return words.reduce(advance, itemsOf(syntax));
}

/** The keywords that may come next. */
export function keywords(items: readonly string[]): string[] {
  const firsts = reachable(items).flatMap((item) => openings(item).map(([first]) => first));
  return firsts.filter(isKeyword);
}
