// The object's copy of its store's layout, which each call is checked against. See js/stores/shards/layout.ts.
import { BrinkError } from "../../runtime/error.ts";
import { type Layout, type Pass, refusal, UNSHARDED } from "../shards/layout.ts";

/** Outside the engine's data, so that neither FLUSHALL nor a restore changes it. */
const KEY = "brink:layout";

const UNSHARDED_PASS: Pass = { shards: 1 };

export interface KeyValues {
  get(key: string): unknown;
  put(key: string, value: unknown): void;
}

export class Gate {
  layout: Layout;
  readonly #kv: KeyValues;
  #admitted = 0;
  #restoring = 0;

  constructor(kv: KeyValues) {
    this.#kv = kv;
    this.layout = (kv.get(KEY) as Layout | undefined) ?? UNSHARDED;
  }

  /** The call must take its turn in the engine at once, so that it runs before any that a later layout admits. */
  admit(pass: Pass = UNSHARDED_PASS): void {
    const error = refusal(this.layout, pass);
    if (error) throw error;
    this.#admitted++;
  }

  /** Whether a call that is sent again is refused now, though its first try may have been admitted. */
  hasClosedOn(pass: Pass = UNSHARDED_PASS): boolean {
    return this.layout.epoch > 0 && refusal(this.layout, pass) !== undefined;
  }

  /** A restore lands long after it is admitted, so the layout must hold still until then. */
  async whileRestoring(restore: () => Promise<void>): Promise<void> {
    this.admit();
    this.#restoring++;
    try {
      await restore();
    } finally {
      this.#restoring--;
    }
  }

  /** Whether it took `next`. With `countKeys`, it does so only if there are none. */
  async advance(next: Layout, countKeys?: () => Promise<number>): Promise<boolean> {
    while (countKeys && next.epoch > this.layout.epoch) {
      const admitted = this.#admitted;
      if ((await countKeys()) > 0) return false;
      if (admitted === this.#admitted) break;
    }
    if (next.epoch <= this.layout.epoch) return false;
    if (this.#restoring > 0)
      throw new BrinkError("UNAVAILABLE", "the store is being restored; try again after that");
    this.#kv.put(KEY, next);
    this.layout = next;
    return true;
  }
}
