// One wasm instance of the engine; src/wasm/mod.rs is its other side.
import { type Core, instantiate } from "../generated/glue.js";
import { BrinkError, invalid, kindOf } from "./error.ts";
import { Executor, type Upkeep } from "./executor.ts";
import type { Platform } from "./platform.ts";
import { Reader } from "./reader.ts";
import { type Backing, Writer } from "./writer.ts";

/** An input buffer that grew past this is given back after use. */
const KEPT_INPUT = 256 * 1024;
const FIRST_INPUT = 4096;

export interface Settings {
  maxMemory: number;
  eviction: string;
  clock: (() => number) | undefined;
}

interface Wasm {
  core: Core;
  memory: WebAssembly.Memory;
}

export class Instance implements Backing, Upkeep {
  readonly writer: Writer = new Writer(this);
  readonly reader: Reader = new Reader();
  readonly maxRequest: number;
  /** Unset once the store is closed or has crashed, which lets its memory go. */
  #wasm: Wasm | undefined;
  #failure = "CLOSED";
  #seeded = false;
  readonly #clock: (() => number) | undefined;
  readonly #executor: Executor | undefined;
  #now = 0;
  #deadline = Number.POSITIVE_INFINITY;
  readonly #mailboxAt: number;
  /** Empty whenever the memory has grown, which is how stale views are noticed. */
  #mailbox: Float64Array = new Float64Array();
  #inputAt = 0;
  #inputSize = 0;

  constructor(platform: Platform, { maxMemory, eviction, clock }: Settings) {
    const { Core, memory } = instantiate(platform.module());
    try {
      this.#wasm = { core: new Core({ maxMemory, eviction }), memory };
    } catch (error) {
      throw invalid((error as Error).message);
    }
    this.maxRequest = this.#wasm.core.maxRequest();
    this.#mailboxAt = this.#wasm.core.mailbox();
    this.#clock = clock;
    this.#executor = platform.timers ? new Executor(this) : undefined;
    this.resize(FIRST_INPUT);
  }

  now(): number {
    if (this.#clock === undefined) return Date.now();
    const now = this.#clock.call(undefined);
    if (Number.isFinite(now)) return Math.floor(now);
    throw invalid(`clock must return milliseconds, not ${kindOf(now)}`);
  }

  /** Starts a request. No user code may run from here until its replies are read. */
  begin(): Writer {
    this.#now = this.now();
    if (!this.#seeded || this.#wasm === undefined) this.#seed();
    if (this.#inputSize > KEPT_INPUT) this.resize(FIRST_INPUT);
    this.writer.at = 0;
    return this.writer;
  }

  /**
   * Runs the frames in `from..to` of the request, and points the reader at their replies. A long pipeline
   * stops early; the result is the offset to go on from.
   */
  execute(client: number, from: number, to: number): number {
    const { core } = this.#wasm as Wasm;
    let next: number;
    try {
      next = core.execute(client, from, to, this.#now);
    } catch (error) {
      throw this.#crash(error);
    }
    if (this.#mailbox.length === 0) this.#attach();
    const mailbox = this.#mailbox;
    this.reader.at = (mailbox[1] as number) >>> 0;
    if (mailbox[0] !== this.#deadline) this.#follow();
    return next;
  }

  tick(): void {
    this.#now = this.now();
    this.call((core) => core.tick(this.#now));
    this.#follow();
  }

  /** Any call into the engine off the hot path. */
  call<T>(action: (core: Core, memory: WebAssembly.Memory) => T): T {
    const { core, memory } = this.#open();
    let result: T;
    try {
      result = action(core, memory);
    } catch (error) {
      throw this.#crash(error);
    }
    if (this.#mailbox.length === 0) this.#attach();
    return result;
  }

  resize(size: number): void {
    const address = this.call((core) => core.resizeInput(size));
    if (address === 0) throw new BrinkError("OOM", "OOM there is no memory left for a request of this size");
    this.#inputAt = address;
    this.#inputSize = size;
    this.#attach();
  }

  digest(from: number, to: number): number {
    return (this.#wasm as Wasm).core.digest(from, to);
  }

  close(): void {
    this.#wasm = undefined;
    this.#mailbox = new Float64Array();
    this.writer.attach(new Uint8Array());
    this.reader.attach(new Uint8Array());
    this.#executor?.follow(Number.POSITIVE_INFINITY, 0);
  }

  #open(): Wasm {
    if (this.#wasm !== undefined) return this.#wasm;
    const why =
      this.#failure === "CLOSED" ? "is closed" : "has crashed, and its data is lost; open a new one";
    throw new BrinkError(this.#failure, `the store ${why}`);
  }

  /** At the first command, because a Worker has no secure randomness while its module loads. */
  #seed(): void {
    const seed = new BigUint64Array(3);
    try {
      crypto.getRandomValues(seed);
    } catch {
      // The command itself stands at the top of a Worker's module.
      seed.set(seed.map(() => BigInt(Math.floor(Math.random() * 2 ** 53))));
    }
    this.call((core) => core.seed(...([...seed] as [bigint, bigint, bigint])));
    this.#seeded = true;
  }

  #attach(): void {
    const { buffer } = this.#open().memory;
    this.#mailbox = new Float64Array(buffer, this.#mailboxAt, 2);
    this.writer.attach(new Uint8Array(buffer, this.#inputAt, this.#inputSize));
    this.reader.attach(new Uint8Array(buffer));
  }

  #follow(): void {
    this.#deadline = this.#mailbox[0] as number;
    this.#executor?.follow(this.#deadline, this.#now);
  }

  /** After a trap the engine's state is unknown, so nothing may run on it again. */
  #crash(cause: unknown): BrinkError {
    this.close();
    this.#failure = "CRASHED";
    return new BrinkError("CRASHED", "the store has crashed, and its data is lost; open a new one", {
      cause,
    });
  }
}
