// Node, Deno and Bun. The engine is inlined, so it needs no file access and survives any bundler.
import { Buffer } from "node:buffer";
import base64 from "../generated/engine-base64.js";
import { lazily, type Platform } from "../runtime/platform.ts";

const module = /* @__PURE__ */ lazily(() => Buffer.from(base64, "base64"));
export const platform: Platform = { module, maxMemory: "512mb", timers: true };
