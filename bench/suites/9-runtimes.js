// The same few jobs in each runtime, and on each store. bench/runtimes/ has the programs.
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import Redis from "ioredis";
import { prepare } from "../../tests/stores/cloudflare/workerd.js";
import { launchProfile } from "../../tests/support/chromium.js";
import { run, temporaryFolder } from "../../tests/support/process.js";
import { startRedis } from "../../tests/support/redis.js";
import { load, resolve } from "../installed.js";
import { onStore } from "../runtimes/jobs.js";

const program = (name) => join(import.meta.dirname, "../runtimes", name);
const dist = () => dirname(resolve("brinkdb"));

async function inServer(runtime, command, ...flags) {
  return JSON.parse(await run(command, [...flags, program("server.js"), runtime, temporaryFolder()]));
}

async function inWorkerd() {
  const start = await prepare(program("worker.js"), { BRINK: "BrinkObject" }, { dist: dist() });
  const workerd = await start();
  const rows = [...(await workerd.call("onStore")), ...(await workerd.call("inMemory"))];
  await workerd.kill();
  return rows;
}

async function inChromium() {
  const { outputFiles } = await build({
    entryPoints: [program("page.js")],
    bundle: true,
    format: "esm",
    write: false,
    alias: { brinkdb: join(dist(), "browser.js"), "brinkdb/browser": join(dist(), "indexeddb.js") },
  });
  const server = createServer(({ url }, response) => {
    const isScript = url === "/page.js";
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(isScript ? outputFiles[0].text : '<script type="module" src="/page.js"></script>');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const browser = await launchProfile(temporaryFolder());
  try {
    const tab = await browser.newPage();
    await tab.goto(`http://127.0.0.1:${server.address().port}/`);
    await tab.waitForFunction("globalThis.measure !== undefined");
    return await tab.evaluate("measure()");
  } finally {
    await browser.close();
  }
}

async function nodeStores(brink) {
  const [{ openFile }, { fromRedis }] = [await load("brinkdb/node"), await load("brinkdb/redis")];
  const redis = await startRedis();
  return [
    ...(await onStore("Memory", brink.open(), brink)),
    ...(await onStore("Folder", await openFile(temporaryFolder()), brink)),
    ...(await onStore("Redis, through ioredis", fromRedis(new Redis(redis.url)), brink)),
  ];
}

export const cases = {
  "stores in Node": nodeStores,
  "runtime: Node": () => inServer("Node", process.execPath),
  "runtime: Deno": () =>
    inServer("Deno", "deno", "run", "--no-lock", "--unstable-kv", "-R", "-W", "-E", "-S"),
  "runtime: Bun": () => inServer("Bun", "bun", "--no-install"),
  "runtime: workerd": inWorkerd,
  "runtime: Chromium": inChromium,
};
