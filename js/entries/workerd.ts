// Cloudflare Workers, which cannot compile bytes: their bundler imports the module.
import { type Db, type OpenOptions, openOn } from "../client/db.ts";
import module from "../generated/engine.wasm";
import { edgePlatform } from "../runtime/platform.ts";

export * from "../index.ts";

const platform = /* @__PURE__ */ edgePlatform(module);

/** Opens a store in this isolate's memory. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
