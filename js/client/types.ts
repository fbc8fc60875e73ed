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
}
  ? Pipeline<[...Results, T], Aborted>
  : T;
