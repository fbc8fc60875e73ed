// Commands from a pipe or a file, one a line.
import { Buffer } from "node:buffer";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import type { Store } from "../client/store.ts";
import { printable } from "./format.ts";
import { complain, print } from "./output.ts";
import { Session } from "./session.ts";
import { toBytes } from "./split.ts";

const MAX_LINE_MB = 64;
/** Read as Latin-1, like the lines, which keeps every byte as it is. */
const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;

/** Runs every line, names those that fail, and resolves to the exit status. */
export async function runPipe(store: Store, isRaw: boolean): Promise<number> {
  const { stdin, stdout } = process;
  const session = new Session(store, {
    show: (value) => print(value, isRaw),
    text: (text) => void stdout.write(text),
    clear: () => {},
  });
  let [number, status] = [0, 0];
  const fail = (message: string, line = number): void => {
    complain(`line ${line}: ${printable(toBytes(message))}`);
    status = 1;
  };

  const lines = createInterface({ input: stdin.setEncoding("latin1"), crlfDelay: Number.POSITIVE_INFINITY });
  let [received, unended] = [0, 0];
  lines.on("line", () => {
    received++;
    unended = 0;
  });
  stdin.prependListener("data", (chunk: string) => {
    unended += chunk.length;
    if (unended <= MAX_LINE_MB * 2 ** 20) return;
    fail(`a line may hold at most ${MAX_LINE_MB} MB`, received + 1);
    lines.close();
    stdin.destroy();
  });
  // The event loop runs dry only under a command that waits with no timeout.
  const giveUp = (): void => {
    fail("this would wait for ever, since the store has no other client");
    session.cancel();
    // Something must be pending, or the process would end before a second such line is noticed.
    setTimeout(() => {});
  };
  process.on("beforeExit", giveUp);

  for await (const line of lines) {
    number++;
    try {
      const error = await session.run(Buffer.from(line.replace(BYTE_ORDER_MARK, ""), "latin1"));
      if (error !== undefined) fail(error);
    } catch (error) {
      fail((error as Error).message);
    }
    if (session.ended) break;
    if (stdout.writableNeedDrain) await once(stdout, "drain");
  }
  if (session.inTransaction) fail("the input ends before EXEC, so the transaction did not run");
  process.off("beforeExit", giveUp);
  session.close();
  stdin.destroy();
  return status;
}
