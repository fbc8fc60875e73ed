import { useLayoutEffect, useReducer } from "preact/hooks";

/** State that lives outside the view, and says when it has changed. */
export class Signal {
  readonly #listeners = new Set<() => void>();

  /** The result stops the calls. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  protected emit(): void {
    for (const listener of [...this.#listeners]) listener();
  }
}

/** Draws the component again whenever `source` changes. */
export function useSignal<S extends Signal>(source: S): S {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => source.subscribe(redraw), [source]);
  return source;
}
