// A durable store whose storage is a few arrays. `Host` is not exported, so it is bundled from the source.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const { outputFiles } = await build({
  stdin: {
    resolveDir: fileURLToPath(new URL("../../js", import.meta.url)),
    contents: `
      export { startEngine } from "./client/db.ts";
      export { Connection } from "./client/connection.ts";
      export { platform } from "./platforms/server.ts";
      export { asyncDb } from "./stores/async-db.ts";
      export { Host } from "./stores/host.ts";
    `,
  },
  bundle: true,
  format: "esm",
  platform: "node",
  target: "es2022",
  write: false,
});
const source = `${outputFiles[0].text}\n//# sourceURL=host-bundle.js`;
const { startEngine, platform, asyncDb, Connection, Host } = await import(
  `data:text/javascript;base64,${Buffer.from(source).toString("base64")}`
);

export class MemoryStorage {
  snapshot = [];
  /** Commits, as `{ position, bytes }`. */
  log = [];

  readSnapshot() {
    return this.snapshot;
  }

  readLog() {
    return this.log.map(({ bytes }) => bytes);
  }

  append(position, bytes) {
    this.log.push({ position, bytes });
  }

  dropTail(count) {
    const last = this.log.at(-1);
    last.bytes = last.bytes.subarray(0, last.bytes.length - count);
  }

  startSnapshot(position) {
    const chunks = [];
    return {
      write: (chunk) => void chunks.push(chunk),
      publish: () => {
        this.snapshot = chunks;
        this.log = this.log.filter((commit) => commit.position > position);
      },
      discard() {},
    };
  }
}

export function newHost(storage, { compactAfter, timers = true, ...options } = {}) {
  return new Host(startEngine({ ...platform, timers }, options), storage, compactAfter);
}

export { asyncDb, Connection };

export async function openHosted(storage, options) {
  return asyncDb(await newHost(storage, options).open());
}
