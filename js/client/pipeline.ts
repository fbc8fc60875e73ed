import { EXEC, MULTI } from "../generated/commands.ts";
import type { Commands } from "../generated/methods.ts";
import { BrinkError } from "../runtime/error.ts";
import type { Connection, Queued } from "./connection.ts";
import { CALL, defineMethods, type Method, withFields } from "./methods.ts";
import type { Argument, Reply } from "./types.ts";

/** As in ioredis: an error, or null and the result. */
export type Settled<T> = [error: null, result: T] | [error: BrinkError, result?: undefined];

/** Commands that are sent together. `Aborted` is what `exec` gives when a watched key has changed. */
export interface Pipeline<Results extends unknown[] = [], Aborted = never>
  extends Commands<{ results: Results; aborted: Aborted }> {
  /** The number of commands so far. */
  readonly length: number;
  /** Adds any command. */
  call(name: string, ...args: (Argument | readonly Argument[])[]): Pipeline<[...Results, Reply], Aborted>;
  /** Runs the commands, and leaves the pipeline empty. */
  exec():
    | (Results extends [] ? Settled<unknown>[] : { [At in keyof Results]: Settled<Results[At]> })
    | Aborted;
}

function bare(number: number): Queued {
  return [{ ...CALL, number }, []];
}

/** @internal */
export class Batch {
  readonly #connection: Connection;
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

  constructor(connection: Connection, atomic: boolean) {
    this.#connection = connection;
    this.#atomic = atomic;
  }

  get length(): number {
    return this.#queued.length;
  }

  call(...args: unknown[]): Batch {
    return this.#add(CALL, args);
  }

  exec(): Settled<unknown>[] | null {
    const queued = this.#queued;
    this.#queued = [];
    const replies = this.#atomic ? this.#transact(queued) : this.#connection.runAll(queued);
    return (
      replies?.map((reply, at): Settled<unknown> => {
        if (reply instanceof BrinkError) return [reply];
        const convert = queued[at]?.[0].convert;
        return [null, convert ? convert(reply) : reply];
      }) ?? null
    );
  }

  #add(method: Method, args: unknown[]): Batch {
    this.#queued.push([method, args]);
    return this;
  }

  #transact(queued: Queued[]): unknown[] | null {
    const replies = this.#connection.runAll([bare(MULTI), ...queued, bare(EXEC)], true);
    const outcome = replies.pop();
    if (!(outcome instanceof BrinkError)) return outcome as unknown[] | null;
    const cause = replies.find((reply) => reply instanceof BrinkError);
    throw cause ? new BrinkError(outcome.code, outcome.message, { cause }) : outcome;
  }
}
