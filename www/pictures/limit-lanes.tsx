// The five algorithms, each in a lane of one timeline.
import { type Algorithm, type Db, rateLimiter } from "brinkdb";
import { Legend } from "../kit/index.ts";
import "./limit-lanes.css";

export const LIMIT = 5;
export const WINDOW = 10_000;
export const SPAN = 3 * WINDOW;

/** Requests this close share a column of bricks. */
const COLUMN = 500;
const BRICK_PITCH = 5;
const BASELINE = 29;

const NAMES: Record<Algorithm, string> = {
  "fixed-window": "Fixed window",
  "sliding-log": "Sliding log",
  "sliding-window": "Sliding window",
  "token-bucket": "Token bucket",
  "leaky-bucket": "Leaky bucket",
};
const ALGORITHMS = Object.keys(NAMES) as Algorithm[];

export interface Outcome {
  algorithm: Algorithm;
  /** When it went through, or was denied. */
  at: number;
  kind: "passed" | "delayed" | "denied";
}

/** Puts one request, made at the store's time `now`, to each algorithm. */
export function askAll(store: Db, now: number): Promise<Outcome[]> {
  const ask = async (algorithm: Algorithm): Promise<Outcome> => {
    const limiter = rateLimiter(store, { name: algorithm, algorithm, limit: LIMIT, window: WINDOW });
    const { allowed, delayMs } = await limiter.limit("ada");
    return { algorithm, at: now + delayMs, kind: allowed ? (delayMs > 0 ? "delayed" : "passed") : "denied" };
  };
  return Promise.all(ALGORITHMS.map(ask));
}

/** The most of these times that fit in one window, wherever it starts. */
function busiest(times: number[]): number[] {
  const runs = times.map((start) => times.filter((at) => at >= start && at < start + WINDOW));
  return runs.reduce((most, run) => (run.length > most.length ? run : most), []);
}

interface LanesProps {
  outcomes: Outcome[];
  from: number;
  now?: number;
}

function Lane({ name, outcomes, from, now }: LanesProps & { name: string }) {
  const x = (at: number): string => `${((at - from) / SPAN) * 100}%`;
  const column = (at: number): number => Math.floor(at / COLUMN) * COLUMN;
  const through = outcomes.filter(({ kind }) => kind !== "denied").map(({ at }) => at);
  const peak = busiest(through);
  const isOver = peak.length > LIMIT;
  const [first, last] = [column(Math.min(...peak)), column(Math.max(...peak)) + COLUMN];
  const heights = new Map<string, number>();
  const bricks = outcomes.map(({ at, kind }, index) => {
    const isDenied = kind === "denied";
    const stack = `${column(at)} ${isDenied}`;
    const height = (heights.get(stack) ?? 0) + 1;
    heights.set(stack, height);
    const y = BASELINE - 2 + (isDenied ? 1 : -1) * (height * BRICK_PITCH - 1);
    return (
      <rect
        key={index}
        class={kind}
        x={x(column(at) + 40)}
        y={y}
        width={x(from + COLUMN - 80)}
        height="4"
        rx="1"
      />
    );
  });
  return (
    <li class="limit-lane">
      <b>{name}</b>{" "}
      <span>
        {through.length} passed, {outcomes.length - through.length} denied,{" "}
        <strong class={isOver ? "over" : ""}>peak {peak.length}</strong>
      </span>
      <svg aria-hidden="true">
        {isOver && (
          <rect
            class="peak"
            x={x(first - COLUMN)}
            width={x(from + last - first + 2 * COLUMN)}
            height="100%"
          />
        )}
        {edges(from).map((at) => (
          <line key={at} class="edge" x1={x(at)} x2={x(at)} y2="100%" />
        ))}
        <line x2="100%" y1={BASELINE} y2={BASELINE} />
        {now !== undefined && <line class="now" x1={x(now)} x2={x(now)} y2="100%" />}
        {bricks}
      </svg>
    </li>
  );
}

/** Where a fixed window starts. */
function edges(from: number): number[] {
  return [1, 2, 3].map((nth) => (Math.floor(from / WINDOW) + nth) * WINDOW).filter((at) => at < from + SPAN);
}

export function Lanes({ outcomes, from, now }: LanesProps) {
  const ticks = [0, 1, 2, 3].map((nth) => (from + nth * WINDOW - (now ?? from)) / 1000);
  return (
    <div>
      <ul class="limit-lanes">
        {ALGORITHMS.map((own) => (
          <Lane
            key={own}
            name={NAMES[own]}
            outcomes={outcomes.filter(({ algorithm }) => algorithm === own)}
            {...{ from, now }}
          />
        ))}
      </ul>
      <div class="limit-ticks" aria-hidden="true">
        {ticks.map((seconds) => (
          <span key={seconds}>{seconds === 0 && now !== undefined ? "now" : `${seconds} s`}</span>
        ))}
      </div>
      <Legend
        items={[
          { label: "Passed", tone: "good" },
          { label: "Passed after a wait", tone: "blue" },
          { label: "Denied (below the line)", tone: "bad" },
        ]}
      />
    </div>
  );
}
