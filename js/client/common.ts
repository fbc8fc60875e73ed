// What every store has, whether its commands are synchronous or not.
import type { SnapshotSource } from "../runtime/transfer.ts";
import { type BigKey, type BigKeysOptions, bigKeys } from "./big-keys.ts";
import { inPairs, type KeyScanOptions, type ScanOptions, scanArguments, scanItems } from "./scan.ts";
import type { Store } from "./store.ts";
import type { Argument } from "./types.ts";

export interface Common extends Store {
  /** Yields every key that exists from start to end, once, without holding up the event loop. */
  scanIterator(options?: KeyScanOptions): AsyncGenerator<string, void>;
  /** As `scanIterator`, for the fields of a hash. */
  hscanIterator(key: Argument, options?: ScanOptions): AsyncGenerator<[field: string, value: string], void>;
  /** As `scanIterator`, for the members of a set. */
  sscanIterator(key: Argument, options?: ScanOptions): AsyncGenerator<string, void>;
  /** As `scanIterator`, for the members of a sorted set. */
  zscanIterator(key: Argument, options?: ScanOptions): AsyncGenerator<[member: string, score: string], void>;
  /** The keys that take the most memory, largest first, found without holding up the event loop. */
  bigKeys(options?: BigKeysOptions): Promise<BigKey[]>;
  /** All data as it is now, for `restore` on any store. Writes go on while it is read. */
  snapshot(): ReadableStream<Uint8Array>;
}

/** Replaces all data by a snapshot's, at once, when that has been read whole. If it fails, the old data stays. */
export type RestoreSnapshot = (snapshot: SnapshotSource) => Promise<void>;

/** @internal */
export abstract class CommonMethods {
  abstract call(...args: unknown[]): unknown;
  abstract restoreSnapshot(source: SnapshotSource): Promise<void>;

  /** One name for two things: a whole snapshot, or Redis's RESTORE of one key. */
  restore(...args: unknown[]): unknown {
    return args.length > 1 ? this.call("RESTORE", ...args) : this.restoreSnapshot(args[0] as SnapshotSource);
  }

  scanIterator(options: KeyScanOptions = {}): AsyncGenerator<string, void> {
    return this.#scan(["SCAN"], scanArguments("scanIterator", options, true));
  }

  hscanIterator(key: Argument, options: ScanOptions = {}): AsyncGenerator<[string, string], void> {
    return inPairs(this.#scan(["HSCAN", key], scanArguments("hscanIterator", options, false)));
  }

  sscanIterator(key: Argument, options: ScanOptions = {}): AsyncGenerator<string, void> {
    return this.#scan(["SSCAN", key], scanArguments("sscanIterator", options, false));
  }

  zscanIterator(key: Argument, options: ScanOptions = {}): AsyncGenerator<[string, string], void> {
    return inPairs(this.#scan(["ZSCAN", key], scanArguments("zscanIterator", options, false)));
  }

  bigKeys(options: BigKeysOptions = {}): Promise<BigKey[]> {
    return bigKeys((...words) => this.call(...words), options);
  }

  #scan(command: Argument[], options: Argument[]): AsyncGenerator<string, void> {
    return scanItems((cursor) => this.call(command, cursor, options) as [string, string[]]);
  }
}
