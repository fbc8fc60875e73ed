// A replica's data, and what one link does to it. src/keyspace/follow.rs is the engine's side.
import { concat } from "../runtime/bytes.ts";
import { commandError } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import type { Keeper } from "../stores/keeper.ts";
import * as wire from "./wire.ts";

/** No store makes a larger commit: `max_commit` in src/base/limits.rs, and one value beyond it. */
const MAX_COMMIT = 2 ** 30 + 2 ** 20;

/** @internal */
export class Copy {
  /** The last commit that is in the data. */
  position = 0;
  hasData: boolean;
  readonly #instance: Instance;
  readonly #keeper: Keeper | undefined;
  /** The name of the primary's history, which holds only while nothing else has replaced the data. */
  #history: Uint8Array | undefined;
  #generation = 0;
  #horizon = 0;

  constructor(instance: Instance, keeper: Keeper | undefined, hasData: boolean) {
    this.#instance = instance;
    this.#keeper = keeper;
    this.hasData = hasData;
    instance.call((core) => {
      core.setHorizon(0);
      core.setLoading(!hasData);
    });
  }

  /** Nothing if only a snapshot will do. */
  get history(): Uint8Array | undefined {
    const isIntact =
      this.#generation === this.#instance.transfer.generation && this.#keeper?.isLoaded !== false;
    return isIntact ? this.#history : undefined;
  }

  /** The old data is served until the new is whole. */
  async load(opening: wire.Message, next: () => Promise<wire.Message>): Promise<void> {
    async function* pieces(): AsyncGenerator<Uint8Array, void> {
      for (let message = await next(); message.type !== wire.LOADED; message = await next()) {
        if (message.type !== wire.PONG) yield message.body;
      }
    }
    // The new primary's clock may be behind the old one's.
    this.#setHorizon(0);
    try {
      await (this.#keeper ?? this.#instance.transfer).restore(pieces(), true);
      [this.#history, this.position] = [opening.body.slice(), opening.position];
      this.#generation = this.#instance.transfer.generation;
      this.hasData = true;
    } finally {
      if (this.#instance.isOpen) this.#instance.call((core) => core.setLoading(!this.hasData));
    }
  }

  /** Gathers a commit from its first message on. */
  async gather(first: wire.Message, next: () => Promise<wire.Message>): Promise<wire.Message> {
    const pieces = [first.body];
    let last = first;
    while (last.type === wire.PIECE && pieces.length * wire.MAX_BODY < MAX_COMMIT) {
      last = await next();
      pieces.push(last.body);
    }
    if (last.type !== wire.COMMIT) throw wire.linkError("the other end is not a primary");
    return { ...last, body: concat(pieces) };
  }

  /** Nothing if the data may be changed. Otherwise wait for the result, and ask again. */
  ready(): Promise<void> | undefined {
    return this.#keeper?.ready();
  }

  apply({ body, number: time }: wire.Message): void {
    this.#checkIntact();
    const failure = this.#instance.call((core) => core.followCommit(body, this.position + 1));
    // Readers wait for it, and a failure shows as a reload.
    this.#keeper?.settled();
    if (failure !== undefined) {
      this.#history = undefined;
      this.hasData &&= !this.#instance.call((core) => core.isLoading());
      throw commandError(failure);
    }
    this.position++;
    this.reach(time);
  }

  /** The primary's clock had reached `time` before any commit that is yet to come. */
  reach(time: number): void {
    this.#checkIntact();
    this.#setHorizon(Math.max(this.#horizon, Math.min(time, Number.MAX_SAFE_INTEGER)));
  }

  #checkIntact(): void {
    if (this.history === undefined) throw wire.linkError("the replica's data was loaded afresh");
  }

  #setHorizon(time: number): void {
    this.#horizon = time;
    this.#instance.call((core) => core.setHorizon(time));
    // It reclaims what is due, and serves blocked readers.
    this.#instance.tick();
  }
}
