// Ways to compare replies that Redis leaves partly open.

/** The items of an array, or of RESP3's map or set. */
const itemsOf = (reply) => reply?.map ?? reply?.set;

/** Sorts a reply whose items belong together `width` at a time. */
export function unordered(reply, width = 1) {
  if (!Array.isArray(reply)) {
    return itemsOf(reply) ? { [Object.keys(reply)[0]]: unordered(itemsOf(reply), width) } : reply;
  }
  const row = (_, at) => reply.slice(at * width, (at + 1) * width);
  return Array.from({ length: Math.ceil(reply.length / width) }, row).sort();
}

export const hasOption = (words, option) => words.some((word) => word.toUpperCase() === option);

/** For a SCAN whose cursor is at `cursorAt`. Pages differ, so only scans that end in one are compared. */
export function scanning(cursorAt, widthOf = () => 1) {
  return {
    // Redis stops reading a cursor at a zero byte, as C does. Brink refuses it.
    tame(words) {
      if (words[cursorAt]?.includes("\0")) words[cursorAt] = "?";
    },
    normalise: ([cursor, items], words) => [cursor, unordered(items, widthOf(words))],
    same: ([ours], [theirs], words) => Number(words[cursorAt]) !== 0 || ours !== "0" || theirs !== "0",
  };
}

/** For random members: what is left is whether there was one, or how many. */
export function shape(reply) {
  return Array.isArray(reply) ? reply.map(shape) : reply === null ? null : typeof reply;
}

/**
 * Respells doubles that have two spellings. Redis now and then prints more digits than it needs, and whether
 * a score keeps the sign of a zero depends on the encoding that its set had at the time.
 */
export function byValue(reply) {
  if (typeof reply === "string")
    return /^(-0|-?[\d.]{16,}|-?[\d.]+e[+-]\d+)$/.test(reply) ? `${Number(reply)}` : reply;
  if (Array.isArray(reply)) return reply.map(byValue);
  return typeof reply?.double === "string" ? { double: byValue(reply.double) } : reply;
}
