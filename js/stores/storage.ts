// What a durable store needs of the place that keeps its bytes. docs/format.md describes the bytes.

/** Bytes in order, cut anywhere. */
export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/**
 * Holds at most one published snapshot, and the commits that follow it. Commits are numbered from 1, and a
 * snapshot has the number of the last commit in it. No call overlaps another, except that a draft is written
 * while commits are appended.
 */
export interface Storage {
  /** The published snapshot, or nothing. It may be asked for again after any call has failed. */
  readSnapshot(): Chunks;
  /** The commits since. Older ones are skipped. */
  readLog(): Chunks;
  /** Done when the commit would survive a crash. */
  append(position: number, commit: Uint8Array): void | Promise<void>;
  /** Cuts a torn commit off the end of the log. Storage whose appends are atomic has none, and leaves this out. */
  dropTail?(bytes: number): void | Promise<void>;
  /** Comes after every append up to `position`, and before any later one. */
  startSnapshot(position: number): Draft | Promise<Draft>;
  /** Waits for more writes to share the next commit. The default is to wait for this turn's. */
  gather?(): Promise<void>;
  close?(): void | Promise<void>;
}

/** A snapshot that is being written. A crash before `publish` must leave the storage as it was. */
export interface Draft {
  write(chunk: Uint8Array): void | Promise<void>;
  /** Atomically makes this the snapshot, then drops the one before and the commits up to its position. */
  publish(): void | Promise<void>;
  /** Not called once `publish` has been. */
  discard(): void | Promise<void>;
}
