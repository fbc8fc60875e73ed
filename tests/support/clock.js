import { open } from "brinkdb";

/** A multiple of every window that the tests use. */
export const START = 1_800_000_000_000 - (1_800_000_000_000 % (30 * 86_400_000));

/** A store whose clock moves only when `clock.now` is set. */
export function frozen(options = {}) {
  const clock = { now: START };
  return { clock, db: open({ clock: () => clock.now, ...options }) };
}
