// Races that last milliseconds, on the real engine and a time of their own, so that a slow device shows the same.
import type { Db, OpenOptions } from "brinkdb";
import { useLayoutEffect, useState } from "preact/hooks";
import type { PictureProps } from "../kit/index.ts";
import { nextTurn } from "./work.ts";

export class Simulation {
  /** Milliseconds since the start. */
  now = 0;
  readonly #open: PictureProps["open"];
  readonly #epoch = Date.now();
  readonly #stores: Db[] = [];
  readonly #sleepers = new Map<number, (() => void)[]>();
  #seed = 7;
  #isOver = false;

  constructor(open: PictureProps["open"]) {
    this.#open = open;
  }

  /** A store whose keys expire by this time. It is closed at the end. */
  open(options?: OpenOptions): Db {
    const store = this.#open({ ...options, clock: () => this.#epoch + this.now });
    this.#stores.push(store);
    return store;
  }

  /** From 0 to 1, the same in each run. */
  random(): number {
    this.#seed = (this.#seed * 48_271 + 11) % 2_147_483_647;
    return this.#seed / 2_147_483_647;
  }

  sleep(millis: number): Promise<void> {
    const at = this.now + Math.round(millis);
    return new Promise((wake) => this.#sleepers.set(at, [...(this.#sleepers.get(at) ?? []), wake]));
  }

  /** Moves time from sleeper to sleeper until `scenario` has ended. Gives nothing if it was stopped. */
  async run<Result>(scenario: (simulation: Simulation) => Promise<Result>): Promise<Result | undefined> {
    let result: Result | undefined;
    let failure: unknown;
    scenario(this)
      .then(
        (value) => (result = value),
        (error) => (failure = error),
      )
      .then(() => this.stop());
    // A turn lets the page draw, and every promise settle that can.
    for (await nextTurn(); !this.#isOver; await nextTurn()) {
      if (this.#sleepers.size === 0) continue;
      this.now = Math.min(...this.#sleepers.keys());
      for (const wake of this.#sleepers.get(this.now) ?? []) wake();
      this.#sleepers.delete(this.now);
    }
    if (failure) throw failure;
    return result;
  }

  stop(): void {
    this.#isOver = true;
    for (const store of this.#stores.splice(0)) store.close();
  }
}

/** Runs `scenario` again whenever `inputs` change. The last result stays until the next is there. */
export function useSimulation<Result>(
  open: PictureProps["open"],
  inputs: readonly (string | number)[],
  scenario: (simulation: Simulation) => Promise<Result>,
): [result: Result | undefined, busy: boolean] {
  const key = inputs.join();
  const [last, setLast] = useState<{ key: string; result: Result }>();
  useLayoutEffect(() => {
    const simulation = new Simulation(open);
    let isCurrent = true;
    simulation.run(scenario).then(
      (result) => isCurrent && setLast({ key, result: result as Result }),
      // A lesson's stores may close a moment before its pictures go.
      (error) => isCurrent && error.code !== "CLOSED" && reportError(error),
    );
    return () => {
      isCurrent = false;
      simulation.stop();
    };
  }, [key]);
  return [last?.result, last?.key !== key];
}
