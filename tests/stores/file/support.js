import { readdirSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { openFile } from "brinkdb/node";
import { start } from "../../cli/program.js";
import { temporaryFolder } from "../../support/process.js";
import { connectResp } from "../../support/resp.js";

const root = temporaryFolder();
let made = 0;

/** A path at which there is nothing yet. */
export const newPath = () => join(root, `${made++}`);

/** Enough to make the log due for compaction. */
export const FILLER = "x".repeat(1_100_000);

export async function withStore(dir, action, options) {
  const store = await openFile(dir, options);
  try {
    return await action(store);
  } finally {
    await store.close();
  }
}

/** The bytes of every file, by name. */
export function filesIn(dir) {
  const files = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(files.map(({ name }) => [name, readFileSync(join(dir, name))]));
}

/** The methods that all of Node's open files share, for a test to watch or to break. */
export const fileMethods = await open(import.meta.filename).then(async (file) => {
  await file.close();
  return Object.getPrototypeOf(file);
});

/** `brinkdb serve --dir`, for the length of one test. */
export async function serving(t, command, dir) {
  const server = start([...command, "serve", "--port", "0", "--dir", dir]);
  const kill = () => {
    server.child.kill("SIGKILL");
    return server.done;
  };
  t.after(kill);
  const [, port] = await server.expect(/listening on redis:\/\/127\.0\.0\.1:(\d+)\n/);
  return { ...server, kill, connect: () => connectResp({ host: "127.0.0.1", port: Number(port) }) };
}
