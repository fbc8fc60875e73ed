// Where the learner is, and how far they have come.
import lessons from "all-lessons";
import type { Bench } from "../bench/bench.ts";
import { forget } from "../bench/saver.ts";
import { Signal } from "../bench/signal.ts";
import { startBench } from "../bench/start.ts";
import type { Listed } from "../lesson.ts";
import { isTexts, recall, remember } from "./local.ts";

export const WORKBENCH = "workbench";

export interface Place {
  /** A lesson's name, `WORKBENCH`, or "" for the first page. */
  id: string;
  lesson?: Listed;
  /** Missing while the page changes, and when it has failed to. */
  bench?: Bench;
  problem?: string;
}

class Site extends Signal {
  place: Place = { id: "" };
  /** Changes of place run one at a time, so a bench is saved before it is loaded again. */
  #moving = Promise.resolve();

  get solved(): string[] {
    return recall("solved", isTexts) ?? [];
  }

  mark(id: string, isSolved: boolean): void {
    remember("solved", [...this.solved.filter((other) => other !== id), ...(isSolved ? [id] : [])]);
    this.emit();
  }

  /** Shows what the address names. `between` runs while no bench is open. */
  follow(between?: () => Promise<void>): void {
    this.#moving = this.#moving.then(async () => {
      const name = location.hash.toLowerCase().replace(/^#\/?|\/$/g, "");
      const lesson = lessons.find(({ id }) => id === name);
      const id = lesson || name === WORKBENCH ? name : "";
      const { bench: left } = this.place;
      this.#show({ ...this.place, bench: undefined });
      // The pictures have to be off the page before their stores close.
      await new Promise((resolve) => setTimeout(resolve));
      await left?.close();
      await between?.();
      try {
        const bench = await startBench(lesson?.id ?? WORKBENCH, lesson);
        // For the browser's console, and the tests.
        Object.assign(globalThis, { brink: bench });
        this.#show({ id, lesson, bench });
      } catch (error) {
        this.#show({ id, lesson, problem: (error as Error).message });
      }
    });
  }

  resetHere(): void {
    const id = this.place.lesson?.id ?? WORKBENCH;
    this.mark(id, false);
    this.follow(() => forget(id));
  }

  resetAll(): void {
    this.follow(async () => {
      for (const name of ["solved", "history", "script"]) remember(name, undefined);
      await forget();
    });
  }

  #show(place: Place): void {
    this.place = place;
    this.emit();
  }
}

export const site = new Site();
