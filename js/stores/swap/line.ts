// Steps wait in order, and each round takes what is waiting.
import { sleep } from "../../runtime/timers.ts";
import { type Parts, Round } from "./round.ts";
import type { Step } from "./steps.ts";

const MAX_ROUND = 1000;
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

export class Line {
  readonly #parts: Parts;
  readonly #waiting: Waiting[] = [];
  readonly #queries = new Set<Promise<unknown>>();
  #serving: Promise<void> | undefined;
  #streak = { rounds: 0, keys: new Set<string>(), until: 0 };

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get length(): number {
    return this.#waiting.length;
  }

  join(step: Step): Promise<Uint8Array> {
    // Not at once, so that calls made together share the first round.
    this.#serving ??= Promise.resolve().then(() => this.#serve());
    return new Promise((resolve, reject) => this.#waiting.push({ ...step, resolve, reject }));
  }

  async drained(): Promise<void> {
    await this.#serving;
    await Promise.all(this.#queries);
  }

  async #serve(): Promise<void> {
    const waiting = this.#waiting;
    while (waiting.length > 0) {
      if (waiting[0]?.isQuery) {
        // A long query sees all earlier views, and holds up no later one.
        const alone = waiting.splice(0, 1);
        const query: Promise<unknown> = this.#play(() => alone).then(() => this.#queries.delete(query));
        this.#queries.add(query);
        continue;
      }
      const pause = this.#streak.rounds >= MAX_STREAK ? this.#streak.until - performance.now() : 0;
      if (pause > 0) await sleep(pause);
      waiting.splice(0, await this.#play(() => this.#front()));
    }
    this.#serving = undefined;
  }

  #front(): Waiting[] {
    const front = this.#waiting.slice(0, MAX_ROUND);
    const query = front.findIndex((step) => step.isQuery);
    return query < 0 ? front : front.slice(0, query);
  }

  /** Answers the first of the steps, and says how many. */
  async #play(front: () => Waiting[]): Promise<number> {
    const [round, start] = [new Round(this.#parts, front), performance.now()];
    try {
      const replies = await round.play();
      const steps = front();
      for (const [at, reply] of replies.entries()) steps[at]?.resolve(reply);
      if (round.written.length > 0) this.#countStreak(round, start);
      return replies.length;
    } catch (error) {
      // The user's clock has thrown.
      const steps = front();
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
}
