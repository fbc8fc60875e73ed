// Runs steps in the local engine, on the keys that are known so far. See src/keyspace/swap.rs.
import { startEngine } from "../../client/db.ts";
import { concat } from "../../runtime/bytes.ts";
import { BrinkError, commandError, invalid, kindOf } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import { callback, type Size } from "../../runtime/options.ts";
import type { Platform } from "../../runtime/platform.ts";
import { Pool } from "../../runtime/pool.ts";
import type { Check, Write } from "./driver.ts";
import { bytesOf, idsIn } from "./ids.ts";
import type { Step } from "./steps.ts";

/** How far ahead another isolate's clock is believed. Beyond that it is broken, and must not expire our keys. */
const MAX_SKEW_MS = 60_000;
/** Growth that no commit could hold. It is refused before it is copied out, or overflows the engine's journal. */
const MAX_GROWTH = 16 * 1024 * 1024;
const NOTHING = /* @__PURE__ */ new Uint8Array();

export interface SwapOptions {
  /** The most that one call may load. `analytics` keeps a site to half of it by default. Default 128 MB. */
  maxMemory?: Size;
  /** The time in milliseconds, in place of `Date.now`. */
  clock?: () => number;
}

/** Keys by their `idOf`. */
export type Keys = Map<string, Uint8Array>;

/** A key as a trial has left it. Its deadline is zero if it is gone, and infinite if it has none. */
export interface Sealed {
  readonly frame: Uint8Array;
  readonly deadline: number;
}

/** One trial is `start`, any number of `run`s, then `writes`, with no waiting in between. */
export class Trials {
  readonly #start: () => Instance;
  #instance: Instance;
  readonly #clock: () => number;
  /** The latest reading of the clock. */
  #local = 0;
  /** Another isolate's clock is known to be ahead by at least this much. All follow the fastest. */
  #behind = 0;
  #time = 0;
  #loadedBytes = 0;
  #changed = new Set<string>();
  /** Shared by all plain steps. */
  #client: number | undefined;
  readonly pool: Pool = new Pool();

  constructor(platform: Platform, { maxMemory = "128mb", clock }: SwapOptions) {
    this.#clock = clock === undefined ? Date.now : callback("clock", clock);
    this.#start = () => {
      const instance = startEngine({ ...platform, timers: false }, { maxMemory, clock: () => this.#time });
      instance.afterCrash = "reopens";
      this.#client = undefined;
      return instance;
    };
    this.#instance = this.#start();
  }

  /** It holds nothing between trials, so one that has crashed is simply replaced. */
  get instance(): Instance {
    if (this.#instance.needsSuccessor) this.#instance = this.#start();
    return this.#instance;
  }

  now(): number {
    const now = this.#clock.call(undefined);
    if (!Number.isFinite(now)) throw invalid(`clock must return milliseconds, not ${kindOf(now)}`);
    // A small step back is waited out, and a larger one is followed.
    if (now > this.#local || now < this.#local - MAX_SKEW_MS) this.#local = Math.floor(now);
    return this.#local + this.#behind;
  }

  /** `time` is for a database with a clock of its own. */
  start(known: Iterable<Check>, seed: number, time?: number): void {
    const instance = this.instance.ready();
    if (time === undefined) this.now();
    const refusal = instance.call((core) => {
      core.startSwap(seed);
      for (const { key, frame } of known) {
        const written: number | string = core.swapIn(key, frame !== null, frame ?? NOTHING);
        if (typeof written === "string") return written;
        const lead = written - this.#local;
        if (lead > this.#behind && lead <= MAX_SKEW_MS) this.#behind = lead;
      }
      return undefined;
    });
    if (refusal !== undefined) throw commandError(refusal);
    this.#time = time ?? this.#local + this.#behind;
    instance.tick();
    this.#changed = new Set();
    this.#loadedBytes = instance.call((core) => {
      // Reclaiming looks at keys too, and no step should answer for those.
      core.takeKeys(false);
      return core.usedBytes();
    });
  }

  run({ request }: Pick<Step, "request">): { reply: Uint8Array; lookedAt: Keys } {
    const { instance } = this;
    const replies: Uint8Array[] = [];
    instance.begin().raw(request);
    const client = instance.call((core) => core.connect());
    for (let from = 0; from < request.length; ) {
      from = instance.execute(client, from, request.length);
      replies.push(instance.copyReplies());
    }
    instance.call((core) => core.disconnect(client));
    return { reply: concat(replies), lookedAt: new Map(this.keysOfStep([]).map((id) => [id, bytesOf(id)])) };
  }

  /** Runs one command that leaves nothing on its connection. `keysOfStep` must follow. */
  runPlain(request: Uint8Array): Uint8Array {
    const instance = this.#instance;
    this.#client ??= instance.call((core) => core.connect());
    instance.begin(this.#time).raw(request);
    instance.execute(this.#client, 0, request.length);
    return instance.copyReplies(this.pool);
  }

  /** Ends a step, and gives the keys that it looked at. It is quicker if they are the `likely` ones. */
  keysOfStep(likely: readonly string[]): readonly string[] {
    const keys = this.#instance.call((core) => {
      if (Math.max(core.usedBytes() - this.#loadedBytes, core.loggedBytes()) > MAX_GROWTH) return undefined;
      for (const id of idsIn(core.takeKeys(true), likely)) this.#changed.add(id);
      return idsIn(core.takeKeys(false), likely);
    });
    if (keys) return keys;
    throw new BrinkError("TOOLARGE", "the command writes far more than this store can hold");
  }

  /**
   * A key that is gone is written too, and every key is kept past its deadline. An isolate whose clock is behind
   * then learns the time from it, where it would otherwise find no key and start an old window afresh.
   */
  writes(): Write[] {
    return [...this.#changed].map(bytesOf).map((key) => {
      const { frame, deadline } = this.sealed(key);
      return { key, frame, keepMs: Math.max(0, deadline - this.#time) + 2 * MAX_SKEW_MS };
    });
  }

  hasChanged(id: string): boolean {
    return this.#changed.has(id);
  }

  sealed(key: Uint8Array): Sealed {
    return this.instance.call((core) => ({ frame: core.swapOut(key), deadline: core.deadlineOf(key) }));
  }
}
