// The two sides read the clock at different moments. So every deadline is either past or hours away, and no
// two that are counted from now are compared unless they lie far apart.

const HOUR = 3_600_000;
/** Far more than the two sides drift apart within one round. */
const SLACK = HOUR / 6;
/** In the year 2500. Only absolute deadlines fall in the day that follows, so those must match exactly. */
const EXACT = 16_725_225_600_000;

/** An amount for EX, PX, EXAT or PXAT. */
export function amount(g, unit) {
  if (g.chance(0.2)) return g.integer();
  const millis = unit.endsWith("AT") ? EXACT + g.int(0, 8) * 250 : g.int(3, 1_000_000) * HOUR;
  return unit.startsWith("E") ? Math.floor(millis / 1000) : millis;
}

export function expiryOption(g) {
  const unit = g.pick(["EX", "PX", "EXAT", "PXAT"]);
  return [unit, amount(g, unit)];
}

/** Replaces `words[at]` if it is a time to live below `least`. */
export function keepAway(words, at, g, unit, least = 2 * HOUR) {
  const tooSoon = () => /^[1-9]\d*$/.test(words[at]) && Number(words[at]) < least;
  if (tooSoon()) words[at] = `${(g.int(3, 1_000_000) * HOUR) / (unit === "EX" ? 1000 : 1)}`;
}

export function tameExpiryOptions(words, g) {
  for (const [at, word] of words.entries()) {
    if (/^[ep]x$/i.test(word)) keepAway(words, at + 1, g, word.toUpperCase());
  }
}

/** Compares two times or spans that are counted in `unitMs`. */
export function closeInTime(unitMs) {
  return (ours, theirs) => {
    const isExact = Math.abs(Number(theirs) * unitMs - EXACT) < 24 * HOUR;
    return !isExact && ours > 0n && theirs > 0n && Math.abs(Number(ours - theirs)) * unitMs < SLACK;
  };
}
