// One client of the store: the lines that wait to run, and what has been printed.
import type { Db } from "brinkdb";
import { formatted, type Screen, Session, toBytes } from "brinkdb/prompt";
import { Signal } from "./signal.ts";

/** The page stays quick however much is printed. */
const KEPT_ENTRIES = 300;
const KEPT_CHARACTERS = 20_000;
/** A long paste is drawn, and lets the page take input, this often. */
const SLICE_MS = 50;

export interface Entry {
  id: number;
  kind: "command" | "reply" | "error" | "note";
  text: string;
  prompt?: string;
}

function clipped(text: string): string {
  if (text.length <= KEPT_CHARACTERS) return text;
  const more = (text.length - KEPT_CHARACTERS).toLocaleString("en");
  return `${text.slice(0, KEPT_CHARACTERS)}\n… and ${more} more characters`;
}

export class Terminal extends Signal {
  entries: Entry[] = [];
  readonly #store: Db;
  readonly #ran: (line: string) => void;
  readonly #isMuted: () => boolean;
  #session: Session;
  #waiting: string[] = [];
  #busy = false;
  #ids = 0;

  /** `ran` is called after each line. Nothing is printed while `isMuted` says so. */
  constructor(store: Db, ran: (line: string) => void, isMuted: () => boolean) {
    super();
    this.#store = store;
    this.#ran = ran;
    this.#isMuted = isMuted;
    this.#session = this.#connect();
  }

  get prompt(): string {
    return this.#session.prompt;
  }

  /** The one that SELECT chose. */
  get database(): number {
    return Number(/\[(\d+)\]/.exec(this.prompt)?.[1] ?? 0);
  }

  get state(): "ready" | "blocked" | "listening" {
    if (this.#busy && this.#session.isBlocked) return "blocked";
    return this.prompt.includes("(listening)") ? "listening" : "ready";
  }

  /** Lines that will run when the blocking command has ended. */
  get waiting(): number {
    return this.#waiting.length;
  }

  /** Runs each line of the text, after those that came before. */
  enter(text: string): void {
    this.#waiting = this.#waiting.concat(text.split(/\r\n?|\n/).filter((line) => line.trim() !== ""));
    if (!this.#busy) void this.#drain();
    this.emit();
  }

  /** Ends a blocking command or a subscription, and drops the lines behind it. */
  cancel(): void {
    this.#waiting = [];
    if (this.#session.cancel()) this.print("note", "(cancelled)");
  }

  clear(): void {
    this.entries = [];
    this.emit();
  }

  print(kind: Entry["kind"], text: string, prompt?: string): void {
    this.entries = [
      ...this.entries.slice(1 - KEPT_ENTRIES),
      { id: this.#ids++, kind, text: clipped(text), prompt },
    ];
    if (this.#waiting.length === 0) this.emit();
  }

  close(): void {
    this.#waiting = [];
    this.#session.close();
  }

  #connect(): Session {
    const screen: Screen = {
      show: (value) => {
        if (!this.#isMuted()) this.print(value.type === "error" ? "error" : "reply", formatted(value));
      },
      // A page has nothing to leave.
      text: (text) => this.print("reply", text.replace(/^ {2}QUIT .*\n/m, "").trimEnd()),
      clear: () => this.clear(),
    };
    return new Session(this.#store, screen);
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    let since = performance.now();
    for (let line = this.#waiting.shift(); line !== undefined; line = this.#waiting.shift()) {
      this.print("command", line, this.prompt);
      try {
        const running = this.#session.run(toBytes(line));
        if (this.#session.isBlocked) this.emit();
        await running;
      } catch (error) {
        this.print("error", `(error) ${(error as Error).message}`);
      }
      if (this.#session.ended) {
        this.#session.close();
        this.#session = this.#connect();
        this.print("note", "(disconnected, and connected again)");
      }
      this.#ran(line);
      if (this.#waiting.length === 0 || performance.now() - since < SLICE_MS) continue;
      this.emit();
      await new Promise((resolve) => setTimeout(resolve));
      since = performance.now();
    }
    this.#busy = false;
    this.emit();
  }
}
