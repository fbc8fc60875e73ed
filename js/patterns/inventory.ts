// Stock that buyers hold, then buy or give back. Each step is one command of src/patterns/inventory/.
import { type Channel, channelOf, readFlag, type Store } from "../client/store.ts";
import {
  INVENTORY_COUNTS,
  INVENTORY_REMOVE,
  INVENTORY_RESERVE,
  INVENTORY_SETTLE,
  INVENTORY_STOCK,
  MAX_HOLD,
  MAX_STOCK,
} from "../generated/commands.ts";
import { invalid, kindOf } from "../runtime/error.ts";
import { type Duration, duration, known, text, wholeNumber } from "../runtime/options.ts";
import type { Reader } from "../runtime/reader.ts";
import { nextTurn } from "../runtime/timers.ts";
import { prepare, utf8, type Writer } from "../runtime/writer.ts";
import { escaped, keyPrefix } from "./names.ts";

export interface InventoryOptions {
  /** Keeps this inventory apart from others in the store. */
  name: string;
  /** A hold that is not confirmed lapses back into stock after this long. Default `"10m"`. */
  hold?: Duration;
  /** The most of one item that a buyer may hold and have bought, together. By default there is no limit. */
  perBuyer?: number;
}

export type Reservation =
  | { ok: true; id: string; expiresAt: number }
  | { ok: false; reason: "sold-out" | "buyer-limit" | "unknown-item" };

export interface StockCounts {
  /** All that is for sale, held and sold included. */
  stock: number;
  available: number;
  held: number;
  sold: number;
}

/** By the negated number that the engine gives in place of a hold's. */
const REASONS = ["unknown-item", "sold-out", "buyer-limit"] as const;
/** The hold's number and its secret. */
const ID = /^([1-9]\d{0,14})-([1-9]\d{0,14})$/;
const CLOSING = /* @__PURE__ */ Uint8Array.of(0x7d);

let pool: Uint32Array<ArrayBuffer> | undefined;
let left = 0;

/** 48 random bits, so that no buyer can guess another's hold, and no old id names a hold of a later sale. */
function newSecret(): number {
  if (!pool || left === 0) {
    pool = crypto.getRandomValues(pool ?? new Uint32Array(512));
    left = pool.length;
  }
  left -= 2;
  return 1 + (pool[left] as number) * 2 ** 16 + ((pool[left + 1] as number) >>> 16);
}

function readCounts(reader: Reader): StockCounts {
  reader.array();
  return { stock: reader.number(), available: reader.number(), held: reader.number(), sold: reader.number() };
}

function readReservation(reader: Reader, secret: number): Reservation {
  reader.array();
  const number = reader.number();
  if (number > 0) return { ok: true, id: `${number}-${secret}`, expiresAt: reader.number() };
  return { ok: false, reason: REASONS[-number] as (typeof REASONS)[number] };
}

export class Inventory {
  readonly #channel: Channel;
  readonly #prefix: Uint8Array;
  readonly #rule: Uint8Array;

  /** @internal */
  constructor(store: Store, options: InventoryOptions) {
    this.#channel = channelOf("inventory", store);
    const { name, hold = "10m", perBuyer } = known("inventory", options, ["name", "hold", "perBuyer"]);
    this.#prefix = utf8(`${keyPrefix("inventory", name)}{`);
    const millis = duration("hold", hold);
    if (millis > MAX_HOLD) throw invalid("hold may be at most 366 days");
    this.#rule = prepare(
      millis,
      perBuyer === undefined ? 0 : wholeNumber("perBuyer", perBuyer, 1, MAX_STOCK),
    );
  }

  /** Sets how many are for sale in all, held and sold included. So calling it again, as at each start, adds none. */
  async stock(item: string, count: number): Promise<StockCounts> {
    return this.#stock(item, count, 0);
  }

  /** Adds to the stock. */
  async restock(item: string, count: number): Promise<StockCounts> {
    return this.#stock(item, count, 1);
  }

  /** How many can be reserved now. */
  async available(item: string): Promise<number> {
    return (await this.counts(item)).available;
  }

  async counts(item: string): Promise<StockCounts> {
    this.#begin(INVENTORY_COUNTS, item);
    return this.#channel.send(readCounts);
  }

  /** Holds all of `quantity` for the buyer, or none. */
  async reserve(item: string, buyer: string, options: { quantity?: number } = {}): Promise<Reservation> {
    const { quantity = 1 } = known("reserve", options, ["quantity"]);
    wholeNumber("quantity", quantity, 1, MAX_STOCK);
    const [who, secret] = [escaped(text("buyer", buyer)), newSecret()];
    this.#begin(INVENTORY_RESERVE, item).raw(this.#rule).text(who).number(quantity).number(secret);
    return this.#channel.send(readReservation, secret);
  }

  /** Turns a hold into a purchase. True again if it is one already; false if it has lapsed or was cancelled. */
  async confirm(item: string, id: string): Promise<boolean> {
    return this.#settle(item, id, 1);
  }

  /** Gives a hold back to the stock. False if it has lapsed, or was confirmed or cancelled before. */
  async cancel(item: string, id: string): Promise<boolean> {
    return this.#settle(item, id, 0);
  }

  /** Ends an item's sale, and forgets its stock, holds, purchases and buyers. */
  async remove(item: string): Promise<void> {
    for (; ; await nextTurn()) {
      this.#begin(INVENTORY_REMOVE, item);
      if (!(await this.#channel.send(readFlag))) return;
    }
  }

  #stock(item: string, count: number, adds: number): StockCounts | Promise<StockCounts> {
    wholeNumber("count", count, 0, MAX_STOCK);
    this.#begin(INVENTORY_STOCK, item).number(count).number(adds);
    return this.#channel.send(readCounts);
  }

  /** Ids come back from browsers, so a mangled one is no error: it names no hold. */
  #settle(item: string, id: string, buys: number): boolean | Promise<boolean> {
    if (typeof id !== "string") throw invalid(`a hold's id must be a string, not ${kindOf(id)}`);
    const [, number = "0", secret = "0"] = ID.exec(id.trim()) ?? [];
    this.#begin(INVENTORY_SETTLE, item).text(number).text(secret).number(buys);
    return this.#channel.send(readFlag);
  }

  #begin(command: number, item: string): Writer {
    const tag = escaped(text("item", item));
    return this.#channel.begin(command).joined(this.#prefix, tag, CLOSING);
  }
}

/** An inventory that is kept in `store`. */
export function inventory(store: Store, options: InventoryOptions): Inventory {
  return new Inventory(store, options);
}
