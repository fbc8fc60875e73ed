// One writer for a folder. A claim is a listening Unix socket in it, so the kernel says whether its owner lives:
// no pid or clock is trusted, and it holds between containers that share the folder.
//
// Each contender puts up a claim under a new name, then looks for others. Of two, the later one sees the earlier,
// so they never both win; if both see each other, both withdraw and try again. A claim gets its name only once it
// listens, and no name is used twice, so one that refuses a connection is dead for good and can be removed.
import { Buffer } from "node:buffer";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { lstat, mkdtemp, readdir, realpath, rename, rm, rmdir, symlink, unlink } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { BrinkError } from "../../runtime/error.ts";
import { sleep } from "../../runtime/timers.ts";
import { codeOf } from "./disk.ts";

export type Unlock = () => Promise<void>;

const CLAIM = /^brink-[0-9a-f]{16}\.(lock|next)$/;
/** A socket's address holds 103 bytes on macOS, and a claim's name takes 28 of them. */
const MAX_FOLDER_BYTES = 75;
const ROUNDS = 50;
const BACK_OFF_MS = 40;

function locked(): BrinkError {
  return new BrinkError(
    "LOCKED",
    "another store has it open, in this process or another; close or stop that first",
  );
}

async function listen(path: string): Promise<Unlock> {
  const server = createServer((socket) => socket.destroy());
  // A cluster's worker would otherwise leave the socket to its primary.
  await once(server.listen({ path, exclusive: true }), "listening");
  server.on("error", () => {}).unref();
  return () => new Promise((resolve) => server.close(() => resolve()));
}

async function isAlive(path: string): Promise<boolean> {
  const socket = connect({ path });
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    const code = codeOf(error);
    if (code === "ECONNREFUSED" || code === "ENOENT") return false;
    // Its queue is full, or it has just hung up.
    if (code === "EAGAIN" || code === "ECONNRESET") return true;
    throw error;
  } finally {
    socket.on("error", () => {}).destroy();
  }
}

/** `near` is a path to `dir` that is short enough for a socket's address. */
async function liveClaims(dir: string, near: string): Promise<string[]> {
  const live: string[] = [];
  for (const name of await readdir(dir)) {
    if (!CLAIM.test(name) || !(await lstat(join(dir, name)).catch(() => undefined))?.isSocket()) continue;
    if (!(await isAlive(join(near, name)))) await rm(join(dir, name), { force: true });
    else if (name.endsWith(".lock")) live.push(name);
  }
  return live;
}

/** Nothing if it met a rival. */
async function claim(dir: string, near: string): Promise<Unlock | undefined> {
  const stem = `brink-${randomBytes(8).toString("hex")}`;
  const name = `${stem}.lock`;
  const stop = await listen(join(near, `${stem}.next`));
  const withdraw = async (): Promise<void> => {
    // If it stays, the next to open removes it.
    await unlink(join(dir, name)).catch(() => {});
    await stop();
  };
  try {
    await rename(join(dir, `${stem}.next`), join(dir, name));
    const live = await liveClaims(dir, near);
    if (live.length === 1 && live[0] === name) return withdraw;
  } catch (error) {
    // A rival may take it for dead in the moment before it listens.
    if (codeOf(error) !== "ENOENT") {
      await withdraw();
      throw error;
    }
  }
  await withdraw();
  return undefined;
}

async function contend(dir: string, near: string): Promise<Unlock> {
  let earlier: string[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const rivals = await liveClaims(dir, near);
    // One that has not withdrawn has won.
    if (rivals.some((name) => earlier.includes(name))) break;
    const unlock = rivals.length === 0 && (await claim(dir, near));
    if (unlock) return unlock;
    earlier = rivals;
    await sleep(BACK_OFF_MS * (0.5 + Math.random()));
  }
  throw locked();
}

/** Windows has no sockets in folders, but a pipe's name is taken atomically and ends with its process. */
async function lockByPipe(dir: string): Promise<Unlock> {
  const name = createHash("sha256").update((await realpath(dir)).toLowerCase());
  return listen(`\\\\.\\pipe\\brink-${name.digest("hex")}`).catch((error) => {
    throw codeOf(error) === "EADDRINUSE" ? locked() : error;
  });
}

export async function lock(dir: string): Promise<Unlock> {
  if (process.platform === "win32") return lockByPipe(dir);
  if (Buffer.byteLength(dir) <= MAX_FOLDER_BYTES) return contend(dir, dir);
  const holder = await mkdtemp(join(tmpdir(), "brink-"));
  const near = join(holder, "d");
  try {
    if (Buffer.byteLength(near) > MAX_FOLDER_BYTES)
      throw new Error("its path and that of TMPDIR are both too long for the lock; shorten one");
    await symlink(dir, near);
    return await contend(dir, near);
  } finally {
    await unlink(near).catch(() => {});
    await rmdir(holder).catch(() => {});
  }
}
