// Guess, run and compare-and-set. Unlike js/stores/swap/round.ts it never reads first, since a refusal brings the
// true values, and it keeps many rounds in flight: a call waits only for earlier calls that use one of its keys.
import { BrinkError } from "../../runtime/error.ts";
import { sleep } from "../../runtime/timers.ts";
import { MAX_CONFLICTS } from "../swap/round.ts";
import type { Seen } from "../swap/seen.ts";
import type { Trials } from "../swap/trial.ts";
import type { RedisClock } from "./clock.ts";
import type { Answer, Known, RedisDriver } from "./driver.ts";
import { type Call, type Group, plan } from "./plan.ts";
import { errorTokens } from "./replies.ts";
import { DONE, OUTRANKED } from "./script.ts";

const MAX_ROUND = 1000;
/** So many calls on different keys are sent before the next are run, so that Redis works meanwhile. */
const SLICE = 32;

export interface Parts {
  readonly driver: RedisDriver;
  readonly trials: Trials;
  readonly seen: Seen<Known>;
  readonly clock: RedisClock;
}

/** What a refusal taught. */
interface Lesson {
  /** Keys as they all were at one instant. */
  readonly snapshot: ReadonlyMap<string, Known>;
  /** From `performance.now()` to the clock of the node that refused. */
  readonly offset: number;
  /** The same in each retry, or a command that draws keys at random would never find all of them known. */
  readonly seed: number;
  readonly conflicts: number;
}

function newSeed(): number {
  return Math.floor(Math.random() * 2 ** 32);
}

/** What a call must not share with one in flight. */
function claimsOf({ keys, site, isQuery }: Call): Iterable<string> {
  return site === undefined ? keys.keys() : isQuery ? [site] : [site, ...keys.keys()];
}

export class Rounds {
  readonly #parts: Parts;
  #waiting: Call[] = [];
  #isSorted = true;
  #isDue = false;
  /** How many rounds in flight have each claim. */
  readonly #busy = new Map<string, number>();
  /** The claims of calls that were passed over, which later calls must not take first. */
  readonly #reserved = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  join(call: Call): void {
    this.#waiting.push(call);
    this.#wake();
  }

  /** Not at once, so that calls made together share a round. */
  #wake(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    Promise.resolve().then(() => this.#serve());
  }

  #serve(): void {
    const waiting = this.#isSorted ? this.#waiting : this.#waiting.sort((a, b) => a.order - b.order);
    [this.#waiting, this.#isSorted, this.#isDue] = [[], true, false];
    // A retry may have put calls back, whose claims would now stand in their own way.
    this.#reserved.clear();
    for (let at = 0; at < waiting.length; ) {
      const [round, firsts] = [[] as Call[], new Set<string | undefined>()];
      for (; at < waiting.length && round.length < MAX_ROUND && firsts.size < SLICE; at++) {
        const call = waiting[at] as Call;
        if (round.length > 0 && (call.isQuery || round[0]?.isQuery)) break;
        if (!this.#mayRun(call)) continue;
        round.push(call);
        firsts.add(call.site ?? call.keys.keys().next().value);
      }
      this.#launch(round, undefined);
    }
    this.#reserved.clear();
    this.#parts.driver.flush();
  }

  /** If not, it is put back to wait. */
  #mayRun(call: Call): boolean {
    let isFree = true;
    for (const id of claimsOf(call)) isFree &&= !this.#busy.has(id) && !this.#reserved.has(id);
    if (isFree) return true;
    for (const id of claimsOf(call)) this.#reserved.add(id);
    this.#putBack(call);
    return false;
  }

  #putBack(call: Call): void {
    this.#isSorted &&= (this.#waiting.at(-1)?.order ?? 0) < call.order;
    this.#waiting.push(call);
  }

  #launch(all: Call[], lesson: Lesson | undefined): void {
    const { trials, seen, clock } = this.#parts;
    const start = performance.now();
    const time = lesson ? Math.floor(start + lesson.offset) : clock.now();
    const guess = (id: string, key: Uint8Array): Known => {
      const known = lesson?.snapshot.get(id) ?? seen.get(id);
      return known && (known.until ?? time) >= time ? known : { key, frame: null, version: null };
    };
    let calls = all;
    const admit = (tried: Call[]): Call[] =>
      (calls = tried.filter((call) => call.isQuery || this.#mayRun(call)));
    let groups: Group[];
    try {
      groups = plan(calls, { trials, seed: lesson?.seed ?? newSeed(), time, guess, admit });
    } catch (error) {
      // One call's fault must not fail the others.
      if (calls.length === 1) this.#fail(calls, error);
      else for (const half of [calls.splice(0, calls.length >> 1), calls]) this.#launch(admit(half), lesson);
      return;
    }
    for (const group of groups) {
      let isConfirmed = group.writes.size === 0;
      for (const [id, known] of group.checks) isConfirmed &&= lesson?.snapshot.get(id) === known;
      if (isConfirmed)
        for (const [at, call] of group.calls.entries()) call.resolve(group.replies[at] as Uint8Array);
      else this.#fly(group, time, start, lesson);
    }
    if (!lesson) this.#parts.driver.flush();
  }

  async #fly(group: Group, time: number, start: number, lesson: Lesson | undefined): Promise<void> {
    const { driver, seen, clock } = this.#parts;
    const { calls, checks, writes } = group;
    const { isQuery, site } = calls[0] as Call;
    // A long query sees all earlier views, and holds up no later one.
    const claims = isQuery ? [] : site === undefined ? [...checks.keys()] : [site, ...checks.keys()];
    for (const id of claims) this.#busy.set(id, (this.#busy.get(id) ?? 0) + 1);
    let next: Lesson | undefined;
    try {
      const rank = lesson?.conflicts ?? 0;
      const answer = await driver.swap({ checks, writes, time, latest: time + clock.lag, rank });
      clock.learn(answer.time, time, start);
      if (!isQuery) for (const [id, known] of answer.changes) seen.set(id, known);
      if (answer.outcome === DONE) this.#answer(group, answer);
      else next = await this.#study(group, answer, lesson);
    } catch (error) {
      // It may have been made, so it is never tried again.
      this.#fail(calls, error);
    }
    for (const id of claims) {
      const left = (this.#busy.get(id) as number) - 1;
      if (left > 0) this.#busy.set(id, left);
      else this.#busy.delete(id);
    }
    if (next) this.#launch(calls, next);
    if (next || this.#waiting.length > 0) this.#wake();
  }

  #answer({ calls, replies, writes }: Group, { isRepeat, time }: Answer): void {
    for (const [at, call] of calls.entries()) {
      const lease =
        isRepeat && call.isOnLease ? writes.get(call.keys.keys().next().value as string) : undefined;
      // It was won, but ran out while the library reconnected, and another may hold the lock by now.
      if (lease && lease.deadline <= time) this.#putBack(call);
      else call.resolve(replies[at] as Uint8Array);
    }
  }

  async #study(
    { checks }: Group,
    { outcome, changes, time }: Answer,
    last: Lesson | undefined,
  ): Promise<Lesson> {
    const offset = time - performance.now();
    // A wrong guess is no conflict.
    const hasLost = changes.size === 0 || [...changes.keys()].some((id) => last?.snapshot.has(id));
    const conflicts = (last?.conflicts ?? 0) + Number(hasLost || outcome === OUTRANKED);
    if (conflicts >= MAX_CONFLICTS) {
      throw new BrinkError(
        "CONFLICT",
        `Redis refused the step ${MAX_CONFLICTS} times in a row, for busy keys or slow replies, so nothing was done; try again`,
      );
    }
    if (outcome === OUTRANKED) await sleep(conflicts);
    return { snapshot: new Map([...checks, ...changes]), offset, seed: last?.seed ?? newSeed(), conflicts };
  }

  #fail(calls: Call[], error: unknown): void {
    for (const call of calls) {
      for (const id of call.keys.keys()) this.#parts.seen.forget(id);
      call.resolve(errorTokens(error));
    }
  }
}
