// A subscription, on a client of its own.
import { BrinkError, invalid } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import { Listener } from "../runtime/listener.ts";
import { callback, known } from "../runtime/options.ts";
import type { Reader } from "../runtime/reader.ts";

/** Ends a subscription. */
export type Unsubscribe = (() => void) & Disposable;

export interface Subscribe {
  (
    topics: string | readonly string[],
    listener: (message: string, channel: string) => void,
    options?: { bytes?: false },
  ): Unsubscribe;
  (
    topics: string | readonly string[],
    listener: (message: Uint8Array, channel: string) => void,
    options: { bytes: true },
  ): Unsubscribe;
}

type Handler = (message: unknown, channel: string) => void;

export type SubscribeArguments = [topics: unknown, handler: Handler, options?: { bytes?: boolean }];

class Subscriber extends Listener {
  readonly #handler: Handler;
  readonly #binary: boolean;
  #stopped = false;

  constructor(instance: Instance, handler: Handler, binary: boolean) {
    super(instance, (core) => core.connectListener(0));
    this.#handler = handler;
    this.#binary = binary;
  }

  start(command: number, topics: unknown): void {
    const writer = this.instance.begin().command(command);
    writer.argument(topics);
    this.instance.execute(this.client, 0, writer.end());
    this.instance.reader.check();
  }

  hear(reader: Reader, end: number, closes: boolean): void {
    while (reader.at < end) {
      // The kind of message comes first, then the pattern if there is one.
      for (let skip = reader.array() - 2; skip > 0; skip--) reader.value();
      const [channel, message] = [reader.text(), reader.value(this.#binary)];
      // Each in a task of its own, so that one that throws costs no other its message.
      queueMicrotask(() => this.#stopped || this.#handler.call(undefined, message, channel));
    }
    if (!closes) return;
    this.disconnect();
    queueMicrotask(() => {
      throw new BrinkError("CLOSED", "a subscription was closed: it was killed, or its messages did not fit");
    });
  }

  fail(): void {
    this.#stopped = true;
    this.disconnect();
  }
}

export function subscribe(
  instance: Instance,
  command: number,
  topics: unknown,
  handler: Handler,
  options: { bytes?: boolean } = {},
): Unsubscribe {
  const { bytes = false } = known("subscribe", options, ["bytes"]);
  if (typeof bytes !== "boolean") throw invalid("bytes must be true or false");
  const subscriber = new Subscriber(instance, callback("listener", handler), bytes);
  const stop = (): void => subscriber.fail();
  try {
    subscriber.start(command, topics);
  } catch (error) {
    stop();
    throw error;
  }
  return Object.assign(stop, { [Symbol.dispose]: stop });
}
