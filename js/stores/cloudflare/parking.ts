// Where blocked commands wait in the object. Nothing is taken for them here, since their Workers may have gone:
// they are only told when to ask again.
import { sleep } from "../../runtime/timers.ts";
import { PARK_MS } from "./protocol.ts";
import type { Resident } from "./resident.ts";

/** How long the first in line has to take what came, before all behind it are told too. */
const HEAD_START_MS = 100;

interface Parked {
  seen: Uint8Array;
  since: number;
  wake(): void;
}

/** Those that wait with the same probe. */
interface Line {
  probe: Uint8Array;
  parked: Set<Parked>;
}

function same(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, at) => byte === b[at]);
}

export class Parking {
  readonly #resident: Resident;
  readonly #byId = new Map<string, Parked>();
  readonly #lines = new Map<string, Line>();
  #headStart: ReturnType<typeof setTimeout> | undefined;

  constructor(resident: Resident) {
    this.#resident = resident;
  }

  async park(id: string, probe: Uint8Array, seen: Uint8Array, since: number, millis: number): Promise<void> {
    const name = probe.join();
    const line = this.#lines.get(name) ?? { probe, parked: new Set() };
    const parked: Parked = { seen, since, wake() {} };
    const woken = new Promise<void>((resolve) => {
      parked.wake = () => {
        if (line.parked.delete(parked) && line.parked.size === 0) this.#lines.delete(name);
        resolve();
      };
    });
    this.#lines.set(name, line);
    this.#byId.set(id, parked);
    line.parked.add(parked);
    void this.#check(line, false);
    await sleep(Math.min(millis, PARK_MS), undefined, woken);
    parked.wake();
    if (this.#byId.get(id) === parked) this.#byId.delete(id);
  }

  unpark(id: string): void {
    this.#byId.get(id)?.wake();
  }

  wakeAll(): void {
    for (const parked of this.#byId.values()) parked.wake();
  }

  /** The data has changed. */
  stir(everyone = false): void {
    for (const line of this.#lines.values()) void this.#check(line, everyone);
  }

  async #check(line: Line, everyone: boolean): Promise<void> {
    // If it fails, the Worker's next try gets the error.
    const reply = await this.#resident.use(0, (host) => host.send(line.probe)).catch(() => undefined);
    const due = [...line.parked]
      .filter(({ seen }) => !(reply && same(reply, seen)))
      .sort((a, b) => a.since - b.since);
    for (const parked of everyone ? due : due.slice(0, 1)) parked.wake();
    if (everyone || due.length < 2) return;
    this.#headStart ??= setTimeout(() => {
      this.#headStart = undefined;
      this.stir(true);
    }, HEAD_START_MS);
  }
}
