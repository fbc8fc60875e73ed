// The in-memory store.
import { PSUBSCRIBE, SSUBSCRIBE, SUBSCRIBE } from "../generated/commands.ts";
import type { Commands } from "../generated/methods.ts";
import { Instance } from "../runtime/instance.ts";
import { callback, known, type Size, size, text } from "../runtime/options.ts";
import type { Platform } from "../runtime/platform.ts";
import { type BigKey, type BigKeysOptions, bigKeys } from "./big-keys.ts";
import { Connection } from "./connection.ts";
import { defineMethods, mayWait, withFields } from "./methods.ts";
import { Batch, type Pipeline } from "./pipeline.ts";
import { inPairs, type KeyScanOptions, type ScanOptions, scanArguments, scanItems } from "./scan.ts";
import { CHANNEL, type Store } from "./store.ts";
import { type Subscribe, type SubscribeArguments, subscribe, type Unsubscribe } from "./subscription.ts";
import type { Argument, BytesReply, Reply } from "./types.ts";

export type Eviction =
  "noeviction" | `${"allkeys" | "volatile"}-${"lru" | "lfu" | "random"}` | "volatile-ttl";

export interface OpenOptions {
  /** The most that keys and values may take. Default 512 MB on servers, 128 MB in browsers, 32 MB on Workers. */
  maxMemory?: Size;
  /** What may be dropped to make room. Under the default, `"noeviction"`, a write that does not fit fails. */
  eviction?: Eviction;
  /** The time in milliseconds, in place of `Date.now`. */
  clock?: () => number;
}

export interface Stats {
  keys: number;
  /** Keys with a time to live. */
  expiring: number;
  /** What keys and values take. This is what `maxMemory` bounds. */
  usedBytes: number;
  /** What deleted values take while they are being freed. */
  freeingBytes: number;
  /** The size of the wasm memory, which never shrinks. */
  wasmBytes: number;
  maxMemory: number;
  commands: number;
  hits: number;
  misses: number;
  expired: number;
  evicted: number;
}

/** A store in this isolate's memory. Its commands are synchronous. */
export interface Db extends Commands<"sync">, Store, Disposable {
  /** Runs any command. Strings come back as text. */
  call(name: string, ...args: (Argument | readonly Argument[])[]): Reply;
  /** Runs any command. Strings come back as bytes. */
  callBytes(name: string, ...args: (Argument | readonly Argument[])[]): BytesReply;
  /** Collects commands, to run them in one call. */
  pipeline(): Pipeline;
  /** Collects commands, to run them as a transaction. `exec` gives null if a watched key has changed. */
  multi(): Pipeline<[], null>;
  /** Yields every key that exists from start to end, once, without holding up the event loop. */
  scanIterator(options?: KeyScanOptions): AsyncGenerator<string, void>;
  /** As `scanIterator`, for the fields of a hash. */
  hscanIterator(key: Argument, options?: ScanOptions): AsyncGenerator<[field: string, value: string], void>;
  /** As `scanIterator`, for the members of a set. */
  sscanIterator(key: Argument, options?: ScanOptions): AsyncGenerator<string, void>;
  /** As `scanIterator`, for the members of a sorted set. */
  zscanIterator(key: Argument, options?: ScanOptions): AsyncGenerator<[member: string, score: string], void>;
  /** Calls the listener with each message on the channels, until the result is called. */
  subscribe: Subscribe;
  /** As `subscribe`, for all channels that match glob patterns. */
  psubscribe: Subscribe;
  /** As `subscribe`, for shard channels. */
  ssubscribe: Subscribe;
  /** The keys that take the most memory, largest first, found without holding up the event loop. */
  bigKeys(options?: BigKeysOptions): Promise<BigKey[]>;
  stats(): Stats;
  /** Drops the data and frees its memory. Later calls fail with `CLOSED`. */
  close(): void;
}

class MemoryDb {
  /** Patterns have a client of their own, so a user's open transaction never takes in their commands. */
  readonly [CHANNEL]: Connection;
  readonly #instance: Instance;
  readonly #connection: Connection;

  static {
    defineMethods(MemoryDb.prototype, (method) =>
      method.blocking
        ? function (this: MemoryDb, ...args: unknown[]): unknown {
            const connection = this.#connection;
            return mayWait(method, args)
              ? connection.runBlocking(method, args, false)
              : connection.run(method, args, false);
          }
        : function (this: MemoryDb, ...args: unknown[]): unknown {
            const reply = this.#connection.run(
              method,
              method.takesFields ? withFields(args) : args,
              method.binary,
            );
            return method.convert === undefined ? reply : method.convert(reply);
          },
    );
  }

  constructor(instance: Instance) {
    this.#instance = instance;
    this.#connection = new Connection(instance);
    this[CHANNEL] = new Connection(instance);
  }

  call(...args: unknown[]): unknown {
    return this.#connection.runNamed(args, false);
  }

  callBytes(...args: unknown[]): unknown {
    return this.#connection.runNamed(args, true);
  }

  pipeline(): Batch {
    return new Batch(this.#connection, false);
  }

  multi(): Batch {
    return new Batch(this.#connection, true);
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

  subscribe(...args: SubscribeArguments): Unsubscribe {
    return subscribe(this.#instance, SUBSCRIBE, ...args);
  }

  psubscribe(...args: SubscribeArguments): Unsubscribe {
    return subscribe(this.#instance, PSUBSCRIBE, ...args);
  }

  ssubscribe(...args: SubscribeArguments): Unsubscribe {
    return subscribe(this.#instance, SSUBSCRIBE, ...args);
  }

  bigKeys(options: BigKeysOptions = {}): Promise<BigKey[]> {
    return bigKeys((...words) => this.call(...words), options);
  }

  stats(): Stats {
    // Where no timer runs, this is what reclaims due keys before they are counted.
    this.#instance.tick();
    return this.#instance.call((core, memory) => ({ ...core.stats(), wasmBytes: memory.buffer.byteLength }));
  }

  close(): void {
    this.#instance.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #scan(command: Argument[], options: Argument[]): AsyncGenerator<string, void> {
    return scanItems((cursor) => this.call(command, cursor, options) as [string, string[]]);
  }
}

/** @internal */
export function openOn(platform: Platform, options: OpenOptions = {}): Db {
  const { maxMemory, eviction, clock } = known("open", options, ["maxMemory", "eviction", "clock"]);
  const instance = new Instance(platform, {
    maxMemory: size("maxMemory", maxMemory ?? platform.maxMemory),
    eviction: text("eviction", eviction ?? "noeviction"),
    clock: clock === undefined ? undefined : callback("clock", clock),
  });
  return new MemoryDb(instance) as unknown as Db;
}
