// What the learner works on in one lesson: a store, its clock, two clients and the view of its keys.
import type { Db, OpenOptions } from "brinkdb";
import { Keyspace } from "../keyspace/keyspace.ts";
import type { Action, Client } from "../lesson.ts";
import type { Clock } from "./clock.ts";
import type { Engine } from "./engines.ts";
import { Saver } from "./saver.ts";
import { Signal } from "./signal.ts";
import { Terminal } from "./terminal.ts";

export type Open = (options?: OpenOptions) => Db;

const POLL_MS = 250;

export class Bench extends Signal {
  readonly engine: Engine;
  readonly store: Db;
  readonly clock: Clock;
  readonly terminals: Record<Client, Terminal>;
  readonly keyspace: Keyspace;
  readonly saver: Saver;
  revision = 0;
  /** Counts the lines at the prompts, and the writes that pictures report. */
  edits = 0;
  readonly #scratch: WeakRef<Db>[] = [];
  readonly #poller = setInterval(() => this.#poll(), POLL_MS);
  #seen = { commands: 0, removed: 0 };
  #catchingUp: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(id: string, engine: Engine, store: Db, clock: Clock) {
    super();
    this.engine = engine;
    this.store = store;
    this.clock = clock;
    this.saver = new Saver(id, store, clock);
    this.keyspace = new Keyspace(store, clock.now, this.open);
    const ran = (line: string): void => {
      this.keyspace.notice(line);
      this.changed();
    };
    const terminal = (): Terminal => new Terminal(store, ran, () => this.keyspace.isAsking);
    this.terminals = { A: terminal(), B: terminal() };
    clock.subscribe(() => {
      if (this.#closed) return;
      // This makes the engine look at the time, which ends waits and reclaims keys.
      store.stats();
      this.#redraw();
    });
    void this.keyspace.refresh();
    this.#seen = this.#counts();
  }

  readonly changed = (): void => {
    this.edits++;
    this.#redraw();
  };

  readonly open: Open = (options) => {
    const store = this.engine.open({ clock: this.clock.now, ...options });
    this.#scratch.push(new WeakRef(store));
    return store;
  };

  readonly run = (line: string, client: Client = "A"): void => this.terminals[client].enter(line);

  act(action: Action): void {
    if (typeof action === "string") this.run(action);
    else if ("run" in action) this.run(action.run, action.client);
    else this.clock.advance(action.skip * 1000);
  }

  /** Saves what is not yet saved. */
  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#poller);
    clearTimeout(this.#catchingUp);
    this.keyspace.close();
    for (const terminal of Object.values(this.terminals)) terminal.close();
    await this.saver.flush();
    for (const store of this.#scratch) store.deref()?.close();
    this.store.close();
  }

  #redraw(): void {
    if (this.#closed) return;
    this.revision++;
    this.emit();
    this.saver.request();
    // Once for a whole paste.
    this.#catchingUp ??= setTimeout(() => this.#catchUp());
  }

  #catchUp(): void {
    this.#catchingUp = undefined;
    this.keyspace.database = this.terminals.A.database;
    void this.keyspace.refresh();
    this.#seen.commands = this.#counts().commands;
  }

  #counts(): { commands: number; removed: number } {
    const { commands, expired, evicted } = this.store.stats();
    return { commands: commands - this.keyspace.commands, removed: expired + evicted };
  }

  /** Notices what no one reports: expiries, and what a picture does to the store. */
  #poll(): void {
    const [before, now] = [this.#seen, this.#counts()];
    this.#seen = now;
    if (now.removed !== before.removed) this.#redraw();
    else if (now.commands !== before.commands) {
      this.saver.request();
      this.#catchUp();
    }
  }
}
