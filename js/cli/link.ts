// A RESP connection to a store in this process.
import type { Store } from "../client/store.ts";
import { RespConnection } from "../server/connection.ts";

export class Link extends RespConnection {
  readonly #waiter: { wake?: () => void };

  /** `receive` gets whole replies, and must not use the link. */
  constructor(store: Store, receive: (replies: Uint8Array) => void) {
    const waiter: { wake?: () => void } = {};
    super(store, {
      write(bytes) {
        receive(bytes.slice());
        waiter.wake?.();
      },
      backlog: () => 0,
      setReading: () => {},
      close: () => waiter.wake?.(),
    });
    this.#waiter = waiter;
  }

  get isBlocked(): boolean {
    return this.awaitTimeout();
  }

  /** Runs a command. Resolves when it has been answered, or the link is closed. */
  async send(request: Uint8Array): Promise<void> {
    this.receive(request);
    while (this.storing || this.isBlocked) {
      await (this.storing ??
        new Promise<void>((resolve) => {
          this.#waiter.wake = resolve;
        }));
    }
  }

  close(): void {
    this.fail();
  }
}
