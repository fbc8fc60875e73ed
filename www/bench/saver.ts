// Keeps a lesson's data and clock in IndexedDB.
import type { Db } from "brinkdb";
import { clear, createStore, del, get, set } from "idb-keyval";
import { SITE } from "../app/local.ts";
import type { Clock, ClockState } from "./clock.ts";
import { Signal } from "./signal.ts";

/** After a save, the next waits this many times as long as the snapshot took, so a large store leaves the page quick. */
const REST = 5;
const lessons = createStore(SITE, "lessons");

export interface Saved {
  snapshot: Uint8Array;
  clock: ClockState;
}

export async function snapshotOf(store: Db): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await new Response(store.snapshot()).arrayBuffer());
}

// Where storage is refused nothing was saved, so there is nothing to load or forget.
export async function load(id: string): Promise<Saved | undefined> {
  try {
    return await get<Saved>(id, lessons);
  } catch {
    return undefined;
  }
}

/** One lesson's data, or without a name that of all. */
export async function forget(id?: string): Promise<void> {
  try {
    await (id === undefined ? clear(lessons) : del(id, lessons));
  } catch {}
}

export class Saver extends Signal {
  state: "saved" | "saving" | "failed" = "saved";
  readonly #id: string;
  readonly #store: Db;
  readonly #clock: Clock;
  #isDirty = false;
  #saving: Promise<void> | undefined;
  #hurry: (() => void) | undefined;
  #restUntil = 0;

  constructor(id: string, store: Db, clock: Clock) {
    super();
    this.#id = id;
    this.#store = store;
    this.#clock = clock;
  }

  request(): void {
    this.#isDirty = true;
    this.#saving ??= this.#save();
  }

  /** Skips the rest, and resolves when all is saved. */
  async flush(): Promise<void> {
    this.#restUntil = 0;
    this.#hurry?.();
    await this.#saving;
  }

  async #save(): Promise<void> {
    if (this.state === "saved") this.#become("saving");
    try {
      while (this.#isDirty) {
        await new Promise<void>((resolve) => {
          this.#hurry = resolve;
          setTimeout(resolve, this.#restUntil - performance.now());
        });
        this.#isDirty = false;
        const start = performance.now();
        const saved: Saved = { clock: this.#clock.state, snapshot: await snapshotOf(this.#store) };
        const took = saved.snapshot.length < 100_000 ? 0 : performance.now() - start;
        this.#restUntil = performance.now() + REST * took;
        await set(this.#id, saved, lessons);
      }
      this.#become("saved");
    } catch {
      this.#become("failed");
    }
    this.#saving = undefined;
  }

  #become(state: Saver["state"]): void {
    this.state = state;
    this.emit();
  }
}
