// The key under which visitors are hashed. All isolates need the same one, or a person counts once for each.
import { type Channel, readValue } from "../../client/store.ts";
import { SET } from "../../generated/commands.ts";

const KEY_BYTES = 18;
/** After a flush or a restore, isolates agree again within this time. */
const RECHECK_MS = 600_000;

export class VisitorKey {
  readonly #channel: Channel;
  readonly #name: string;
  #key: string | undefined;
  #checkedAt = Number.NEGATIVE_INFINITY;

  constructor(channel: Channel, prefix: string) {
    this.#channel = channel;
    this.#name = `${prefix}key`;
  }

  /** Requests do not share one promise: on Workers, that of a cancelled request would never settle. */
  get(): string | Promise<string> {
    const now = this.#channel.now();
    return this.#key !== undefined && Math.abs(now - this.#checkedAt) < RECHECK_MS
      ? this.#key
      : this.#agree(now);
  }

  /** Offers this isolate's key, and takes the one that was offered first. */
  async #agree(now: number): Promise<string> {
    this.#key ??= btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(KEY_BYTES))));
    const offered = this.#key;
    this.#channel.begin(SET).argument([this.#name, offered, "NX", "GET"]);
    this.#key = ((await this.#channel.send(readValue)) as string | null) ?? offered;
    this.#checkedAt = now;
    return this.#key;
  }
}
