// Which shard a key belongs to. The slots and the positions of keys come from an engine in this isolate.
import type { Placement } from "../../client/store.ts";
import { concat } from "../../runtime/bytes.ts";
import type { Instance } from "../../runtime/instance.ts";

const SLOTS = 16_384;

export class Slots implements Placement {
  readonly shards: number;
  /** Started at first use. It holds no data. */
  readonly engine: () => Instance;

  constructor(shards: number, engine: () => Instance) {
    this.shards = shards;
    this.engine = engine;
  }

  slotOf(key: Uint8Array): number {
    return this.engine().call((core) => core.slotOf(key));
  }

  /** The slot of each key among a command's packed words. None if the engine would not accept it. */
  slotsOf(packed: Uint8Array): number[] {
    return [...new Uint16Array(this.engine().call((core) => core.slotsOf(packed)).buffer)];
  }

  /** Each shard has one run of slots. */
  ownerOf(slot: number): number {
    return Math.floor((slot * this.shards) / SLOTS);
  }

  shardOf(key: Uint8Array, secret?: Uint8Array): number {
    const whole = secret ? concat([key, this.engine().call((core) => core.handleOf(secret))]) : key;
    return this.ownerOf(this.slotOf(whole));
  }
}
