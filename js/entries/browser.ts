// Browsers. The engine is inlined, so a bundler needs no configuration.
import { type Db, type OpenOptions, openOn } from "../client/db.ts";
import base64 from "../generated/engine-base64.js";
import { lazily, type Platform } from "../runtime/platform.ts";

export * from "../index.ts";

const module = /* @__PURE__ */ lazily(() => {
  const binary = atob(base64);
  // `Uint8Array.from` with a callback is ten times slower.
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
});
const platform: Platform = { module, maxMemory: "128mb", timers: true };

/** Opens a store in this isolate's memory. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
