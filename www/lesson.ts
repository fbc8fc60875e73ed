// The form of a lesson. Each lessons/NN-name.ts exports one as its default, and is linked as #/name.
import type { Db, OpenOptions } from "brinkdb";
import type { ComponentType } from "preact";
import type { Clock } from "./bench/clock.ts";

/** Paragraphs, with `code`, **strong** words and [links](#/name). A blank line starts a new one. */
export type Prose = string;

export type Client = "A" | "B";

/** Something that the learner can click. A string is a command for client A. */
export type Action =
  | string
  | {
      run: string;
      client?: Client;
      /** The lesson means to show an error. Any other error fails the tests. */
      fails?: true;
    }
  /** Moves the clock forward by this many seconds. */
  | { skip: number };

/** What the tests do for the learner. `press` and `set` find a picture's control by its label. */
export type Move = Action | { press: string } | { set: string; to: number };

export interface PictureProps {
  /** The store behind the prompt and the keyspace view. Each lesson has its own, which is saved. */
  store: Db;
  clock: Clock;
  /** Rises, and draws the picture again, after a command at a prompt, an expiry or a move of the clock. */
  revision: number;
  /** Raises `revision`. Call it after writing to `store`. */
  changed(): void;
  /** Opens a scratch store on the same clock. It is closed when the learner leaves, if not before. */
  open(options?: OpenOptions): Db;
  /** Runs a line at a prompt, as if the learner had typed it. */
  run(line: string, client?: Client): void;
}

export type Picture = ComponentType<PictureProps>;

export interface Step {
  title: string;
  text: Prose;
  commands?: Action[];
  picture?: Picture;
  /** Shown below the commands and the picture. */
  after?: Prose;
}

export interface Challenge {
  task: Prose;
  hint: Prose;
  /** True, or a sentence that says what is still wrong. `open` gives a scratch store, to try an answer on. */
  check(store: Db, clock: Clock, open: PictureProps["open"]): true | Prose | Promise<true | Prose>;
  /** Must pass after the steps. The learner may look at its commands. */
  solution: Move[];
  /** A likely mistake, which must fail. */
  wrong: Move[];
}

export const CHAPTERS = ["Data types", "Real uses", "Running it well"] as const;

export interface Lesson {
  chapter: (typeof CHAPTERS)[number];
  title: string;
  /** One sentence. */
  summary: string;
  /** Fills the store at the first visit, and after a reset. */
  setup?(store: Db): void;
  /** Runs the store on the `open` of engines/NAME.ts, which is fetched when the lesson is opened. */
  engine?: string;
  steps: Step[];
  challenge: Challenge;
  /** A whole Worker, with a Durable Object bound as BRINK. In the tests, `path` (or "/") must answer 200. */
  worker: { text: Prose; code: string; path?: string };
}

export interface Listed extends Lesson {
  id: string;
}
