// One RESP client of a store, over any byte stream. The engine parses and encodes; this paces the two ends.
import type { Store } from "../client/store.ts";
import type { BrinkError } from "../runtime/error.ts";
import { Listener } from "../runtime/listener.ts";
import type { Reader } from "../runtime/reader.ts";
import { nextTurn } from "../runtime/timers.ts";
import { utf8 } from "../runtime/writer.ts";
import { engineOf } from "../stores/local.ts";
import { Gate } from "./gate.ts";

/** `Flow` in src/engine/remote.rs. */
const BUSY = 1;
const BLOCKED = 2;
const CLOSE = 3;
const REPLICA = 4;

/**
 * A client's commands pause while this much is unsent to it. It is high because many clients write a whole
 * pipeline before they read, and would deadlock on a low one.
 */
const PAUSE_AT = 32 * 1024 * 1024;
/** Messages cannot be paused, so a subscriber that falls this far behind is dropped. */
const DROP_AT = 2 * PAUSE_AT;
/** Fed at a time, so that the input buffer stays small. */
const PIECE = 128 * 1024;
const NOTHING = /* @__PURE__ */ new Uint8Array();

/** The client's side. None of these may call back into the connection before it returns. */
export interface Transport {
  /** `bytes` are only lent. */
  write(bytes: Uint8Array): void;
  /** Bytes that were written but not yet sent. Call `drained` when there are none. */
  backlog(): number;
  /** Whether to go on calling `receive`. */
  setReading(reading: boolean): void;
  /** With `flush`, after what was written has gone out. */
  close(flush: boolean): void;
  /** The client is a replica, and the connection has let go of the stream. */
  handOver?(): void;
}

export interface Peer {
  address?: string;
  localAddress?: string;
  password?: string | undefined;
}

export class RespConnection extends Listener {
  readonly #transport: Transport;
  readonly #gate: Gate | undefined;
  readonly #handOver: Transport["handOver"];
  /** Input that waits for a durable store to be ready, and the end of that wait. */
  #deferred: { pieces: Uint8Array[]; fed: Promise<void> } | undefined;
  #flow = 0;
  #scheduled = false;
  #reading = true;
  #ended = false;

  constructor(store: Store, transport: Transport, peer: Peer = {}) {
    const { address = "", localAddress = "", password = "" } = peer;
    const addresses = utf8(`${address} ${localAddress}`);
    const { instance, keeper } = engineOf("a RESP connection", store);
    super(instance, (core) => core.connectRemote(addresses, utf8(password)));
    this.#gate =
      keeper &&
      new Gate(keeper, transport, {
        released: () => this.#pace(),
        lost: () => this.disconnect(),
        isTrusted: () => password === "" || this.authenticated,
      });
    this.#transport = this.#gate ?? transport;
    this.#handOver = transport.handOver;
  }

  /** Nothing unless input or replies are waiting for storage. Otherwise wait for it, and ask again. */
  protected get storing(): Promise<void> | undefined {
    return this.#deferred?.fed ?? this.#gate?.emptied;
  }

  get authenticated(): boolean {
    return this.connected && this.instance.call((core) => core.isAuthenticated(this.client));
  }

  receive(bytes: Uint8Array): void {
    if (bytes.length <= PIECE) this.#feed(bytes);
    else for (let at = 0; at < bytes.length; at += PIECE) this.#feed(bytes.subarray(at, at + PIECE));
  }

  drained(): void {
    if (this.#flow === BUSY) this.#schedule();
    else this.#pace();
  }

  /** The client will send no more. What it has sent still runs, but it waits for nothing. */
  end(): void {
    this.#ended = true;
    this.#pace();
  }

  hear(reader: Reader, end: number, closes: boolean): void {
    if (this.#transport.backlog() > DROP_AT) {
      this.#close(false);
      return;
    }
    this.#transport.write(reader.lend(end - reader.at));
    if (closes) this.#close(true);
    else if (this.#flow === BLOCKED && !this.awaitTimeout()) {
      this.#flow = BUSY;
      this.#schedule();
    }
  }

  fail(): void {
    this.#close(true);
  }

  #feed(bytes: Uint8Array): void {
    if (!this.connected) return;
    try {
      if (this.#gate !== undefined && this.#defers(this.#gate, bytes)) return;
      this.#flow = this.instance.feed(this.client, bytes, this.#transport);
      this.#gate?.hold();
      if (this.#flow === BLOCKED && !this.awaitTimeout()) this.#flow = BUSY;
      this.#pace();
    } catch {
      // The store is gone or out of memory, and a closed socket is the only way left to say so.
      this.#close(false);
    }
  }

  #defers(gate: Gate, bytes: Uint8Array): boolean {
    if (this.#deferred === undefined) {
      const obstacle = gate.obstacle();
      if (obstacle === undefined) return false;
      const pieces: Uint8Array[] = [];
      const resume = (): void => {
        this.#deferred = undefined;
        for (const piece of pieces) this.#feed(piece);
      };
      const refuse = async (error: BrinkError): Promise<void> => {
        // Replies that were stored in time still come first.
        await gate.emptied;
        this.#deferred = undefined;
        gate.refuse(error);
      };
      this.#deferred = { pieces, fed: obstacle.then(resume, refuse) };
      this.#setReading(false);
    }
    this.#deferred.pieces.push(new Uint8Array(bytes));
    return true;
  }

  #pace(): void {
    if (!this.connected || this.#deferred !== undefined) return;
    const flow = this.#flow;
    if (flow === REPLICA && this.#handOver) {
      this.disconnect();
      this.#setReading(false);
      void Promise.resolve(this.storing).then(this.#handOver);
      return;
    }
    if (flow === CLOSE || flow === REPLICA || (this.#ended && flow !== BUSY)) {
      this.#close(true);
      return;
    }
    const congested = this.#transport.backlog() > PAUSE_AT;
    if (flow === BUSY && !congested) this.#schedule();
    // A blocked client is still read, since that is how its going is noticed.
    this.#setReading(flow === BLOCKED || (flow !== BUSY && !congested));
  }

  #setReading(reading: boolean): void {
    if (reading !== this.#reading) this.#transport.setReading(reading);
    this.#reading = reading;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    nextTurn().then(() => {
      this.#scheduled = false;
      this.#feed(NOTHING);
    });
  }

  #close(flush: boolean): void {
    this.disconnect();
    this.#transport.close(flush);
  }
}
