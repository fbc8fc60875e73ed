// Runs steps on a guess of their keys, and sorts them into groups that share no key.
import { BrinkError } from "../../runtime/error.ts";
import type { Step } from "../swap/steps.ts";
import type { Keys, Trials } from "../swap/trial.ts";
import type { Known } from "./driver.ts";

/** Above the widest step of an analytics query. */
const MAX_KEYS = 20_000;

export interface Call extends Pick<Step, "request" | "isQuery"> {
  /** Its place among all calls. */
  readonly order: number;
  /** The keys that it is thought to need: its first argument, and then what it last looked at. */
  keys: Keys;
  /** Views, and queries of them, keep their order by the site's name, which is no key. */
  readonly site: string | undefined;
  readonly isOnLease: boolean;
  resolve(reply: Uint8Array): void;
}

export interface Group {
  readonly calls: Call[];
  readonly replies: Uint8Array[];
  readonly checks: Map<string, Known>;
  readonly writes: Map<string, { frame: Uint8Array; deadline: number }>;
}

export interface Setting {
  readonly trials: Trials;
  readonly seed: number;
  readonly time: number;
  guess(id: string, key: Uint8Array): Known;
  /** Takes out the calls that must wait, by the keys that they now name. */
  admit(calls: Call[]): Call[];
}

/** A trial counts only once every key that it looked at was loaded. */
export function plan(all: Call[], { trials, seed, time, guess, admit }: Setting): Group[] {
  const known = new Map<string, Known>();
  const load = ({ keys }: Call): void => {
    for (const [id, key] of keys) if (!known.has(id)) known.set(id, guess(id, key));
    if (keys.size > MAX_KEYS)
      throw new BrinkError("TOOLARGE", `one step may read at most ${MAX_KEYS} keys on Redis`);
  };
  for (let calls = all; calls.length > 0; calls = admit(calls)) {
    calls.forEach(load);
    trials.start(known.values(), seed, time);
    let isSettled = true;
    const replies = calls.map((call) => {
      const { reply, lookedAt } = trials.run(call);
      for (const id of lookedAt.keys()) isSettled &&= known.has(id);
      call.keys = lookedAt;
      return reply;
    });
    if (isSettled) return groupsOf(calls, replies, known, trials);
  }
  return [];
}

function groupsOf(calls: Call[], replies: Uint8Array[], known: Map<string, Known>, trials: Trials): Group[] {
  // Union-find, in which the earliest call of a group stands for it.
  const parents = calls.map((_, at) => at);
  const rootOf = (at: number): number => {
    let root = at;
    while (parents[root] !== root) root = parents[root] as number;
    parents[at] = root;
    return root;
  };
  const firstUses = new Map<string, number>();
  for (const [at, { keys }] of calls.entries()) {
    for (const id of keys.keys()) {
      const first = firstUses.get(id);
      if (first === undefined) firstUses.set(id, at);
      else {
        const [mine, theirs] = [rootOf(at), rootOf(first)];
        parents[Math.max(mine, theirs)] = Math.min(mine, theirs);
      }
    }
  }

  const groups: Group[] = [];
  for (const [at, call] of calls.entries()) {
    const root = rootOf(at);
    groups[root] ??= { calls: [], replies: [], checks: new Map(), writes: new Map() };
    const group = groups[root];
    group.calls.push(call);
    group.replies.push(replies[at] as Uint8Array);
    for (const [id, key] of call.keys) {
      if (group.checks.has(id)) continue;
      group.checks.set(id, known.get(id) as Known);
      if (trials.hasChanged(id)) group.writes.set(id, trials.sealed(key));
    }
  }
  return groups.filter(Boolean);
}
