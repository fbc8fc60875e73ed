// Compare-and-set on Redis. Swaps that are ready together share a call of the script, but not their fate.
import { BrinkError } from "../../runtime/error.ts";
import type { Check, Stored } from "../swap/driver.ts";
import { idOf } from "../swap/trial.ts";
import type { Client, Word } from "./clients/client.ts";
import { MAX_LAG_MS } from "./clock.ts";
import { bytesOf, tagOf, wordOf } from "./keys.ts";
import { failure, textOf } from "./replies.ts";
import { DONE, NO_RANK, RECEIPT_MS, Script, SWAP, VERSION_LENGTH } from "./script.ts";

/** Keys in one call. With more, Redis would work while this isolate waits, and then the other way round. */
const CALL_KEYS = 32;
const CALL_BYTES = 512 * 1024;

export interface Known extends Check {
  /** When Redis drops the key, if that is known. */
  readonly until?: number;
}

export interface Swap {
  readonly checks: ReadonlyMap<string, Known>;
  /** A deadline of zero deletes the key. */
  readonly writes: ReadonlyMap<string, { frame: Uint8Array; deadline: number }>;
  /** It is made only if Redis's clock is between these. */
  readonly time: number;
  readonly latest: number;
  /** How often it has lost. */
  readonly rank: number;
}

export interface Answer {
  readonly outcome: string;
  /** Redis's clock. */
  readonly time: number;
  /** The client library sent the call twice, and this is the outcome of the first time. */
  readonly isRepeat: boolean;
  /** The keys that are now other than they were checked, by this swap or by others. */
  readonly changes: Map<string, Known>;
}

interface Queued {
  readonly swap: Swap;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

function storedOf(value: unknown): Stored {
  if (value === null) return { frame: null, version: null };
  const text = textOf(value);
  const version = text.slice(0, VERSION_LENGTH);
  try {
    return { version, frame: bytesOf(atob(text.slice(VERSION_LENGTH + 1))) };
  } catch {
    // The engine refuses an empty frame as damaged.
    return { version, frame: new Uint8Array() };
  }
}

function randomName(): string {
  return btoa(idOf(crypto.getRandomValues(new Uint8Array(6))));
}

export class RedisDriver {
  readonly #client: Client;
  readonly #script = new Script(SWAP);
  #queued: Queued[] = [];
  /** Receipts that no call in flight uses. They are used again, so that Redis holds few. */
  readonly #receipts: string[] = [];
  #turn = 0;
  /** A version is a random name and a count. */
  #name = "";
  #count = Number.POSITIVE_INFINITY;

  constructor(client: Client) {
    this.#client = client;
  }

  /** It is sent by the next `flush`. */
  swap(swap: Swap): Promise<Answer> {
    return new Promise((resolve, reject) => this.#queued.push({ swap, resolve, reject }));
  }

  flush(): void {
    const calls = new Map<string, { swaps: Queued[]; keys: number; bytes: number }>();
    for (const queued of this.#queued) {
      const { checks, writes } = queued.swap;
      const tag = this.#client.primaries ? tagOf(checks.keys().next().value as string) : "";
      const call = calls.get(tag) ?? { swaps: [], keys: 0, bytes: 0 };
      // Keys in two slots fail a whole call, so a swap that has them goes alone.
      if (tag && [...checks.keys()].some((id) => tagOf(id) !== tag)) {
        this.#call([queued], tag);
        continue;
      }
      calls.set(tag, call);
      call.swaps.push(queued);
      call.keys += checks.size;
      for (const { frame } of writes.values()) call.bytes += frame.length;
      if (call.keys < CALL_KEYS && call.bytes < CALL_BYTES) continue;
      calls.delete(tag);
      this.#call(call.swaps, tag);
    }
    this.#queued = [];
    for (const [tag, { swaps }] of calls) this.#call(swaps, tag);
  }

  async #call(swaps: Queued[], tag: string): Promise<void> {
    const receipt = this.#receipts.pop() ?? randomName();
    const start = performance.now();
    try {
      const words: Word[] = ["", wordOf(`~receipt:${tag && `{${tag}}`}${receipt}`)];
      const args = [swaps.some(({ swap }) => swap.writes.size > 0) ? `${++this.#turn}` : "0"];
      const written = swaps.map(({ swap }) => this.#describe(swap, words, args));
      words[0] = `${words.length - 1}`;
      const reply = (await this.#script.run(this.#client, words.concat(args))) as unknown[];
      const time = Number(reply[0]) * 1000 + Number(reply[1]) / 1000;
      const [isRepeat, outcomes] = [Number(reply[2]) === 1, textOf(reply[3])];
      // A repeat that outlasts its receipt is refused for its time, and that says nothing of the first.
      const isInDoubt = !isRepeat && performance.now() - start > RECEIPT_MS;
      let [keyAt, replyAt] = [1, 4];
      for (const [at, { swap, resolve, reject }] of swaps.entries()) {
        const outcome = outcomes[at] as string;
        const changes = outcome === DONE ? (written[at] as Map<string, Known>) : new Map<string, Known>();
        for (const [id, { key }] of swap.checks) {
          if (Number(reply[replyAt]) !== ++keyAt) continue;
          changes.set(id, { key, ...storedOf(reply[replyAt + 1]) });
          replyAt += 2;
        }
        if (isInDoubt && outcome !== DONE && swap.writes.size > 0)
          reject(new BrinkError("STORAGE", "Redis took over a minute to answer"));
        else resolve({ outcome, time, isRepeat, changes });
      }
      // After a failure the call may still arrive, so its receipt is not used again.
      this.#receipts.push(receipt);
    } catch (error) {
      for (const { reject } of swaps) reject(failure(error));
    }
  }

  /** Adds a swap to a call, and gives what its keys will hold. */
  #describe({ checks, writes, rank, time, latest }: Swap, keys: Word[], args: string[]): Map<string, Known> {
    const written = new Map<string, Known>();
    args.push(`${checks.size}`, writes.size > 0 ? `${rank}` : "-1", `${time}`, `${latest}`);
    for (const [id, { key, version: expected }] of checks) {
      keys.push(wordOf(id));
      args.push(expected ?? "");
      const write = writes.get(id);
      if (!write) args.push("", "");
      else if (write.deadline === 0) {
        args.push("-", "");
        written.set(id, { key, frame: null, version: null });
      } else {
        const [version, until] = [this.#newVersion(), write.deadline + MAX_LAG_MS];
        args.push(version + NO_RANK + btoa(idOf(write.frame)), Number.isFinite(until) ? `${until}` : "");
        written.set(id, { key, frame: write.frame, version, until });
      }
    }
    return written;
  }

  #newVersion(): string {
    if (this.#count >= 1e7) [this.#name, this.#count] = [randomName(), 1e6];
    return `${this.#name}${this.#count++}`;
  }
}
