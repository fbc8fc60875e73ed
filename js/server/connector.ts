// ioredis's connection to a store in this process: a stream in the place of its socket.
import { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import { setImmediate } from "node:timers";
import type { Store } from "../client/store.ts";
import { engineOf } from "../stores/local.ts";
import { RespConnection } from "./connection.ts";

/** For ioredis's option of this name. ioredis types it as a class with private members, which only `never` fits. */
export type Connector = new (options: unknown) => never;

class StoreStream extends Duplex {
  readonly #connection: RespConnection;
  #replies: Buffer[] = [];
  #replyBytes = 0;
  #isReading = true;
  #isScheduled = false;
  #isClosing = false;
  /** Lets the next write in. It is held while the connection wants none. */
  #admit: (() => void) | undefined;

  constructor(store: Store) {
    super({ allowHalfOpen: false });
    this.#connection = new RespConnection(store, {
      write: (bytes) => {
        this.#replies.push(Buffer.from(bytes));
        this.#replyBytes += bytes.length;
        this.#schedule();
      },
      backlog: () => this.#replyBytes + this.readableLength,
      setReading: (reading) => {
        this.#isReading = reading;
        this.#schedule();
      },
      close: () => {
        this.#isClosing = this.#isReading = true;
        this.#schedule();
      },
    });
  }

  // What ioredis and its users call on a socket.
  setNoDelay(): this {
    return this;
  }

  setKeepAlive(): this {
    return this;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.#connection.receive(bytes);
    if (this.#isReading) done();
    else this.#admit = done;
  }

  override _read(): void {
    if (!this.#isReading) this.#schedule();
  }

  override _final(done: () => void): void {
    this.#connection.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#connection.disconnect();
    done(error);
  }

  /** A later turn, as from a socket. In a microtask, a client that is always busy would starve every timer. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => this.#deliver());
  }

  #deliver(): void {
    const [replies, isLast] = [this.#replies, this.#isClosing];
    this.#replies = [];
    this.#replyBytes = 0;
    this.#isScheduled = false;
    if (this.destroyed) return;
    if (replies.length > 0) this.push(replies.length === 1 ? replies[0] : Buffer.concat(replies));
    if (isLast) this.resume().push(null);
    else if (!this.#isReading && this.readableLength === 0) this.#connection.drained();
    const admit = this.#admit;
    if (admit === undefined || !this.#isReading) return;
    this.#admit = undefined;
    admit();
  }
}

/** Connects ioredis to `store` with no socket: `new Redis({ Connector: connector(db) })`. */
export function connector(store: Store): Connector {
  engineOf("connector", store);
  return class {
    #stream: StoreStream | undefined;

    check(): boolean {
      return true;
    }

    async connect(): Promise<StoreStream> {
      this.#stream = new StoreStream(store);
      return this.#stream;
    }

    disconnect(): void {
      this.#stream?.end();
    }
  } as unknown as Connector;
}
