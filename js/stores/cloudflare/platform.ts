import module from "../../generated/engine.wasm";
import { edgePlatform, type Platform } from "../../runtime/platform.ts";

/** With no timer for upkeep, which would keep an object awake, and billed. */
export const platform: Platform = /* @__PURE__ */ edgePlatform(module);
