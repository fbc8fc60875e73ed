// Moving an engine's whole data out and in, a slice in each turn of the event loop. See src/persist/.
import type { Core } from "../generated/glue.js";
import { BrinkError, commandError, invalid, kindOf } from "./error.ts";
import type { Instance } from "./instance.ts";
import { nextTurn, sleep } from "./timers.ts";

/** Bytes that are loaded in one turn: about a millisecond's worth. */
const SLICE = 128 * 1024;
/** A snapshot that nobody has read for this long gives way to one that is waiting. */
const ABANDONED_MS = 60_000;

/** The data as it was when `start` was called, whatever is written while it is read. */
export interface Snapshot {
  start(): void;
  /** The next chunk, or nothing at the end. */
  next(): Promise<Uint8Array | undefined>;
  /** Must be called, to let the next snapshot begin. */
  release(): Promise<void>;
}

export class Transfer {
  readonly #instance: Instance;
  #held: { readAt: number; released: Promise<void>; release(): Promise<void> } | undefined;
  #loads = 0;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** The engine writes one snapshot at a time. Nothing, if another is under way. */
  trySnapshot(): Snapshot | undefined {
    if (this.#held !== undefined) {
      if (Date.now() - this.#held.readAt > ABANDONED_MS) void this.#held.release();
      return undefined;
    }
    const instance = this.#instance;
    const step = (): Uint8Array | undefined => instance.call((core) => core.continueSnapshot());
    let [releasing, done] = [false, (): void => {}];
    const released = new Promise<void>((resolve) => {
      done = resolve;
    });
    const release = async (): Promise<void> => {
      if (releasing) return released;
      releasing = true;
      try {
        // Each key carries a mark that only the walk to the end clears.
        while (step() !== undefined) await nextTurn();
      } catch {
        // The store is closed.
      }
      this.#held = undefined;
      done();
    };
    const held = { readAt: Date.now(), released, release };
    this.#held = held;
    const next = async (): Promise<Uint8Array | undefined> => {
      for (;;) {
        await nextTurn();
        if (releasing)
          throw new BrinkError("CLOSED", "the snapshot was dropped, having gone unread for a minute");
        held.readAt = Date.now();
        const chunk = step();
        if (chunk?.length !== 0) return chunk;
      }
    };
    return { start: () => instance.ready().call((core) => core.startSnapshot()), next, release };
  }

  async snapshot(): Promise<Snapshot> {
    for (;;) {
      const snapshot = this.trySnapshot();
      if (snapshot) return snapshot;
      await sleep(1000, undefined, this.#held?.released);
    }
  }

  /**
   * The data as it is now, or if another snapshot is being read, as it is after that. `before` and `after` let
   * a durable store wait, so that the stream shows nothing that could still be lost.
   */
  stream(
    before?: () => Promise<void> | undefined,
    after?: () => Promise<void> | undefined,
  ): ReadableStream<Uint8Array> {
    let snapshot: Snapshot | undefined;
    const guarded = async (action: () => Promise<void>): Promise<void> => {
      try {
        await action();
      } catch (error) {
        void snapshot?.release();
        throw error;
      }
    };
    const started = guarded(async () => {
      snapshot = this.trySnapshot() ?? (await this.snapshot());
      for (let waiting = before?.(); waiting; waiting = before?.()) await waiting;
      snapshot.start();
      await after?.();
    });
    return new ReadableStream({
      start: () => started,
      pull: (controller) =>
        guarded(async () => {
          const chunk = await snapshot?.next();
          if (chunk) return controller.enqueue(chunk);
          await snapshot?.release();
          controller.close();
        }),
      cancel: () => started.then(() => snapshot?.release()),
    });
  }

  /**
   * Builds new data beside the old, which stays in use until the result's `finish`. A user's snapshot must fit
   * `maxMemory`; a store's own data always opens.
   */
  load(own: boolean): Load {
    const instance = this.#instance;
    const mine = ++this.#loads;
    instance.ready().call((core) => core.startLoad(own));
    const call = (action: (core: Core) => string | undefined): void => {
      if (mine !== this.#loads) throw new BrinkError("ERR", "ERR the restore gave way to another");
      const failure = instance.call(action);
      if (failure !== undefined) throw commandError(failure);
    };
    return {
      async feed(chunks) {
        let total = 0;
        for await (const chunk of chunks) {
          if (!(chunk instanceof Uint8Array)) throw invalid(`a snapshot is bytes, not ${kindOf(chunk)}`);
          for (let at = 0; at < chunk.length; at += SLICE) {
            const piece = chunk.subarray(at, at + SLICE);
            call((core) => core.load(piece));
            total += piece.length;
            if (total % SLICE < piece.length) await nextTurn();
          }
        }
        return total;
      },
      endSnapshot: () => call((core) => core.endSnapshot()),
      tornBytes: () => instance.call((core) => core.tornBytes()),
      finish: () => call((core) => void core.finishLoad()),
      [Symbol.dispose]: () => {
        if (mine !== this.#loads || !instance.isOpen) return;
        instance.call((core) => core.abandonLoad());
        // Whichever data is no longer needed is freed by upkeep.
        instance.tick();
      },
    };
  }
}

export interface Load extends Disposable {
  /** Returns how many bytes there were. */
  feed(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<number>;
  /** What is fed from here on is the log. */
  endSnapshot(): void;
  /** The bytes at the end of the log that are no whole commit. */
  tornBytes(): number;
  /** Replaces the old data by the new, at once. */
  finish(): void;
}

export type SnapshotSource = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Uint8Array;

/** Not every browser's streams can be iterated. */
export async function* chunksOf(source: SnapshotSource): AsyncGenerator<Uint8Array, void> {
  if (source instanceof Uint8Array) return yield source;
  if (
    typeof source !== "object" ||
    source === null ||
    !("getReader" in source || Symbol.asyncIterator in source)
  ) {
    throw invalid(`restore takes a stream of bytes, not ${kindOf(source)}`);
  }
  if (!("getReader" in source)) return yield* source;
  const reader = source.getReader();
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}
