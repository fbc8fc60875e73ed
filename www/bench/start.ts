// Sets a lesson's bench up, as the learner left it.
import { open } from "brinkdb";
import type { Lesson } from "../lesson.ts";
import { Bench, type Open } from "./bench.ts";
import { Clock } from "./clock.ts";
import { load } from "./saver.ts";

async function engineOf(name: string | undefined): Promise<Open> {
  if (name === undefined) return open;
  const address = new URL(`engine-${name}.js`, location.href).href;
  return (await import(address)).open;
}

export async function startBench(id: string, { setup, engine }: Partial<Lesson> = {}): Promise<Bench> {
  const [open, saved] = await Promise.all([engineOf(engine), load(id)]);
  const clock = new Clock(saved?.clock);
  const store = open({ clock: clock.now });
  const isRestored =
    saved !== undefined &&
    (await store.restore(saved.snapshot).then(
      () => true,
      () => false,
    ));
  if (!isRestored) setup?.(store);
  const bench = new Bench(id, open, store, clock);
  if (saved && !isRestored)
    bench.terminals.A.print("note", "(the saved data could not be read, so this is a fresh store)");
  return bench;
}
