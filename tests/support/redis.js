// A real redis-server for tests and benchmarks to compare with.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const HOST = "127.0.0.1";
const ATTEMPTS = 5;

export async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Starts an empty server that saves nothing. `args` are more of redis-server's own arguments.
 * Resolves to `{ host, port, url, pid, dir, log, stop(), restart() }` once it accepts connections. `log` is what it
 * printed by then. `restart` kills it, and starts it again with the same port and folder.
 */
export async function startRedis(args = [], program = "redis-server") {
  for (let attempt = 1; ; attempt++) {
    try {
      return await launch(program, await freePort(), args);
    } catch (error) {
      // Another process can take the port between our finding it and the server's binding it.
      if (attempt === ATTEMPTS || !error.message.includes("Address already in use")) throw error;
    }
  }
}

async function launch(program, port, args, dir = mkdtempSync(join(tmpdir(), "brink-redis-"))) {
  const options = ["--bind", HOST, "--port", String(port), "--dir", dir, "--save", "", ...args];
  const child = spawn(program, options, { stdio: ["ignore", "pipe", "pipe"] });
  const closed = new Promise((resolve) => child.once("close", resolve));
  const kill = () => {
    child.kill("SIGKILL");
    rmSync(dir, { recursive: true, force: true });
  };
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await closed;
  };

  let log = "";
  try {
    await new Promise((resolve, reject) => {
      const read = (chunk) => {
        log += chunk;
        if (log.includes("Ready to accept connections")) resolve();
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.once("error", reject);
      closed.then(() => reject(new Error(`${program} did not start:\n${log}`)));
    });
  } catch (error) {
    await stop();
    throw error;
  }
  const server = { host: HOST, port, url: `redis://${HOST}:${port}`, pid: child.pid, dir, log, stop };
  server.restart = async () => {
    process.off("exit", kill);
    child.kill("SIGKILL");
    await closed;
    Object.assign(server, await launch(program, port, args, dir));
  };
  return server;
}
