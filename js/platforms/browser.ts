// Browsers. The engine is inlined, so a bundler needs no configuration.
import base64 from "../generated/engine-base64.js";
import { lazily, type Platform } from "../runtime/platform.ts";

const module = /* @__PURE__ */ lazily(() => {
  const binary = atob(base64);
  // `Uint8Array.from` with a callback is ten times slower.
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
});
export const platform: Platform = { module, maxMemory: "128mb", timers: true };
