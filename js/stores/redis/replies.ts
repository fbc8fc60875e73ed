// What a client library gives, as the tokens and errors that every store gives.

import { errorReplies } from "../../runtime/bytes.ts";
import { BrinkError, commandError } from "../../runtime/error.ts";
import { utf8 } from "../../runtime/writer.ts";
import { keywordOf } from "../shards/wire.ts";
import type { Words } from "./clients/client.ts";

/** As in src/protocol/reply.rs. */
const TOKEN = { nil: 0, safe: 3, big: 4, bytes: 5, array: 9 };
/** RESP3 gives these as a list of pairs, when asked for scores or values. RESP2 has one flat list. */
const PAIRED = /^(Z(REV)?RANGE(BYSCORE)?|ZUNION|ZINTER|ZDIFF|ZRANDMEMBER|ZPOP(MIN|MAX)|HRANDFIELD)$/;
/** Redis cannot serve just now. On other stores too, that is `STORAGE`. */
const DOWN =
  /^(CLUSTERDOWN|LOADING|MASTERDOWN|READONLY|TRYAGAIN|BUSY|MISCONF|MOVED|ASK|E[A-Z]{4,}(?<!EXECABORT))\b/;
const decoder = /* @__PURE__ */ new TextDecoder();

export function failure(error: unknown): BrinkError {
  if (error instanceof BrinkError) return error;
  const message = (error as Error)?.message || `${(error as { code?: string })?.code ?? error}`;
  // No cause, since a library's error may hold the command, values and all.
  if (/^[A-Z]{3,} /.test(message) && !DOWN.test(message)) return commandError(message);
  return new BrinkError("STORAGE", `Redis failed: ${message}`);
}

export function errorTokens(error: unknown): Uint8Array {
  return errorReplies(1, failure(error));
}

export function textOf(reply: unknown): string {
  return typeof reply === "string" ? reply : decoder.decode(reply as Uint8Array);
}

export function lowerCase(reply: string | Uint8Array | undefined): string {
  return typeof reply === "string" ? reply.toLowerCase() : keywordOf(reply);
}

/** The reply to `words` in its RESP2 shape. */
export function inResp2([name]: Words, reply: unknown): unknown {
  if (!Array.isArray(reply)) return reply;
  if (PAIRED.test(name)) return reply.flat();
  if (!name.startsWith("XREAD") || Array.isArray(reply[0])) return reply;
  return Array.from({ length: reply.length / 2 }, (_, at) => reply.slice(2 * at, 2 * at + 2));
}

class Tokens {
  bytes = new Uint8Array(64);
  at = 0;
  #view = new DataView(this.bytes.buffer);

  write(reply: unknown): void {
    if (reply === null || reply === undefined) this.#open(TOKEN.nil, 0);
    else if (typeof reply === "number" || typeof reply === "bigint") this.#integer(reply);
    else if (reply instanceof Error) this.#raw(errorTokens(reply));
    else if (typeof reply === "string") this.write(utf8(reply));
    else if (reply instanceof Uint8Array) {
      this.#length(TOKEN.bytes, reply.length);
      this.#raw(reply);
    } else {
      // ioredis makes an object of HGETALL's reply.
      const items = Array.isArray(reply) ? reply : Object.entries(reply).flat();
      this.#length(TOKEN.array, items.length);
      for (const item of items) this.write(item);
    }
  }

  #integer(value: number | bigint): void {
    const isSafe = Number.isSafeInteger(Number(value));
    if (!isSafe && typeof value === "number") {
      throw new BrinkError(
        "UNSUPPORTED",
        "the command ran, but the Redis client rounds integers beyond 2^53",
      );
    }
    const at = this.#open(isSafe ? TOKEN.safe : TOKEN.big, 8);
    if (isSafe) this.#view.setFloat64(at, Number(value), true);
    else this.#view.setBigInt64(at, value as bigint, true);
  }

  #length(token: number, length: number): void {
    const at = this.#open(token, 4);
    this.#view.setUint32(at, length, true);
  }

  #open(token: number, size: number): number {
    const at = this.#claim(1 + size);
    this.bytes[at] = token;
    return at + 1;
  }

  #raw(bytes: Uint8Array): void {
    const at = this.#claim(bytes.length);
    this.bytes.set(bytes, at);
  }

  #claim(size: number): number {
    if (this.at + size > this.bytes.length) {
      const grown = new Uint8Array(Math.max(this.at + size, 2 * this.at));
      grown.set(this.bytes);
      [this.bytes, this.#view] = [grown, new DataView(grown.buffer)];
    }
    this.at += size;
    return this.at - size;
  }
}

export function tokensOf(...replies: unknown[]): Uint8Array {
  const tokens = new Tokens();
  for (const reply of replies) tokens.write(reply);
  return tokens.bytes.subarray(0, tokens.at);
}
