// Moving an engine's whole data out and in, a slice in each turn of the event loop. See src/persist/.
import type { Core } from "../generated/glue.js";
import { BrinkError, commandError, invalid, kindOf } from "./error.ts";
import type { Instance } from "./instance.ts";
import { nextTurn } from "./timers.ts";

/** Bytes that are loaded in one turn: about a millisecond's worth. */
const SLICE = 128 * 1024;
/** A snapshot that nobody has read for this long gives way to a compaction. */
const ABANDONED_MS = 60_000;
/** A stream is filled this far ahead of its reader, so a small snapshot is soon out of the next one's way. */
const READ_AHEAD = 1024 * 1024;

/** @internal The data as it was when this was made, whatever is written while it is read. */
export class Snapshot {
  readAt: number = Date.now();
  /** Whether the engine is still writing it. */
  isWalking = true;
  readonly #instance: Instance;
  /** Chunks that were taken ahead of the reader. Unset once it is released. */
  #ahead: Uint8Array[] | undefined = [];

  constructor(instance: Instance) {
    this.#instance = instance;
    instance.ready().call((core) => core.startSnapshot());
  }

  /** The next chunk, or nothing at the end. */
  async next(): Promise<Uint8Array | undefined> {
    for (;;) {
      await nextTurn();
      if (this.#ahead === undefined)
        throw new BrinkError("CLOSED", "the snapshot was dropped, having gone unread for a minute");
      this.readAt = Date.now();
      if (this.isWalking) this.#step();
      if (this.#ahead.length > 0 || !this.isWalking) return this.#ahead.shift();
    }
  }

  /** Takes the rest out of the engine at once. */
  finish(): void {
    while (this.isWalking) this.#step();
  }

  async release(): Promise<void> {
    if (this.#ahead === undefined) return;
    this.#ahead = undefined;
    // Each key carries a mark that only the walk to the end clears.
    while (this.isWalking && this.#instance.isOpen) {
      this.#step();
      await nextTurn();
    }
  }

  #step(): void {
    const chunk = this.#instance.call((core) => core.continueSnapshot());
    if (chunk === undefined) this.isWalking = false;
    else if (chunk.length > 0) this.#ahead?.push(chunk);
  }
}

/** @internal */
export class Transfer {
  /** How many times all data has been replaced. */
  generation = 0;
  readonly #instance: Instance;
  #last: Snapshot | undefined;
  #loads = 0;

  constructor(instance: Instance) {
    this.#instance = instance;
  }

  /** The engine writes one snapshot at a time, and this one must be of now: so one that is under way is finished. */
  snapshot(): Snapshot {
    this.#last?.finish();
    this.#last = new Snapshot(this.#instance);
    return this.#last;
  }

  /** For a snapshot that can wait. Nothing, if another is under way. */
  trySnapshot(): Snapshot | undefined {
    if (!this.#last?.isWalking) return this.snapshot();
    if (Date.now() - this.#last.readAt > ABANDONED_MS) void this.#last.release();
    return undefined;
  }

  /** `inTurn` lets a durable store start it in order, and hold it back until nothing in it could still be lost. */
  stream(inTurn = async (start: () => void): Promise<void> => start()): ReadableStream<Uint8Array> {
    let snapshot: Snapshot | undefined;
    const started = inTurn(() => {
      snapshot = this.snapshot();
    }).catch((error) => {
      void snapshot?.release();
      throw error;
    });
    return new ReadableStream<Uint8Array>(
      {
        start: () => started,
        async pull(controller) {
          const chunk = await snapshot?.next();
          if (chunk) controller.enqueue(chunk);
          else controller.close();
        },
        cancel: () => started.then(() => snapshot?.release()),
      },
      { highWaterMark: READ_AHEAD, size: (chunk) => chunk.length },
    );
  }

  /** Replaces the data of a store that has no storage. */
  async restore(source: SnapshotSource, fromPrimary = false): Promise<void> {
    const load = this.load(false, fromPrimary);
    try {
      await load.feed(chunksOf(source));
      load.endSnapshot();
      load.finish();
    } finally {
      load[Symbol.dispose]();
    }
  }

  /**
   * Builds new data beside the old, which stays in use until the result's `finish`. A user's snapshot must fit
   * `maxMemory`; a store's own data always opens. A replica takes only what is `fromPrimary`.
   */
  load(own: boolean, fromPrimary = false): Load {
    const instance = this.#instance;
    const checkRole = (): void => {
      if (!own && fromPrimary !== instance.call((core) => core.isFollowing()))
        throw commandError("READONLY You can't write against a read only replica.");
    };
    checkRole();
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
      finish: () => {
        checkRole();
        call((core) => void core.finishLoad());
        this.generation++;
      },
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
