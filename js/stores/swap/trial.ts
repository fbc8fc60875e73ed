// Runs steps in the local engine, on the keys that are known so far. See src/keyspace/swap.rs.
import { startEngine } from "../../client/db.ts";
import { concat, unpack } from "../../runtime/bytes.ts";
import { BrinkError, commandError, invalid, kindOf } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import { callback, type Size } from "../../runtime/options.ts";
import type { Platform } from "../../runtime/platform.ts";
import type { Check, Write } from "./driver.ts";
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

/** Keys by their {@link idOf}. */
export type Keys = Map<string, Uint8Array>;

/** A key's bytes as a string, one character each. */
export function idOf(key: Uint8Array): string {
  let id = "";
  for (let at = 0; at < key.length; at += 4096) {
    // Several times faster than spreading.
    id += String.fromCharCode.apply(
      null,
      (key.length > 4096 ? key.subarray(at, at + 4096) : key) as unknown as number[],
    );
  }
  return id;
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
  #changed: Keys = new Map();

  constructor(platform: Platform, { maxMemory = "128mb", clock }: SwapOptions) {
    this.#clock = clock === undefined ? Date.now : callback("clock", clock);
    this.#start = () => {
      const instance = startEngine({ ...platform, timers: false }, { maxMemory, clock: () => this.#time });
      instance.afterCrash = "reopens";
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
    instance.call((core) => core.startSwap(seed));
    for (const { key, frame } of known) {
      const written: number | string = instance.call((core) =>
        core.swapIn(key, frame !== null, frame ?? NOTHING),
      );
      if (typeof written === "string") throw commandError(written);
      const lead = written - this.#local;
      if (lead > this.#behind && lead <= MAX_SKEW_MS) this.#behind = lead;
    }
    this.#time = time ?? this.#local + this.#behind;
    // Reclaiming looks at keys too, and no step should answer for those.
    instance.tick();
    this.#takeKeys(false);
    this.#changed = new Map();
    this.#loadedBytes = instance.call((core) => core.usedBytes());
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
    if (
      instance.call((core) => Math.max(core.usedBytes() - this.#loadedBytes, core.loggedBytes())) > MAX_GROWTH
    ) {
      throw new BrinkError("TOOLARGE", "the command writes far more than this store can hold");
    }
    for (const [id, key] of this.#takeKeys(true)) this.#changed.set(id, key);
    return { reply: concat(replies), lookedAt: this.#takeKeys(false) };
  }

  /**
   * A key that is gone is written too, and every key is kept past its deadline. An isolate whose clock is behind
   * then learns the time from it, where it would otherwise find no key and start an old window afresh.
   */
  writes(): Write[] {
    return [...this.#changed.values()].map((key) => {
      const { frame, deadline } = this.sealed(key);
      return { key, frame, keepMs: Math.max(0, deadline - this.#time) + 2 * MAX_SKEW_MS };
    });
  }

  hasChanged(id: string): boolean {
    return this.#changed.has(id);
  }

  /** A key as it now is. Its deadline is zero if it is gone, and infinite if it has none. */
  sealed(key: Uint8Array): { frame: Uint8Array; deadline: number } {
    return this.instance.call((core) => ({ frame: core.swapOut(key), deadline: core.deadlineOf(key) }));
  }

  #takeKeys(changed: boolean): Keys {
    const keys = unpack(this.instance.call((core) => core.takeKeys(changed)));
    return new Map(keys.map((key) => [idOf(key), key.slice()]));
  }
}
