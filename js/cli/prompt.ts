// The prompt on a terminal.
import process from "node:process";
import { createInterface, type Interface } from "node:readline";
import type { Store } from "../client/store.ts";
import { sleep } from "../runtime/timers.ts";
import { complete, hint } from "./assist.ts";
import { HISTORY_LINES, History, holdsPassword } from "./history.ts";
import { complain, print } from "./output.ts";
import { Session } from "./session.ts";
import { toBytes } from "./split.ts";

const ERASE_RIGHT = "\x1b[K";
const CLEAR_SCREEN = "\x1b[H\x1b[2J";

/** The prompt stays on the terminal when replies are sent elsewhere. */
const terminal = process.stdout.isTTY ? process.stdout : process.stderr;

/** Draws the hint after the cursor once a key has been handled, and erases it before the next is. */
function showHints(editor: Interface, isWaiting: () => boolean): void {
  let shown = false;
  process.stdin.prependListener("keypress", () => {
    if (shown) terminal.write(ERASE_RIGHT);
    shown = false;
  });
  process.stdin.on("keypress", () => {
    if (!isWaiting() || editor.cursor < editor.line.length) return;
    const text = hint(editor.line).slice(0, Math.max(0, terminal.columns - editor.getCursorPos().cols - 1));
    shown = text !== "";
    if (shown) terminal.write(`\x1b[2m${text}\x1b[22m\x1b[${text.length}D`);
  });
}

export async function runPrompt(store: Store, isRaw: boolean, version: string, dir?: string): Promise<void> {
  const where = dir ? `on ${dir}: each write is saved` : "in memory: the data ends when you leave";
  terminal.write(`Brink ${version}, ${where}. Type HELP to begin.\n`);
  const history = new History(complain);
  const editor = createInterface({
    input: process.stdin,
    output: terminal,
    completer: complete,
    history: history.earlier,
    historySize: HISTORY_LINES,
  });
  /** Lines that were entered while another ran, as in a paste. */
  const entered: string[] = [];
  let [running, closed] = [false, false];

  const ask = (): void => {
    editor.setPrompt(session.prompt);
    editor.prompt(true);
  };
  const session = new Session(store, {
    show(value) {
      // A message takes the place of the line being typed, which is then drawn again below it.
      if (!running) terminal.write(`\r${ERASE_RIGHT}`);
      print(value, isRaw);
      if (!running) ask();
    },
    text: (text) => void process.stdout.write(text),
    clear: () => void terminal.write(CLEAR_SCREEN),
  });

  const runEntered = async (): Promise<void> => {
    running = true;
    editor.setPrompt("");
    while (entered.length > 0 && !session.ended) {
      await session.run(toBytes(entered.shift() as string)).catch((error: Error) => complain(error.message));
    }
    running = false;
    if (session.ended) editor.close();
    else if (!closed) ask();
  };

  editor.on("history", (lines: string[]) => {
    if (holdsPassword(lines[0] ?? "")) lines.shift();
  });
  editor.on("line", (line) => {
    history.add(line);
    entered.push(line);
    if (!running) void runEntered();
  });
  editor.on("SIGINT", () => {
    const hadText = editor.line !== "";
    editor.write(null, { ctrl: true, name: "e" });
    editor.write(null, { ctrl: true, name: "u" });
    entered.length = 0;
    const cancelled = (running || !hadText) && session.cancel();
    terminal.write(
      cancelled || hadText ? "^C\n" : `\n(QUIT or Ctrl-D leaves${dir ? "" : ", and drops the data"})\n`,
    );
    if (!running) ask();
  });
  if (process.env.TERM !== "dumb" && terminal.isTTY) showHints(editor, () => !running && !closed);

  ask();
  await new Promise((resolve) => editor.once("close", resolve));
  closed = true;
  if (!session.ended) terminal.write("\n");
  // Lines that came together with Ctrl-D still run, unless one of them blocks.
  while (running && !session.isBlocked) await sleep(1);
  entered.length = 0;
  session.close();
}
