// A client of the engine that gets replies when no call of its own is waiting: messages, or the end of a wait.
import type { Core } from "../generated/glue.js";
import { BrinkError } from "./error.ts";
import type { Instance } from "./instance.ts";
import type { Reader } from "./reader.ts";
import { MAX_DELAY } from "./timers.ts";

export function dropped(): BrinkError {
  return new BrinkError(
    "TOOLARGE",
    "TOOLARGE a waiting client was dropped, because what was sent to it did not fit",
  );
}

export abstract class Listener {
  protected readonly instance: Instance;
  protected readonly client: number;
  #alarm: ReturnType<typeof setTimeout> | undefined;

  constructor(instance: Instance, connect: (core: Core) => number) {
    this.instance = instance;
    this.client = instance.call(connect);
    instance.listeners.set(this.client, this);
  }

  /**
   * Takes replies, from the reader's position up to `end`. It runs inside another client's call, so it only
   * copies them: it runs no user code and no command.
   */
  abstract hear(reader: Reader, end: number, closes: boolean): void;

  /** The store has closed or crashed. */
  abstract fail(error: BrinkError): void;

  get connected(): boolean {
    return this.instance.listeners.get(this.client) === this;
  }

  disconnect(): void {
    clearTimeout(this.#alarm);
    if (!this.connected) return;
    this.instance.listeners.delete(this.client);
    this.instance.call((core) => core.disconnect(this.client));
  }

  /** If the client is blocked, makes sure that the engine looks at the clock when its time is up. */
  protected awaitTimeout(): boolean {
    clearTimeout(this.#alarm);
    const until = this.connected ? this.instance.call((core) => core.blockedUntil(this.client)) : Number.NaN;
    if (Number.isNaN(until)) return false;
    // Even an endless wait holds a timer, or Workers would cancel a request that only waits on another.
    this.#alarm = setTimeout(
      () => this.#ring(),
      Math.min(Math.max(until - this.instance.now(), 1), MAX_DELAY),
    );
    if (!Number.isFinite(until)) this.#alarm.unref?.();
    return true;
  }

  #ring(): void {
    try {
      this.instance.tick();
      this.awaitTimeout();
    } catch (error) {
      this.fail(error as BrinkError);
    }
  }
}
