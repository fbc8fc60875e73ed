// A subscription, on a client of its own.
import { type BrinkError, invalid } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import { dropped, Listener } from "../runtime/listener.ts";
import { callback, known } from "../runtime/options.ts";
import type { Reader } from "../runtime/reader.ts";

/** Ends a subscription. */
export type Unsubscribe = (() => void) & Disposable;

export interface Subscribe<Stop = Unsubscribe> {
  (
    topics: string | readonly string[],
    listener: (message: string, channel: string) => void,
    options?: { bytes?: false },
  ): Stop;
  (
    topics: string | readonly string[],
    listener: (message: Uint8Array, channel: string) => void,
    options: { bytes: true },
  ): Stop;
}

type Handler = (message: unknown, channel: string) => void;

export type SubscribeArguments = [topics: unknown, handler: Handler, options?: { bytes?: boolean }];

/** @internal Where a subscription's messages go. */
export interface Sink {
  /** Takes the messages up to `end`. It runs no user code. */
  read(reader: Reader, end: number): void;
  lose(error: unknown): void;
}

/** @internal Passes messages from the engine to a user's listener. */
export class Messages implements Sink {
  readonly #handler: Handler;
  readonly #binary: boolean;
  #stopped = false;

  constructor(handler: Handler, options: { bytes?: boolean } = {}) {
    const { bytes = false } = known("subscribe", options, ["bytes"]);
    if (typeof bytes !== "boolean") throw invalid("bytes must be true or false");
    this.#handler = callback("listener", handler);
    this.#binary = bytes;
  }

  read(reader: Reader, end: number): void {
    while (reader.at < end) {
      // The kind of message comes first, then the pattern if there is one.
      for (let skip = reader.array() - 2; skip > 0; skip--) reader.value();
      const [channel, message] = [reader.text(), reader.value(this.#binary)];
      // Each in a task of its own, so that one that throws costs no other its message.
      queueMicrotask(() => this.#stopped || this.#handler.call(undefined, message, channel));
    }
  }

  /** The subscription has ended. Unless that is because the store was closed, it must not go unnoticed. */
  lose(error: unknown): void {
    if (this.#stopped || (error as BrinkError).code === "CLOSED") this.#stopped = true;
    else
      queueMicrotask(() => {
        throw error;
      });
  }

  stopper(disconnect: () => void): Unsubscribe {
    const stop = (): void => {
      this.#stopped = true;
      disconnect();
    };
    return Object.assign(stop, { [Symbol.dispose]: stop });
  }
}

/** @internal */
export class Subscriber extends Listener {
  readonly #messages: Sink;

  constructor(instance: Instance, messages: Sink) {
    super(instance, (core) => core.connectListener(0));
    this.#messages = messages;
  }

  /** Returns a function that stops it. */
  start(command: number, topics: unknown): () => void {
    try {
      const writer = this.instance.begin().command(command);
      writer.argument(topics);
      this.instance.execute(this.client, 0, writer.end());
      this.instance.reader.check();
    } catch (error) {
      this.disconnect();
      throw error;
    }
    return () => this.disconnect();
  }

  hear(reader: Reader, end: number, closes: boolean): void {
    this.#messages.read(reader, end);
    if (closes) this.fail(dropped());
  }

  fail(error: BrinkError): void {
    this.disconnect();
    this.#messages.lose(error);
  }
}

/** @internal */
export function subscribe(
  instance: Instance,
  command: number,
  ...[topics, handler, options]: SubscribeArguments
): Unsubscribe {
  const messages = new Messages(handler, options);
  return messages.stopper(new Subscriber(instance, messages).start(command, topics));
}
