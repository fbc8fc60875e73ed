// `brinkdb/lua` in browsers.
import { type Db, type Engine, type OpenOptions, openOn } from "../client/db.ts";
import base64 from "../generated/lua-base64.js";
import { browserPlatform } from "../runtime/platform.ts";

export * from "../index.ts";

const platform = /* @__PURE__ */ browserPlatform(base64);

/** Gives a durable store scripts, as its option `engine`. */
export const engine: Engine = { name: "lua", module: () => platform.module() };

/** Opens a store in this isolate's memory that runs Lua scripts. */
export function open(options?: OpenOptions): Db {
  return openOn(platform, options);
}
