import { Buffer } from "node:buffer";
import base64 from "../generated/engine-base64.js";
import { type Platform, serverPlatform } from "../runtime/platform.ts";

export const platform: Platform = /* @__PURE__ */ serverPlatform(() => Buffer.from(base64, "base64"));
