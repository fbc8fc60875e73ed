import { isTexts, recall, remember } from "../app/local.ts";

const KEPT_LINES = 200;
const LONGEST_LINE = 2000;

/** The lines typed at any prompt, and one prompt's place among them. */
export class History {
  /** How many lines back the prompt is. */
  #back = 0;
  #draft = "";

  add(line: string): void {
    this.#back = 0;
    const lines = recall("history", isTexts) ?? [];
    if (line.trim() === "" || line === lines.at(-1) || line.length > LONGEST_LINE) return;
    remember("history", [...lines, line].slice(-KEPT_LINES));
  }

  /** The line that is `steps` further back. The one being typed comes back at the end. */
  move(steps: 1 | -1, current: string): string {
    const lines = recall("history", isTexts) ?? [];
    if (this.#back === 0) this.#draft = current;
    this.#back = Math.min(Math.max(this.#back + steps, 0), lines.length);
    return lines[lines.length - this.#back] ?? this.#draft;
  }
}
