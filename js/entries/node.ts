// Node, Deno and Bun. The engine is inlined, so it needs no file access and survives any bundler.
import { Buffer } from "node:buffer";
import { type Db, type OpenOptions, openOn } from "../client/db.ts";
import base64 from "../generated/engine-base64.js";
import { lazily, type Platform } from "../runtime/platform.ts";

export * from "../index.ts";

const module = /* @__PURE__ */ lazily(() => Buffer.from(base64, "base64"));
const platform: Platform = { module, maxMemory: "512mb", timers: true };

/** Opens a store in this isolate's memory. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
