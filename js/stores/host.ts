// A durable engine in this isolate, behind the seam that other isolates can reach too.
import { concat, readerOf } from "../runtime/bytes.ts";
import { type BrinkError, storeClosed } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import { dropped, Listener } from "../runtime/listener.ts";
import type { Reader } from "../runtime/reader.ts";
import type { Stats } from "../runtime/stats.ts";
import { nextTurn } from "../runtime/timers.ts";
import type { SnapshotSource } from "../runtime/transfer.ts";
import type { Backend, Hearing } from "./backend.ts";
import { Keeper } from "./keeper.ts";
import { KeptReplies, type Once } from "./once.ts";
import type { Storage } from "./storage.ts";

/** A pipeline lets the event loop turn after this much of its request. */
const SLICE = 64 * 1024;

export interface WaitOnce extends Once {
  /** The command has blocked, until this time by the store's clock. */
  blocked?(until: number): void;
}

/** A client of its own, for a blocking command or a subscription. */
class Tap extends Listener {
  readonly #hearing: Hearing;

  constructor(instance: Instance, hearing: Hearing) {
    super(instance, (core) => core.connectListener(0));
    this.#hearing = hearing;
  }

  get until(): number {
    return this.instance.call((core) => core.blockedUntil(this.client));
  }

  /** Gives the reply, or nothing if the command has blocked. */
  start(request: Uint8Array): Uint8Array | undefined {
    this.instance.begin().raw(request);
    this.instance.execute(this.client, 0, request.length);
    const reply = this.instance.copyReplies();
    return this.awaitTimeout() ? undefined : reply;
  }

  hear(reader: Reader, end: number, closes: boolean): void {
    if (end > reader.at) this.#hearing.hear(reader.lend(end - reader.at).slice());
    if (closes) this.fail(dropped());
  }

  fail(error: unknown): void {
    this.disconnect();
    this.#hearing.fail(error);
  }
}

/** All that a crash ends. */
interface Engine {
  readonly instance: Instance;
  readonly keeper: Keeper;
  readonly client: number;
  readonly kept: KeptReplies;
}

function engineOf(instance: Instance, keeper: Keeper): Engine {
  instance.afterCrash = "reopens";
  const client = instance.call((core) => core.connect());
  return { instance, keeper, client, kept: new KeptReplies(instance, client) };
}

export class Host implements Backend {
  /** Starts an engine in place of one that has crashed. An owner that gives none replaces the whole host. */
  restart: (() => Instance) | undefined;
  #engine: Engine;
  /** The last request that had to wait for its turn. */
  #line: Promise<unknown> | undefined;
  #closed: Promise<void> | undefined;
  /** While `sendOnce` runs: its messages, which must wait for the commit that keeps its replies. */
  #held: (() => void)[] | undefined;

  /** The data is loaded by the first request, or by `open`. */
  constructor(instance: Instance, storage: Storage, compactAfter = 1024 * 1024) {
    this.#engine = engineOf(instance, new Keeper(instance, storage, compactAfter));
  }

  get instance(): Instance {
    return this.#working().instance;
  }

  get keeper(): Keeper {
    return this.#working().keeper;
  }

  get maxRequest(): number {
    return this.instance.maxRequest;
  }

  now(): number {
    return this.instance.now();
  }

  digest(secret: Uint8Array): Uint8Array {
    return this.instance.call((core) => core.handleOf(secret));
  }

  /** Loads the data now, and closes the store if that fails. */
  async open(): Promise<this> {
    try {
      return await this.#inTurn(() => this);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  send(request: Uint8Array): Promise<Uint8Array> {
    if (request.length <= SLICE) return this.#inTurn(() => this.#run(request));
    return this.#settle(this.#enqueue(() => this.#runInSlices(request)));
  }

  /**
   * Runs requests that may be sent again because their replies were lost. If they change anything or reach a
   * subscriber, the replies are kept in the same commit, and a repeat gets those.
   */
  sendOnce(once: Once, requests: readonly Uint8Array[]): Promise<Uint8Array[]> {
    return this.#inTurn(() => {
      const kept = this.#engine.kept.recall(once);
      if (kept) return kept;
      const before = this.instance.call((core) => core.loggedBytes());
      const held: (() => void)[] = [];
      this.#held = held;
      try {
        const replies = requests.map((request) => this.#run(request));
        if (held.length > 0 || this.instance.call((core) => core.loggedBytes()) !== before)
          this.#engine.kept.keep(once, replies);
        return replies;
      } finally {
        this.#held = undefined;
        for (const pass of held) pass();
      }
    });
  }

  /** Frees the replies of a call that will not be sent again. */
  forget(once: Once): Promise<void> {
    return this.#inTurn(() => {
      if (this.#engine.kept.recall(once)) this.#engine.kept.keep({ ...once, keepMs: 1 }, []);
    });
  }

  /** With `once`, as `sendOnce`. A repeat whose reply was not kept gets no bytes. */
  wait(request: Uint8Array, signal: AbortSignal | undefined, once?: WaitOnce): Promise<Uint8Array> {
    return new Promise<Uint8Array>((resolve, reject) => {
      let tap: Tap | undefined;
      const abort = (): void => tap?.fail(signal?.reason);
      const end = (): void => {
        signal?.removeEventListener("abort", abort);
        tap?.disconnect();
      };
      const hear = (reply: Uint8Array): void => {
        end();
        // No command may run here, inside the one that has served this.
        if (once) this.keeper.addToCommit(() => this.#engine.kept.keep(once, [reply]));
        resolve(this.#afterStoring(reply));
      };
      const fail = (error: unknown): void => {
        end();
        reject(error);
      };
      this.#inTurn(() => {
        const kept = once && this.#engine.kept.recall(once);
        if (kept) return resolve(this.#afterStoring(concat(kept)));
        signal?.throwIfAborted();
        tap = new Tap(this.instance, { hear, fail });
        const reply = tap.start(request);
        if (reply) return hear(reply);
        signal?.addEventListener("abort", abort);
        once?.blocked?.(tap.until);
      }).catch(fail);
    });
  }

  subscribe(request: Uint8Array, hearing: Hearing): Promise<() => void> {
    let last: Promise<unknown> = Promise.resolve();
    // A message about a write that was then lost is not passed on.
    const hear = (replies: Uint8Array): void => {
      if (this.#held) return void this.#held.push(() => hear(replies));
      const stored = this.#afterStoring(replies).catch(() => undefined);
      last = last.then(() => stored).then((replies) => replies && hearing.hear(replies));
    };
    let tap: Tap | undefined;
    let isWanted = true;
    const stop = (): void => {
      isWanted = false;
      tap?.disconnect();
    };
    const start = (): Promise<() => void> =>
      this.#inTurn(() => {
        if (!isWanted) return stop;
        tap = new Tap(this.instance, { hear, fail });
        readerOf(tap.start(request) as Uint8Array).check();
        return stop;
      }).catch((error) => {
        stop();
        throw error;
      });
    const fail = (error: unknown): void => {
      if (this.restart && (error as BrinkError).code === "RESTARTED")
        start().catch((error) => hearing.fail(error));
      else hearing.fail(error);
    };
    return start();
  }

  stats(): Promise<Stats> {
    return this.#inTurn(() => this.instance.stats());
  }

  snapshot(): ReadableStream<Uint8Array> {
    return this.instance.transfer.stream((start) => this.#inTurn(start));
  }

  async restore(source: SnapshotSource): Promise<void> {
    await this.#inTurn(() => {});
    await this.keeper.restore(source);
  }

  /** Requests that were made before it still run. */
  close(): Promise<void> {
    this.#closed ??= (async () => {
      await this.#line;
      try {
        await this.keeper.close();
      } finally {
        this.instance.close();
      }
    })();
    return this.#closed;
  }

  #working(): Engine {
    if (this.#engine.instance.needsSuccessor && this.restart && !this.#closed) {
      const instance = this.restart();
      this.#engine = engineOf(instance, this.#engine.keeper.handOver(instance));
    }
    return this.#engine;
  }

  /** Runs `action` after all earlier requests, and gives its result once that is safe to show. */
  async #inTurn<T>(action: () => T): Promise<T> {
    if (this.#closed) throw storeClosed();
    if (this.#line !== undefined || this.keeper.isBusy) return this.#settle(this.#enqueue(action));
    return this.#afterStoring(action());
  }

  /** Resolves to the result and the wait for storage, which is not part of the turn. */
  #enqueue<T>(action: () => T | Promise<T>): Promise<[Promise<T>]> {
    if (this.#closed) return Promise.reject(storeClosed());
    const earlier = this.#line;
    const turn = (async (): Promise<[Promise<T>]> => {
      await earlier;
      for (let waiting = this.keeper.ready(); waiting; waiting = this.keeper.ready()) await waiting;
      const result = action();
      return [this.#afterStoring(result instanceof Promise ? await result : result)];
    })();
    const leave = (): void => {
      if (this.#line === line) this.#line = undefined;
    };
    const line = turn.then(leave, leave);
    this.#line = line;
    return turn;
  }

  async #settle<T>(turn: Promise<[Promise<T>]>): Promise<T> {
    return (await turn)[0];
  }

  async #afterStoring<T>(result: T): Promise<T> {
    const stored = this.#engine.keeper.settled();
    if (stored) await stored;
    return result;
  }

  #run(
    request: Uint8Array,
    { instance, client }: Pick<Engine, "instance" | "client"> = this.#engine,
  ): Uint8Array {
    const replies: Uint8Array[] = [];
    instance.begin().raw(request);
    for (let from = 0; from < request.length; ) {
      from = instance.execute(client, from, request.length);
      replies.push(instance.copyReplies());
    }
    return concat(replies);
  }

  /** Each slice is stored before the next runs, so none runs on memory that has been loaded afresh. */
  async #runInSlices(request: Uint8Array): Promise<Uint8Array> {
    const view = new DataView(request.buffer, request.byteOffset, request.length);
    const replies: Uint8Array[] = [];
    // A client of its own, so that a failure cannot leave a transaction open.
    const { instance, keeper } = this.#engine;
    const client = instance.call((core) => core.connect());
    try {
      for (let [from, to] = [0, 0]; from < request.length; from = to) {
        while (to < request.length && to - from < SLICE) to += 8 + view.getUint32(to + 4, true);
        for (let waiting = keeper.ready(); waiting; waiting = keeper.ready()) await waiting;
        replies.push(this.#run(request.subarray(from, to), { instance, client }));
        await Promise.all([keeper.settled(), nextTurn()]);
      }
    } finally {
      if (instance.isOpen) instance.call((core) => core.disconnect(client));
    }
    return concat(replies);
  }
}
