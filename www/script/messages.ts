import type { ClockState } from "../bench/clock.ts";
import type { Engine } from "../bench/engines.ts";

export interface Job {
  engine: Engine["source"];
  code: string;
  snapshot: Uint8Array;
  clock: ClockState;
}

export interface Line {
  kind: "reply" | "error" | "note";
  text: string;
}

/** The last report has the data as the code left it, unless the code failed. */
export type Report = Line | { kind: "end"; snapshot?: Uint8Array };
