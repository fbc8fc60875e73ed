import { Signal } from "./signal.ts";

export interface ClockState {
  /** Ahead of real time by this much while it runs. */
  offset: number;
  pausedAt: number | undefined;
}

/** The time that a lesson's stores see. It signals a pause, a resumption and a jump. */
export class Clock extends Signal {
  #offset: number;
  #pausedAt: number | undefined;

  constructor({ offset, pausedAt }: ClockState = { offset: 0, pausedAt: undefined }) {
    super();
    this.#offset = offset;
    this.#pausedAt = pausedAt;
  }

  /** Milliseconds since the epoch. */
  readonly now = (): number => this.#pausedAt ?? Date.now() + this.#offset;

  get paused(): boolean {
    return this.#pausedAt !== undefined;
  }

  get state(): ClockState {
    return { offset: this.#offset, pausedAt: this.#pausedAt };
  }

  pause(): void {
    this.#pausedAt = this.now();
    this.emit();
  }

  resume(): void {
    this.#offset = this.now() - Date.now();
    this.#pausedAt = undefined;
    this.emit();
  }

  advance(millis: number): void {
    if (this.#pausedAt === undefined) this.#offset += millis;
    else this.#pausedAt += millis;
    this.emit();
  }
}
