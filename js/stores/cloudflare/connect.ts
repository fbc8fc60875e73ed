// A store that lives in a Durable Object, as a Worker sees it.
import { startEngine } from "../../client/db.ts";
import { invalid, kindOf } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import { callback, known, text } from "../../runtime/options.ts";
import type { Stats } from "../../runtime/stats.ts";
import { type AsyncDb, asyncDb } from "../async-db.ts";
import type { Backend, Hearing } from "../backend.ts";
import { Batches } from "./batches.ts";
import { wait } from "./blocking.ts";
import { subscribe } from "./listening.ts";
import { platform } from "./platform.ts";
import { MAX_REQUEST } from "./protocol.ts";
import { closed, type Namespace, Remote } from "./remote.ts";

export interface ConnectOptions {
  /** Which object. Each name is a store of its own. Default `"default"`. */
  name?: string;
  /** The time in milliseconds, in place of `Date.now`. Give the object the same one. */
  clock?: () => number;
}

/** It only hashes session ids, so the whole isolate shares one. */
let hasher: Instance | undefined;

class ObjectBackend implements Backend {
  readonly maxRequest = MAX_REQUEST;
  readonly #remote: Remote;
  readonly #batches: Batches;
  readonly #clock: () => number;

  constructor(remote: Remote, clock: () => number) {
    this.#remote = remote;
    this.#batches = new Batches(remote);
    this.#clock = clock;
  }

  now(): number {
    return Math.floor(this.#clock.call(undefined));
  }

  digest(secret: Uint8Array): Uint8Array {
    hasher ??= startEngine(platform, {});
    return hasher.call((core) => core.handleOf(secret));
  }

  async send(request: Uint8Array): Promise<Uint8Array> {
    return this.#open().send(request);
  }

  async wait(request: Uint8Array, signal: AbortSignal | undefined): Promise<Uint8Array> {
    return wait(this.#remote, this.#open(), request, signal);
  }

  async subscribe(request: Uint8Array, hearing: Hearing): Promise<() => void> {
    return subscribe(this.#remote, this.#open(), request, hearing);
  }

  async stats(): Promise<Stats> {
    // A copy, because what RPC returns has a disposer.
    const stats = await this.#open().step(() => this.#remote.call((stub) => stub.stats()));
    return Object.fromEntries(Object.entries(stats)) as unknown as Stats;
  }

  snapshot(): ReadableStream<Uint8Array> {
    const reading = (async () => {
      const stream = await this.#open().step(() =>
        this.#remote.call<ReadableStream<Uint8Array>>((stub) => stub.snapshot()),
      );
      return stream.getReader();
    })();
    return new ReadableStream({
      async pull(controller) {
        const { done, value } = await (await reading).read();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: async () => (await reading).cancel(),
    });
  }

  async restore(source: ReadableStream<Uint8Array>): Promise<void> {
    const reader = source.getReader();
    // The object learns only that the stream broke. The caller should hear why.
    let broken: { error: unknown } | undefined;
    const bytes = new ReadableStream<Uint8Array>({
      async pull(controller) {
        try {
          const { done, value } = await reader.read();
          if (done) return controller.close();
          if (!(value instanceof Uint8Array)) throw invalid(`a snapshot is bytes, not ${kindOf(value)}`);
          controller.enqueue(value);
        } catch (error) {
          broken = { error };
          throw error;
        }
      },
    });
    try {
      await this.#open().step(() => this.#remote.callOnce((stub) => stub.restore(bytes)));
    } catch (error) {
      const reason = broken ? broken.error : error;
      reader.cancel().catch(() => {});
      throw reason;
    }
  }

  close(): Promise<void> {
    this.#remote.close();
    return this.#batches.drain();
  }

  #open(): Batches {
    if (this.#remote.isClosed) throw closed();
    return this.#batches;
  }
}

/** The store in a `BrinkObject`. It does no I/O, so it may stand in a request or at the top of a module. */
export function connect(namespace: Namespace, options: ConnectOptions = {}): AsyncDb {
  if (typeof namespace?.idFromName !== "function")
    throw invalid(`connect takes a Durable Object binding, such as env.BRINK, not ${kindOf(namespace)}`);
  const { name = "default", clock = Date.now } = known("connect", options, ["name", "clock"]);
  return asyncDb(new ObjectBackend(new Remote(namespace, text("name", name)), callback("clock", clock)));
}
