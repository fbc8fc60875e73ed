// Deno KV, and its limits. A key is stored under ["brinkdb", name, its bytes].
import { utf8 } from "../../runtime/writer.ts";
import type { Check, Driver, Stored, Write } from "../swap/driver.ts";

const MAX_KEY = 2048;
const MAX_VALUE = 65_536;
const MAX_CHECKS = 100;
/** Of all keys in an atomic operation, and of its keys and values. */
const MAX_COMMIT_KEYS = 80 * 1024;
const MAX_COMMIT = 800 * 1024;
/** A key that lasts longer than a century is given no expiry, which KV's dates might not hold. */
const MAX_EXPIRY_MS = 36_525 * 86_400_000;

type KvKey = readonly (string | Uint8Array)[];

interface KvAtomic {
  check(...checks: { key: KvKey; versionstamp: string | null }[]): unknown;
  set(key: KvKey, value: unknown, options?: { expireIn?: number }): unknown;
  commit(): Promise<{ ok: true; versionstamp: string } | { ok: false }>;
}

/** The part of `Deno.Kv` that is used. */
export interface Kv {
  getMany(keys: readonly KvKey[]): Promise<readonly { value: unknown; versionstamp: string | null }[]>;
  atomic(): KvAtomic;
}

/** KV puts a byte before and after each part of a key, and one behind each zero. */
function encodedSize(part: Uint8Array): number {
  return part.reduce((size, byte) => size + (byte === 0 ? 2 : 1), 2);
}

export class KvDriver implements Driver {
  readonly name = "Deno KV";
  readonly maxRead = 10;
  readonly maxChecks = MAX_CHECKS;
  readonly maxValue = 60_000;
  readonly #kv: Kv;
  readonly #prefix: string[];
  readonly #prefixSize: number;

  constructor(kv: Kv, name: string) {
    this.#kv = kv;
    this.#prefix = ["brinkdb", name];
    this.#prefixSize = this.#prefix.reduce((size, part) => size + encodedSize(utf8(part)), 0);
  }

  refuseKey(key: Uint8Array): string | undefined {
    if (this.#sizeOf(key) <= MAX_KEY) return undefined;
    return `a key may have at most ${MAX_KEY - this.#prefixSize - 2} bytes on Deno KV`;
  }

  /** Each written key is checked too, so the limit of 1,000 mutations is never near. */
  refuseCommit(checks: readonly Check[], writes: readonly Write[]): string | undefined {
    if (checks.length > MAX_CHECKS) {
      return `a command or transaction that writes may use at most ${MAX_CHECKS} keys on Deno KV`;
    }
    if (writes.some(({ frame }) => frame.length > MAX_VALUE)) {
      return "a key and its value may take at most 64 KiB on Deno KV";
    }
    const keys = [...checks, ...writes].reduce((size, { key }) => size + this.#sizeOf(key), 0);
    // KV counts a written key once more, with its value.
    const all = writes.reduce((size, { key, frame }) => size + this.#sizeOf(key) + frame.length, keys);
    if (keys <= MAX_COMMIT_KEYS && all <= MAX_COMMIT) return undefined;
    return "a command or transaction may write at most 800 KiB on Deno KV, with 40 KiB of keys";
  }

  async read(keys: readonly Uint8Array[]): Promise<Stored[]> {
    const entries = await this.#kv.getMany(keys.map((key) => [...this.#prefix, key]));
    return entries.map(({ value, versionstamp: version }) => ({
      // The engine refuses an empty frame as damaged.
      frame: version === null ? null : value instanceof Uint8Array ? value : new Uint8Array(),
      version,
    }));
  }

  async commit(checks: readonly Check[], writes: readonly Write[]): Promise<string | undefined> {
    const atomic = this.#kv.atomic();
    for (const { key, version } of checks)
      atomic.check({ key: [...this.#prefix, key], versionstamp: version });
    for (const { key, frame, keepMs } of writes) {
      atomic.set([...this.#prefix, key], frame, keepMs > MAX_EXPIRY_MS ? {} : { expireIn: keepMs });
    }
    try {
      const result = await atomic.commit();
      return result.ok ? result.versionstamp : undefined;
    } catch (error) {
      // Local KV is SQLite, which says this, and writes nothing, when another process commits at the same time.
      if ((error as Error)?.message?.includes("database is locked")) return undefined;
      throw error;
    }
  }

  #sizeOf(key: Uint8Array): number {
    return this.#prefixSize + encodedSize(key);
  }
}
