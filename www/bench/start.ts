// Sets a lesson's bench up, as the learner left it.
import type { Lesson } from "../lesson.ts";
import { Bench } from "./bench.ts";
import { Clock } from "./clock.ts";
import { engineOf } from "./engines.ts";
import { load } from "./saver.ts";

export async function startBench(id: string, { setup, engine: name }: Partial<Lesson> = {}): Promise<Bench> {
  const [engine, saved] = await Promise.all([engineOf(name), load(id)]);
  const clock = new Clock(saved?.clock);
  const store = engine.open({ clock: clock.now });
  const isRestored =
    saved !== undefined &&
    (await store.restore(saved.snapshot).then(
      () => true,
      () => false,
    ));
  if (!isRestored) setup?.(store);
  const bench = new Bench(id, engine, store, clock);
  if (saved && !isRestored)
    bench.terminals.A.print("note", "(the saved data could not be read, so this is a fresh store)");
  return bench;
}
