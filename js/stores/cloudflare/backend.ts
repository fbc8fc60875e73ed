// One Durable Object, as a Worker sees it.
import { startEngine } from "../../client/db.ts";
import { invalid, kindOf, storeClosed } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import type { Stats } from "../../runtime/stats.ts";
import type { Backend, Hearing } from "../backend.ts";
import type { Layout, Warden } from "../shards/layout.ts";
import { Batches } from "./batches.ts";
import { wait } from "./blocking.ts";
import { subscribe } from "./listening.ts";
import { platform } from "./platform.ts";
import { MAX_REQUEST } from "./protocol.ts";
import type { Remote } from "./remote.ts";

let local: Instance | undefined;

/** It holds no data, and only hashes session ids and routes, so the whole isolate shares one. */
export function localEngine(): Instance {
  local ??= startEngine(platform, {});
  return local;
}

export class ObjectBackend implements Backend, Warden {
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
    return localEngine().call((core) => core.handleOf(secret));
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
    const stats = await this.#open().step(() => this.#remote.enter((stub, _, pass) => stub.stats(pass)));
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

  layout(next?: Layout, onlyIfEmpty?: boolean): Promise<Layout> {
    return this.#remote.layout(next, onlyIfEmpty);
  }

  close(): Promise<void> {
    this.#remote.close();
    return this.#batches.drain();
  }

  #open(): Batches {
    if (this.#remote.isClosed) throw storeClosed();
    return this.#batches;
  }
}
