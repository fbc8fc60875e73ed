// @upstash/redis, through the requester beneath its methods, since those parse any string that looks like JSON.
import { BrinkError } from "../../../runtime/error.ts";
import type { Client, Word, Words } from "./client.ts";

interface Answer {
  result?: unknown;
  error?: string;
}

export interface Requester {
  request(request: { path: string[]; body: unknown }): Promise<unknown>;
}

interface Call {
  readonly isAtomic: boolean;
  readonly commands: string[][];
  resolve(answers: Answer[]): void;
  reject(error: unknown): void;
}

const strict = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function textOf(word: Word): string {
  try {
    return typeof word === "string" ? word : strict.decode(word);
  } catch {
    throw new BrinkError("UNSUPPORTED", "@upstash/redis carries only text, so keys and values must be UTF-8");
  }
}

function replyOf({ result = null, error }: Answer): unknown {
  return error ? new Error(error) : result;
}

export class Upstash implements Client {
  readonly isTextOnly = true;
  readonly #requester: Requester;
  #calls: Call[] = [];

  constructor(requester: Requester) {
    this.#requester = requester;
  }

  async send(words: Words): Promise<unknown> {
    const reply = replyOf((await this.#queue([words], false))[0] as Answer);
    if (reply instanceof Error) throw reply;
    return reply;
  }

  async transact(commands: readonly Words[]): Promise<unknown[]> {
    return commands.length === 0 ? [] : (await this.#queue(commands, true)).map(replyOf);
  }

  #queue(all: readonly Words[], isAtomic: boolean): Promise<Answer[]> {
    const commands = all.map((words) => words.map(textOf));
    if (this.#calls.length === 0) queueMicrotask(() => this.#flush());
    return new Promise((resolve, reject) => this.#calls.push({ isAtomic, commands, resolve, reject }));
  }

  /** Calls that were made together go in order, in as few requests as their transactions allow. */
  async #flush(): Promise<void> {
    const calls = this.#calls;
    this.#calls = [];
    while (calls.length > 0) {
      const atomicAt = calls.findIndex((call) => call.isAtomic);
      const batch = calls.splice(0, atomicAt < 0 ? calls.length : Math.max(atomicAt, 1));
      const body = batch.flatMap((call) => call.commands);
      try {
        const answers = await this.#requester.request({ path: [atomicAt ? "pipeline" : "multi-exec"], body });
        if (!Array.isArray(answers)) throw new Error((answers as Answer).error ?? "the request was aborted");
        let at = 0;
        for (const { commands, resolve } of batch) {
          resolve(answers.slice(at, at + commands.length));
          at += commands.length;
        }
      } catch (error) {
        // Its messages end with the request, values and all.
        const failure = new Error(`${(error as Error)?.message}`.replace(/, command was: .*/s, ""));
        for (const { reject } of batch) reject(failure);
      }
    }
  }
}
