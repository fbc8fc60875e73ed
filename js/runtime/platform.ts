/** What differs between runtimes. Each entry in js/entries/ supplies one. */
export interface Platform {
  /** The compiled engine. */
  module(): WebAssembly.Module;
  maxMemory: string;
  /** False where a timer dies with its request. Commands then do all the upkeep. */
  timers: boolean;
}

/** Compiles the engine at its first use, and once. */
export function lazily(bytes: () => Uint8Array<ArrayBuffer>): () => WebAssembly.Module {
  let module: WebAssembly.Module | undefined;
  return () => (module ??= new WebAssembly.Module(bytes()));
}

/** Cloudflare Workers and their like: 128 MB an isolate, for JavaScript and wasm together. */
export function edgePlatform(module: WebAssembly.Module): Platform {
  return { module: () => module, maxMemory: "32mb", timers: false };
}
