// `brinkdb/redis` in runtimes with the `edge-light` condition.
import module from "../generated/engine.wasm?module";
import { edgePlatform } from "../runtime/platform.ts";
import type { AsyncDb } from "../stores/async-db.ts";
import { type RedisClient, type RedisOptions, redisOn } from "../stores/redis/open.ts";

export type { AsyncDb, RedisClient, RedisOptions };

/** A store in Redis, Valkey or Upstash. Closing it leaves `client` open. */
export function fromRedis(client: RedisClient, options?: RedisOptions): AsyncDb {
  return redisOn(edgePlatform(module), client, options);
}
