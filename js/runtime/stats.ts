export interface Stats {
  keys: number;
  /** Keys with a time to live. */
  expiring: number;
  /** What keys and values take. This is what `maxMemory` bounds. */
  usedBytes: number;
  /** What deleted values take while they are being freed. */
  freeingBytes: number;
  /** The size of the wasm memory, which never shrinks. */
  wasmBytes: number;
  maxMemory: number;
  commands: number;
  hits: number;
  misses: number;
  expired: number;
  evicted: number;
}
