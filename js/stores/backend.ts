// The seam between an asynchronous store's methods and wherever its engine runs. Only bytes cross it: requests
// as the writer's frames, with commands by name so that two versions can talk, and replies as tokens.

import type { Growth, Placement } from "../client/store.ts";
import type { Pool } from "../runtime/pool.ts";
import type { Stats } from "../runtime/stats.ts";

export interface Hearing {
  /** One or more whole messages. */
  hear(replies: Uint8Array): void;
  /** The subscription has ended, though nobody stopped it. */
  fail(error: unknown): void;
}

/** Requests run in the order of the calls. Each promise settles only when all that its reply shows is stored. */
export interface Backend {
  /** Where requests are copied to, for a backend that does not keep them or send their buffers anywhere. */
  readonly pool?: Pool;
  /** The most that one request may hold. */
  readonly maxRequest: number;
  /** Only a sharded store has it. */
  readonly placement?: Placement;
  /** The store's clock. */
  now(): number;
  /** A session id's handle. The id itself never leaves this isolate. */
  digest(secret: Uint8Array): Uint8Array;
  /** Runs commands that do not wait, and gives a reply for each. */
  send(request: Uint8Array): Promise<Uint8Array>;
  /** Runs one blocking command. Once it has taken something, the signal no longer cancels it. */
  wait(request: Uint8Array, signal: AbortSignal | undefined): Promise<Uint8Array>;
  /** Runs one SUBSCRIBE or its like. Resolves, once messages flow, to a function that stops them. */
  subscribe(request: Uint8Array, hearing: Hearing): Promise<() => void>;
  stats(): Promise<Stats>;
  snapshot(): ReadableStream<Uint8Array>;
  restore(source: ReadableStream<Uint8Array>): Promise<void>;
  close(): Promise<void>;
  /** For a store that cannot hold every pattern: throws if it cannot hold this one, or a value that grows so far. */
  admit?(pattern: string, growth?: Growth): void;
}
