// `brinkdb/lua` in runtimes with the `edge-light` condition.
import { type Db, type Engine, type OpenOptions, openOn } from "../client/db.ts";
import module from "../generated/lua.wasm?module";
import { edgePlatform } from "../runtime/platform.ts";

export * from "../index.ts";

const platform = /* @__PURE__ */ edgePlatform(module);

/** Gives a durable store scripts, as its option `engine`. */
export const engine: Engine = { name: "lua", module: () => platform.module() };

/** Opens a store in this isolate's memory that runs Lua scripts. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
