import { Signal } from "../bench/signal.ts";
import { isText, recall, remember } from "./local.ts";

/** Follows the system until the learner picks the other one. */
class Theme extends Signal {
  name = "light";
  readonly #system = matchMedia("(prefers-color-scheme: dark)");
  #picked = recall("theme", isText);

  constructor() {
    super();
    this.#system.addEventListener("change", () => this.#apply());
    this.#apply();
  }

  toggle(): void {
    const next = this.name === "dark" ? "light" : "dark";
    this.#picked = (next === "dark") === this.#system.matches ? undefined : next;
    remember("theme", this.#picked);
    this.#apply();
  }

  #apply(): void {
    // Only here: Chromium sends no event for a change that a read of `matches` has seen first.
    this.name = this.#picked ?? (this.#system.matches ? "dark" : "light");
    document.documentElement.dataset.theme = this.name;
    this.emit();
  }
}

export const theme = new Theme();
