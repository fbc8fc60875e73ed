// `brinkdb/cloudflare`: a store in a Durable Object, shared by every Worker that has its binding.
export { type ConnectOptions, connect, type ReshardOptions, reshard } from "../stores/cloudflare/connect.ts";
export { BrinkObject } from "../stores/cloudflare/object.ts";
export type { ObjectOptions } from "../stores/cloudflare/options.ts";
export type { ReshardProgress } from "../stores/shards/layout.ts";
