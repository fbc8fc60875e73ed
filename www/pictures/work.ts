// Long work for a picture: done in slices, and dropped when the learner leaves.
import { BrinkError } from "brinkdb";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Lets the page breathe, for `millis` unless motion is unwanted. It throws once the job has been stopped. */
export type Breathe = (millis?: number) => Promise<void>;

export interface Work {
  busy: boolean;
  /** Stops the job before it. */
  start(job: (breathe: Breathe) => Promise<void>): void;
  stop(): void;
}

export function wantsStillness(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/** A message, since browsers hold a timer back by 4 ms. */
export function nextTurn(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

export function useWork(): Work {
  const [busy, setBusy] = useState(false);
  const running = useRef<AbortController>(null);
  useLayoutEffect(() => () => running.current?.abort(), []);
  const stop = (): void => {
    running.current?.abort();
    setBusy(false);
  };
  const start: Work["start"] = async (job) => {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    setBusy(true);
    try {
      await job(async (millis) => {
        await (millis && !wantsStillness() ? new Promise((wake) => setTimeout(wake, millis)) : nextTurn());
        signal.throwIfAborted();
      });
    } catch (error) {
      // A lesson's stores may close a moment before its pictures go.
      if (!signal.aborted && !(error instanceof BrinkError && error.code === "CLOSED")) throw error;
    } finally {
      if (!signal.aborted) setBusy(false);
    }
  };
  return { busy, start, stop };
}

/** `${prefix}${from}` and so on, up to but not including `to`. */
export function numbered(prefix: string, from: number, to: number): string[] {
  return Array.from({ length: to - from }, (_, at) => `${prefix}${from + at}`);
}

const SLICE = 2000;

/** Hands the names of `numbered` to `add`, a few milliseconds' worth in each turn. */
export async function inSlices(
  breathe: Breathe,
  [prefix, from, to]: Parameters<typeof numbered>,
  add: (names: string[]) => void,
): Promise<void> {
  for (let at = from; at < to; at += SLICE) {
    add(numbered(prefix, at, Math.min(at + SLICE, to)));
    await breathe();
  }
}
