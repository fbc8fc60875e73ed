// What the learner works on in one lesson: a store, its clock and two clients.
import type { Db, OpenOptions } from "brinkdb";
import type { Action, Client } from "../lesson.ts";
import type { Clock } from "./clock.ts";
import { Signal } from "./signal.ts";
import { Terminal } from "./terminal.ts";

export type Open = (options?: OpenOptions) => Db;

export class Bench extends Signal {
  readonly store: Db;
  readonly clock: Clock;
  readonly terminals: Record<Client, Terminal>;
  revision = 0;
  readonly #open: Open;
  readonly #scratch: WeakRef<Db>[] = [];

  constructor(open: Open, clock: Clock) {
    super();
    this.#open = open;
    this.clock = clock;
    this.store = open({ clock: clock.now });
    const terminal = (): Terminal => new Terminal(this.store, this.changed, () => false);
    this.terminals = { A: terminal(), B: terminal() };
    clock.subscribe(() => {
      // This makes the engine look at the time, which ends waits and reclaims keys.
      this.store.stats();
      this.changed();
    });
  }

  readonly changed = (): void => {
    this.revision++;
    this.emit();
  };

  readonly open: Open = (options) => {
    const store = this.#open({ clock: this.clock.now, ...options });
    this.#scratch.push(new WeakRef(store));
    return store;
  };

  readonly run = (line: string, client: Client = "A"): void => this.terminals[client].enter(line);

  act(action: Action): void {
    if (typeof action === "string") this.run(action);
    else if ("run" in action) this.run(action.run, action.client);
    else this.clock.advance(action.skip * 1000);
  }

  close(): void {
    for (const terminal of Object.values(this.terminals)) terminal.close();
    for (const store of this.#scratch) store.deref()?.close();
    this.store.close();
  }
}
