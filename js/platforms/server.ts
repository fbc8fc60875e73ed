import base64 from "../generated/engine-base64.js";
import type { Platform } from "../runtime/platform.ts";
import { serverPlatform } from "./buffer.ts";

export const platform: Platform = /* @__PURE__ */ serverPlatform(base64);
