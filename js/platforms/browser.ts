import base64 from "../generated/engine-base64.js";
import { browserPlatform, type Platform } from "../runtime/platform.ts";

export const platform: Platform = /* @__PURE__ */ browserPlatform(base64);
