// A store on a database that cannot run the engine. Calls wait in one line, and each round takes what is waiting.
import type { Growth } from "../../client/store.ts";
import { concat } from "../../runtime/bytes.ts";
import { BrinkError, invalid } from "../../runtime/error.ts";
import type { Platform } from "../../runtime/platform.ts";
import { sleep } from "../../runtime/timers.ts";
import type { Backend } from "../backend.ts";
import type { Driver } from "./driver.ts";
import { type Parts, Round } from "./round.ts";
import { Seen } from "./seen.ts";
import { type Step, stepsOf, unsupported } from "./steps.ts";
import { type SwapOptions, Trials } from "./trial.ts";

const MAX_ROUND = 1000;
/** Each keeps all its items in one value, which every call would have to load and write back. */
const UNBOUNDED_PATTERNS = ["queue", "leaderboard"];
/**
 * An isolate that writes a key without a break always wins, since the others must read it first. So after this
 * many rounds it stands back for the time of a few commits.
 */
const MAX_STREAK = 8;
const COMMITS_YIELDED = 3;

interface Waiting extends Step {
  resolve(replies: Uint8Array): void;
  reject(error: unknown): void;
}

export class SwapBackend implements Backend {
  readonly maxRequest: number;
  readonly #parts: Parts;
  readonly #line: Waiting[] = [];
  readonly #queries = new Set<Promise<unknown>>();
  #serving: Promise<void> | undefined;
  #closed: Promise<void> | undefined;
  #streak = { rounds: 0, keys: new Set<string>(), until: 0 };

  constructor(platform: Platform, driver: Driver, options: SwapOptions) {
    this.#parts = { driver, trials: new Trials(platform, options), seen: new Seen() };
    this.maxRequest = this.#parts.trials.instance.maxRequest;
  }

  now(): number {
    return this.#parts.trials.now();
  }

  digest(secret: Uint8Array): Uint8Array {
    return this.#parts.trials.instance.call((core) => core.handleOf(secret));
  }

  admit(pattern: string, growth?: Growth): void {
    const { name, maxValue } = this.#parts.driver;
    if (UNBOUNDED_PATTERNS.includes(pattern)) {
      throw new BrinkError(
        "UNSUPPORTED",
        `${pattern} is not available on ${name}, which is for small values`,
      );
    }
    if (growth && growth.items * growth.itemBytes > maxValue) {
      const most = Math.floor(maxValue / growth.itemBytes);
      throw invalid(`${growth.option} may be at most ${most} on ${name}, whose values are small`);
    }
  }

  async send(request: Uint8Array): Promise<Uint8Array> {
    if (this.#closed) throw new BrinkError("CLOSED", "the store is closed");
    const replies = stepsOf(request, this.#parts.driver.name).map(
      (step) => new Promise<Uint8Array>((resolve, reject) => this.#line.push({ ...step, resolve, reject })),
    );
    // Not at once, so that calls made together share the first round.
    this.#serving ??= Promise.resolve().then(() => this.#serve());
    return concat(await Promise.all(replies));
  }

  async wait(): Promise<never> {
    this.#refuse("a blocking command");
  }

  async subscribe(): Promise<never> {
    this.#refuse("pub/sub");
  }

  async stats(): Promise<never> {
    this.#refuse("stats()");
  }

  snapshot(): never {
    this.#refuse("snapshot()");
  }

  async restore(): Promise<never> {
    this.#refuse("restore()");
  }

  close(): Promise<void> {
    this.#closed ??= (async () => {
      await this.#serving;
      await Promise.all(this.#queries);
      this.#parts.trials.instance.close();
    })();
    return this.#closed;
  }

  async #serve(): Promise<void> {
    const line = this.#line;
    while (line.length > 0) {
      if (line[0]?.isQuery) {
        // A long query sees all earlier calls, and holds up no later one.
        const query: Promise<unknown> = this.#play(line.splice(0, 1)).then(() => this.#queries.delete(query));
        this.#queries.add(query);
        continue;
      }
      const pause = this.#streak.rounds >= MAX_STREAK ? this.#streak.until - performance.now() : 0;
      if (pause > 0) await sleep(pause);
      const front = line.slice(0, MAX_ROUND);
      const query = front.findIndex((step) => step.isQuery);
      line.splice(0, await this.#play(query < 0 ? front : front.slice(0, query)));
    }
    this.#serving = undefined;
  }

  /** Answers the first of the steps, and says how many. */
  async #play(steps: Waiting[]): Promise<number> {
    const [round, start] = [new Round(this.#parts, steps), performance.now()];
    try {
      const replies = await round.play();
      for (const [at, reply] of replies.entries()) steps[at]?.resolve(reply);
      if (round.written.length > 0) this.#countStreak(round, start);
      return replies.length;
    } catch (error) {
      // The user's clock has thrown.
      for (const step of steps) step.reject(error);
      return steps.length;
    }
  }

  #countStreak({ written, commitMs }: Round, start: number): void {
    const { rounds, keys, until } = this.#streak;
    const goesOn = rounds < MAX_STREAK && start < until && written.some((id) => keys.has(id));
    this.#streak = {
      rounds: goesOn ? rounds + 1 : 1,
      keys: new Set(written),
      until: performance.now() + COMMITS_YIELDED * commitMs,
    };
  }

  #refuse(what: string): never {
    throw unsupported(what, this.#parts.driver.name);
  }
}
