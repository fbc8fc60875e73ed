// One open store in a page or a worker, as a backend. It works the same whether or not it is the writer.
import { BrinkError, invalid, kindOf, storeClosed } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import type { Stats } from "../../runtime/stats.ts";
import { chunksOf } from "../../runtime/transfer.ts";
import type { Backend, Hearing } from "../backend.ts";
import { Calls } from "./calls.ts";
import { type Member, Presence } from "./presence.ts";
import { CANCELLED } from "./protocol.ts";

/** A snapshot to restore is gathered before it is sent, up to this many times the largest request. */
const RESTORE_FACTOR = 4;

export class Tab implements Backend {
  readonly maxRequest: number;
  /** It holds no data. It checks the options, and knows the clock and the digest. */
  readonly #engine: Instance;
  readonly #calls: Calls;
  readonly #member: Member;
  /** Unset while the page is frozen or in the back-forward cache, where it could answer nobody. */
  #presence: Presence | undefined;
  readonly #closing = new AbortController();
  readonly #ended = new AbortController();
  #closed: Promise<void> | undefined;
  #drained: (() => void) | undefined;
  /** How to cancel each wait that is under way, by its slot. */
  readonly #waits = new Map<number, () => void>();
  readonly #freeSlots: number[] = [];

  constructor(home: string, startEngine: () => Instance) {
    this.#engine = startEngine();
    this.maxRequest = this.#engine.maxRequest;
    this.#calls = new Calls(
      () => this.now(),
      () => this.#follow(),
    );
    this.#member = { home, calls: this.#calls, startEngine, fail: (error) => this.#end(error) };
    this.#presence = new Presence(this.#member, true);
    const options = { signal: this.#ended.signal, capture: true };
    for (const type of ["pagehide", "freeze"]) addEventListener(type, () => this.#leave(), options);
    for (const type of ["pageshow", "resume"]) addEventListener(type, () => this.#return(), options);
  }

  /** Waits until a writer has loaded the data, and closes the store if that fails. */
  async open(): Promise<this> {
    try {
      await this.#calls.ask({ kind: "stats" });
      return this;
    } catch (error) {
      this.#end(error);
      throw error;
    }
  }

  now(): number {
    return this.#engine.now();
  }

  digest(secret: Uint8Array): Uint8Array {
    return this.#engine.call((core) => core.handleOf(secret));
  }

  async send(request: Uint8Array): Promise<Uint8Array> {
    return this.#open().send(request);
  }

  async wait(request: Uint8Array, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const calls = this.#open();
    const slot = this.#freeSlots.pop() ?? this.#waits.size;
    try {
      return await new Promise((resolve, reject) => {
        const id = calls.add({ kind: "wait", request, slot }, { resolve, reject });
        const cancel = (): void => calls.cancel(id);
        this.#waits.set(slot, cancel);
        signal?.addEventListener("abort", cancel);
      });
    } catch (error) {
      if ((error as BrinkError).code !== CANCELLED) throw error;
      throw (signal?.aborted ? signal : this.#closing.signal).reason;
    } finally {
      signal?.removeEventListener("abort", this.#waits.get(slot) as () => void);
      this.#waits.delete(slot);
      this.#freeSlots.push(slot);
    }
  }

  subscribe(request: Uint8Array, hearing: Hearing): Promise<() => void> {
    return new Promise((resolve, reject) => {
      let fail = reject;
      const id = this.#open().add(
        { kind: "subscribe", request },
        {
          resolve: () => {
            fail = (error) => hearing.fail(error);
            resolve(() => this.#calls.cancel(id));
          },
          reject: (error) => fail(error),
          part: (replies) => hearing.hear(replies),
        },
      );
    });
  }

  async stats(): Promise<Stats> {
    return this.#open().ask({ kind: "stats" });
  }

  /** The chunks are passed on only when all have come, so that a new writer can start again. */
  snapshot(): ReadableStream<Uint8Array> {
    let id = 0;
    const chunks: Uint8Array[] = [];
    return new ReadableStream({
      start: async (controller) => {
        await new Promise((resolve, reject) => {
          const part = (chunk: Uint8Array): void => void chunks.push(chunk);
          id = this.#open().add(
            { kind: "snapshot" },
            { resolve, reject, part, restart: () => chunks.splice(0) },
          );
        });
        for (const chunk of chunks.splice(0)) controller.enqueue(chunk);
        controller.close();
      },
      cancel: () => this.#calls.cancel(id),
    });
  }

  async restore(source: ReadableStream<Uint8Array>): Promise<void> {
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of chunksOf(source)) {
      this.#open();
      if (!(chunk instanceof Uint8Array)) throw invalid(`a snapshot is bytes, not ${kindOf(chunk)}`);
      bytes += chunk.length;
      if (bytes > RESTORE_FACTOR * this.maxRequest)
        throw new BrinkError("TOOLARGE", "TOOLARGE the snapshot is too large for this store");
      // A copy, since a view would take its whole buffer along.
      chunks.push(chunk.slice());
    }
    await this.#open().ask({ kind: "restore", chunks });
  }

  close(): Promise<void> {
    this.#closed ??= (async () => {
      const closed = storeClosed();
      this.#closing.abort(closed);
      for (const cancel of this.#waits.values()) cancel();
      await new Promise<void>((resolve) => {
        this.#drained = resolve;
        this.#follow();
      });
      try {
        await this.#presence?.finish();
      } finally {
        this.#end(closed);
      }
    })();
    return this.#closed;
  }

  #open(): Calls {
    this.#closing.signal.throwIfAborted();
    return this.#calls;
  }

  #follow(): void {
    const { isWaiting } = this.#calls;
    this.#presence?.watch(isWaiting);
    if (!isWaiting) this.#drained?.();
  }

  #leave(): void {
    const presence = this.#presence;
    this.#presence = undefined;
    presence?.leave();
  }

  #return(): void {
    this.#presence ??= new Presence(this.#member, false);
    this.#follow();
  }

  #end(error: unknown): void {
    this.#closing.abort(error);
    this.#ended.abort();
    this.#leave();
    this.#calls.failAll(error);
    this.#engine.close();
  }
}
