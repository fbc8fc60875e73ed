// Callers of `wait` on one key stand in line, so that they pass in order and only the first polls the store.
import { sleep } from "../../runtime/timers.ts";

/** How overdue the first may be before the others stop waiting for it. Its request may have been cancelled. */
const PATIENCE_MS = 1000;

export class Line {
  /** Each member's way to be told that it is first, in order of arrival. */
  readonly #members = new Set<() => void>();
  /** When the first member has said that it will act next. */
  #dueAt = 0;

  get isEmpty(): boolean {
    return this.#members.size === 0;
  }

  /** Joins the line. `turn` resolves to false if `millis` pass first; call `leave` either way. */
  join(millis: number, signal: AbortSignal | undefined): { turn: Promise<boolean>; leave: () => void } {
    let member = (): void => {};
    const called = new Promise<void>((resolve) => {
      member = resolve;
    });
    if (this.isEmpty) this.expect(0);
    this.#members.add(member);
    return {
      turn: this.#await(member, called, Date.now() + millis, signal),
      leave: () => this.#remove(member),
    };
  }

  /** Says that the first member will sleep for `millis`. */
  expect(millis: number): void {
    this.#dueAt = Date.now() + millis + PATIENCE_MS;
  }

  get #first(): (() => void) | undefined {
    return this.#members.values().next().value;
  }

  async #await(
    member: () => void,
    called: Promise<void>,
    until: number,
    signal?: AbortSignal,
  ): Promise<boolean> {
    while (this.#first !== member && this.#members.has(member)) {
      const now = Date.now();
      if (now >= until) return false;
      // Each holds a timer of its own, or Workers would cancel a request that only waits on another.
      if (now < this.#dueAt) await sleep(Math.min(until, this.#dueAt) - now, signal, called);
      else this.#remove(this.#first as () => void);
    }
    return true;
  }

  #remove(member: () => void): void {
    const wasFirst = this.#first === member;
    this.#members.delete(member);
    if (!wasFirst) return;
    this.expect(0);
    this.#first?.();
  }
}
