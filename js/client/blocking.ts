// A blocking command, on a client of its own so that the store stays usable while it waits.
import { BrinkError } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import { Listener } from "../runtime/listener.ts";
import type { Reader } from "../runtime/reader.ts";
import { type Method, writeCommand } from "./methods.ts";

export interface BlockingCall {
  method: Method;
  args: unknown[];
  binary: boolean;
  signal: AbortSignal | undefined;
}

class Waiter extends Listener {
  readonly #call: BlockingCall;
  readonly #resolve: (reply: unknown) => void;
  readonly #reject: (reason: unknown) => void;
  readonly #abort = (): void => this.fail(this.#call.signal?.reason);

  constructor(
    instance: Instance,
    parent: number,
    call: BlockingCall,
    settle: [(reply: unknown) => void, (reason: unknown) => void],
  ) {
    super(instance, (core) => core.connectListener(parent));
    this.#call = call;
    [this.#resolve, this.#reject] = settle;
  }

  start(): void {
    const { instance } = this;
    const writer = instance.begin();
    writeCommand(writer, this.#call.method, this.#call.args);
    instance.execute(this.client, 0, writer.end());
    if (this.awaitTimeout()) this.#call.signal?.addEventListener("abort", this.#abort);
    else this.hear(instance.reader);
  }

  /** The promise settles in the very call that took the element, so a later abort cannot lose it. */
  hear(reader: Reader, _end?: number, closes = false): void {
    const reply = closes
      ? new BrinkError("CLOSED", "the waiting client was closed")
      : reader.value(this.#call.binary);
    if (!(reply instanceof BrinkError)) this.#resolve(reply);
    // Rejecting does nothing once the promise is resolved.
    this.fail(reply);
  }

  fail(reason: unknown): void {
    this.#reject(reason);
    this.#call.signal?.removeEventListener("abort", this.#abort);
    this.disconnect();
  }
}

/** Runs the command on the database that `parent` has selected. */
export function runBlocking(instance: Instance, parent: number, call: BlockingCall): Promise<unknown> {
  return new Promise((resolve, reject) => {
    call.signal?.throwIfAborted();
    const waiter = new Waiter(instance, parent, call, [resolve, reject]);
    try {
      waiter.start();
    } catch (error) {
      waiter.fail(error);
    }
  });
}
