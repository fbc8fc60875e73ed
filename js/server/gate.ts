// Between a durable store and one client: nothing goes out until all that it could show is stored.
import type { BrinkError } from "../runtime/error.ts";
import { utf8 } from "../runtime/writer.ts";
import type { Keeper } from "../stores/keeper.ts";
import type { Transport } from "./connection.ts";

/** What waits for one commit. */
interface Held {
  stored: Promise<void>;
  chunks: Uint8Array[];
}

export interface GateOwner {
  /** The backlog may have shrunk. */
  released(): void;
  /** Storage has failed, and the gate has closed the transport. */
  lost(): void;
  /** Whether the client may be told why. */
  isTrusted(): boolean;
}

export class Gate implements Transport {
  readonly #keeper: Keeper;
  readonly #inner: Transport;
  readonly #owner: GateOwner;
  readonly #queue: Held[] = [];
  #bytes = 0;
  #closing = false;
  #closed = false;
  /** Resolves when nothing is held. */
  emptied: Promise<void> | undefined;

  constructor(keeper: Keeper, inner: Transport, owner: GateOwner) {
    this.#keeper = keeper;
    this.#inner = inner;
    this.#owner = owner;
  }

  /** Nothing if commands may run. Otherwise wait for the result, and ask again. */
  obstacle(): Promise<void> | undefined {
    return this.#keeper.ready();
  }

  /** Starts the commit of what has just run, which may have had no reply. Gives its place, if it must wait. */
  hold(): Held | undefined {
    const stored = this.#keeper.settled();
    const last = this.#queue.at(-1);
    if (stored === undefined || stored === last?.stored) return last;
    const held = { stored, chunks: [] };
    this.#queue.push(held);
    this.emptied ??= this.#release();
    return held;
  }

  write(bytes: Uint8Array): void {
    if (this.#closed) return;
    const held = this.hold();
    if (held === undefined) this.#inner.write(bytes);
    else {
      held.chunks.push(bytes.slice());
      this.#bytes += bytes.length;
    }
  }

  backlog(): number {
    return this.#bytes + this.#inner.backlog();
  }

  setReading(reading: boolean): void {
    this.#inner.setReading(reading);
  }

  close(flush: boolean): void {
    this.#closing = true;
    if (this.#closed || (flush && this.#queue.length > 0)) return;
    this.#closed = true;
    this.#inner.close(flush);
  }

  /**
   * The error takes the place of the first reply that is owed. The connection then ends, since commands that
   * followed may have changed its state, and only an end tells the client that they have no reply.
   */
  refuse(error: BrinkError): void {
    this.#queue.length = this.#bytes = 0;
    if (this.#closed) return;
    const reason = this.#owner.isTrusted()
      ? error.message.replace(/[\r\n]+/g, " ")
      : "the store is unavailable";
    this.#inner.write(utf8(`-${reason.startsWith(error.code) ? "" : `${error.code} `}${reason}\r\n`));
    this.close(true);
    this.#owner.lost();
  }

  async #release(): Promise<void> {
    try {
      for (let held = this.#queue[0]; held; held = this.#queue[0]) {
        await held.stored;
        this.#queue.shift();
        if (this.#closed) continue;
        for (const chunk of held.chunks) {
          this.#bytes -= chunk.length;
          this.#inner.write(chunk);
        }
        if (this.#closing) this.close(true);
        else this.#owner.released();
      }
    } catch (error) {
      this.refuse(error as BrinkError);
    }
    this.emptied = undefined;
  }
}
