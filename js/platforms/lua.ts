// The Lua build in Node, Deno and Bun.
import type { Engine } from "../client/db.ts";
import base64 from "../generated/lua-base64.js";
import type { Platform } from "../runtime/platform.ts";
import { serverPlatform } from "./buffer.ts";

/** @internal */
export const platform: Platform = /* @__PURE__ */ serverPlatform(base64);

/** Gives a durable store scripts, as its option `engine`. */
export const engine: Engine = { name: "lua", module: () => platform.module() };
