import type { Pipeline } from "./pipeline.ts";

/** A key, a value or an option. Numbers are sent as their decimal text. */
export type Argument = string | number | bigint | ArrayBufferView | ArrayBuffer;
/** Names with their values, for `hset` and `mset`. */
export type Fields = Readonly<Record<string, Argument>> | ReadonlyMap<Argument, Argument>;

/** A reply in its RESP2 shape. Integers beyond 2^53 are `bigint`. */
export type Reply = string | number | bigint | null | Reply[];
export type BytesReply = Uint8Array | number | bigint | null | BytesReply[];

/** What a command's method returns: its result, or in a pipeline the pipeline with one more result. */
export type Outcome<T, Mode> = Mode extends {
  results: infer Results extends unknown[];
  aborted: infer Aborted;
  timing: infer Timing;
}
  ? Pipeline<[...Results, T], Aborted, Timing>
  : Timed<T, Mode>;

export type Timed<T, Timing> = Timing extends "async" ? Promise<T> : T;

/** The last argument of a blocking command, to cancel it. */
export interface Cancel {
  signal?: AbortSignal | undefined;
}

/** As `Outcome`, for a command that waits. In a pipeline it never does. */
export type Waited<T, Mode> = Mode extends string ? Promise<T> : Outcome<T, Mode>;
/** As `Outcome`, for a command that waits only when given BLOCK. */
export type MaybeWaited<T, Mode> = Mode extends "sync" ? T | Promise<T> : Outcome<T, Mode>;
