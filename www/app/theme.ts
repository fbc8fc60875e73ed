import { Signal } from "../bench/signal.ts";
import { isText, recall, remember } from "./local.ts";

/** Follows the system until the learner picks the other one. */
class Theme extends Signal {
  readonly #system = matchMedia("(prefers-color-scheme: dark)");
  #picked = recall("theme", isText);

  constructor() {
    super();
    this.#system.addEventListener("change", () => this.#apply());
    this.#apply();
  }

  get name(): string {
    return this.#picked ?? (this.#system.matches ? "dark" : "light");
  }

  toggle(): void {
    const next = this.name === "dark" ? "light" : "dark";
    this.#picked = (next === "dark") === this.#system.matches ? undefined : next;
    remember("theme", this.#picked);
    this.#apply();
  }

  #apply(): void {
    document.documentElement.dataset.theme = this.name;
    this.emit();
  }
}

export const theme = new Theme();
