// Runs a Worker in workerd itself, so that the caller owns the process and can kill it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import { root } from "../../../scripts/shell.js";
import { temporaryFolder, writeFiles } from "../../support/process.js";

const binary = createRequire(import.meta.url)("workerd").default;
const MODULES = ["engine.wasm", "lua.wasm"];

/** Each Worker is an isolate of its own. The first holds the objects, and all are bound to them. */
function configuration(classes, workers, texts, allow) {
  const names = Array.from({ length: workers }, (_, at) => `w${at}`);
  const bindings = Object.entries(classes).map(
    ([name, type]) =>
      `(name = "${name}", durableObjectNamespace = (className = "${type}", serviceName = "w0"))`,
  );
  bindings.push(...Object.entries(texts).map(([name, text]) => `(name = "${name}", text = "${text}")`));
  const modules = MODULES.map((name) => `(name = "${name}", wasm = embed "${name}")`);
  const namespaces = Object.values(classes).map(
    (type) => `(className = "${type}", uniqueKey = "${type}", enableSql = true)`,
  );
  const objects = `durableObjectNamespaces = [${namespaces}], durableObjectStorage = (localDisk = "disk"),`;
  const services = names.map(
    (name, at) => `(name = "${name}", worker = (
      modules = [(name = "worker.js", esModule = embed "worker.js"), ${modules}],
      ${at === 0 ? objects : ""} bindings = [${bindings}], compatibilityDate = "2026-01-01"))`,
  );
  const sockets = names.map(
    (name) => `(name = "${name}", address = "127.0.0.1:0", http = (), service = "${name}")`,
  );
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (sockets = [${sockets}], services = [${services},
      (name = "disk", disk = (path = "data", writable = true)), (name = "internet", network = (allow = ${JSON.stringify(allow)}))]);`;
}

/** Bundles `entry`, whose `classes` are `{ BINDING: "ClassName" }`. Each start of the result has the same disk. */
export async function prepare(
  entry,
  classes,
  { workers = 1, texts = {}, dist = join(root, "dist"), allow = [] } = {},
) {
  const cwd = temporaryFolder();
  await build({
    entryPoints: [entry],
    outfile: join(cwd, "worker.js"),
    bundle: true,
    format: "esm",
    target: "es2022",
    alias: {
      brinkdb: join(dist, "workerd.js"),
      "brinkdb/lua": join(dist, "lua-workerd.js"),
      "brinkdb/redis": join(dist, "redis-workerd.js"),
      ...Object.fromEntries(
        ["cloudflare", "hono", "http", "upstash"].map((name) => [
          `brinkdb/${name}`,
          join(dist, `${name}.js`),
        ]),
      ),
    },
    external: ["cloudflare:*", "*.wasm"],
  });
  for (const name of MODULES) copyFileSync(join(dist, name), join(cwd, name));
  mkdirSync(join(cwd, "data"));
  writeFiles(cwd, { "config.capnp": configuration(classes, workers, texts, allow) });
  return () => start(cwd, workers);
}

async function start(cwd, workers) {
  const stdio = ["ignore", "inherit", "pipe", "pipe"];
  const child = spawn(binary, ["serve", "config.capnp", "--control-fd=3"], { cwd, stdio });
  const exited = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  child.once("exit", () => process.off("exit", kill));
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const urls = [];
  for await (const line of createInterface(child.stdio[3])) {
    const { socket, port } = JSON.parse(line);
    urls[socket.slice(1)] = `http://127.0.0.1:${port}`;
    if (urls.filter(Boolean).length === workers) break;
  }
  if (urls.length === 0) throw new Error(`workerd exited:\n${await exited.then(() => log)}`);
  return {
    urls,
    /** Calls one of the Worker's actions. */
    async call(action, args = [], { worker = 0, signal } = {}) {
      const request = { method: "POST", body: JSON.stringify(args), signal };
      const response = await fetch(`${urls[worker]}/${encodeURIComponent(action)}`, request);
      if (!response.ok) throw new Error(`${await response.text()}\n${log.slice(-2000)}`);
      return response.json();
    },
    async kill() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
