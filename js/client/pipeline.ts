import { EXEC, MULTI } from "../generated/commands.ts";
import type { Commands } from "../generated/methods.ts";
import { BrinkError } from "../runtime/error.ts";
import type { Queued } from "./connection.ts";
import { CALL, defineMethods, type Method, withFields } from "./methods.ts";
import type { Argument, Reply, Timed } from "./types.ts";

/** As in ioredis: an error, or null and the result. */
export type Settled<T> = [error: null, result: T] | [error: BrinkError, result?: undefined];

/** Commands that are sent together. `Aborted` is what `exec` gives when a watched key has changed. */
export interface Pipeline<Results extends unknown[] = [], Aborted = never, Timing = "sync">
  extends Commands<{ results: Results; aborted: Aborted; timing: Timing }> {
  /** The number of commands so far. */
  readonly length: number;
  /** Adds any command. */
  call(
    name: string,
    ...args: (Argument | readonly Argument[])[]
  ): Pipeline<[...Results, Reply], Aborted, Timing>;
  /** Runs the commands, and leaves the pipeline empty. */
  exec(): Timed<
    (Results extends [] ? Settled<unknown>[] : { [At in keyof Results]: Settled<Results[At]> }) | Aborted,
    Timing
  >;
}

/** @internal */
export interface Runner {
  /** An error stands in the place of its reply. */
  runAll(commands: readonly Queued[], atomic: boolean): unknown[] | Promise<unknown[]>;
}

function bare(number: number): Queued {
  return [{ ...CALL, number }, []];
}

/** @internal */
export class Batch {
  readonly #runner: Runner;
  readonly #atomic: boolean;
  #queued: Queued[] = [];

  static {
    defineMethods(
      Batch.prototype,
      (method) =>
        function (this: Batch, ...args: unknown[]): Batch {
          return this.#add(method, method.takesFields ? withFields(args) : args);
        },
    );
  }

  constructor(runner: Runner, atomic: boolean) {
    this.#runner = runner;
    this.#atomic = atomic;
  }

  get length(): number {
    return this.#queued.length;
  }

  call(...args: unknown[]): Batch {
    return this.#add(CALL, args);
  }

  exec(): unknown {
    const [queued, atomic] = [this.#queued, this.#atomic];
    this.#queued = [];
    const settle = (replies: unknown[]): Settled<unknown>[] | null =>
      (atomic ? outcomeOf(replies) : replies)?.map((reply, at): Settled<unknown> => {
        if (reply instanceof BrinkError) return [reply];
        const convert = queued[at]?.[0].convert;
        return [null, convert ? convert(reply) : reply];
      }) ?? null;
    const replies = this.#runner.runAll(atomic ? [bare(MULTI), ...queued, bare(EXEC)] : queued, atomic);
    return replies instanceof Promise ? replies.then(settle) : settle(replies);
  }

  #add(method: Method, args: unknown[]): Batch {
    this.#queued.push([method, args]);
    return this;
  }
}

/** The replies inside EXEC's. A transaction that was refused is thrown, with the reason as its cause. */
function outcomeOf(replies: unknown[]): unknown[] | null {
  const outcome = replies.pop();
  if (!(outcome instanceof BrinkError)) return outcome as unknown[] | null;
  const cause = replies.find((reply) => reply instanceof BrinkError);
  throw cause ? new BrinkError(outcome.code, outcome.message, { cause }) : outcome;
}
