// One RESP client of a store, over any byte stream. The engine parses and encodes; this paces the two ends.
import { channelOf, type Store } from "../client/store.ts";
import { invalid } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import { Listener } from "../runtime/listener.ts";
import type { Reader } from "../runtime/reader.ts";
import { nextTurn } from "../runtime/timers.ts";
import { utf8 } from "../runtime/writer.ts";

/** `Flow` in src/engine/remote.rs. */
const BUSY = 1;
const BLOCKED = 2;
const CLOSE = 3;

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
}

export interface Peer {
  address?: string;
  localAddress?: string;
  password?: string | undefined;
}

export function engineOf(owner: string, store: Store): Instance {
  const { instance } = channelOf(owner, store);
  if (!instance) throw invalid(`${owner} needs a store whose engine runs in this process`);
  return instance;
}

export class RespConnection extends Listener {
  readonly #transport: Transport;
  #flow = 0;
  #scheduled = false;
  #reading = true;
  #ended = false;

  constructor(store: Store, transport: Transport, peer: Peer = {}) {
    const { address = "", localAddress = "", password = "" } = peer;
    const addresses = utf8(`${address} ${localAddress}`);
    super(engineOf("a RESP connection", store), (core) => core.connectRemote(addresses, utf8(password)));
    this.#transport = transport;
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
      this.#flow = this.instance.feed(this.client, bytes, this.#transport);
      if (this.#flow === BLOCKED && !this.awaitTimeout()) this.#flow = BUSY;
      this.#pace();
    } catch {
      // The store is gone or out of memory, and a closed socket is the only way left to say so.
      this.#close(false);
    }
  }

  #pace(): void {
    if (!this.connected) return;
    const flow = this.#flow;
    if (flow === CLOSE || (this.#ended && flow !== BUSY)) {
      this.#close(true);
      return;
    }
    const congested = this.#transport.backlog() > PAUSE_AT;
    if (flow === BUSY && !congested) this.#schedule();
    // A blocked client is still read, since that is how its going is noticed.
    const reading = flow === BLOCKED || (flow !== BUSY && !congested);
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
