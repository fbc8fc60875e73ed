// What every entry exports beside its own `open`.
export type { BigKey, BigKeysOptions } from "./client/big-keys.ts";
export type { Db, Engine, Eviction, OpenOptions } from "./client/db.ts";
export type { Pipeline, Settled } from "./client/pipeline.ts";
export type { KeyScanOptions, ScanOptions } from "./client/scan.ts";
export type { Store } from "./client/store.ts";
export type { Subscribe, Unsubscribe } from "./client/subscription.ts";
export type { Argument, BytesReply, Cancel, Fields, Reply } from "./client/types.ts";
export { type Analytics, analytics } from "./patterns/analytics/analytics.ts";
export type * from "./patterns/analytics/types.ts";
export { type Cache, cache } from "./patterns/cache/cache.ts";
export type * from "./patterns/cache/types.ts";
export {
  type Inventory,
  type InventoryOptions,
  inventory,
  type Reservation,
  type StockCounts,
} from "./patterns/inventory.ts";
export type { Codec } from "./patterns/json.ts";
export { type BoardEntry, type Leaderboard, leaderboard } from "./patterns/leaderboard/leaderboard.ts";
export type { BoardPeriod } from "./patterns/leaderboard/periods.ts";
export type { LeaderboardOptions } from "./patterns/leaderboard/settings.ts";
export { limitAll, type RateLimiter, rateLimiter, type WaitOptions } from "./patterns/limiter/limiter.ts";
export type { LimitResult } from "./patterns/limiter/result.ts";
export type { Algorithm, LimiterOptions, LimitRule } from "./patterns/limiter/rule.ts";
export type { Lease } from "./patterns/locks/lease.ts";
export { type AcquireOptions, type Locks, type LocksOptions, locks } from "./patterns/locks/locks.ts";
export type { Job } from "./patterns/queue/job.ts";
export { type Queue, queue } from "./patterns/queue/queue.ts";
export type * from "./patterns/queue/types.ts";
export type { QueueWorker } from "./patterns/queue/worker.ts";
export { type Ring, type RingMember, type RingOptions, ring } from "./patterns/ring/ring.ts";
export {
  type ListedSession,
  type Session,
  type SessionOptions,
  type Sessions,
  sessions,
} from "./patterns/sessions.ts";
export { BrinkError } from "./runtime/error.ts";
export type { Duration, Size } from "./runtime/options.ts";
export type { Stats } from "./runtime/stats.ts";
export type { SnapshotSource } from "./runtime/transfer.ts";
export type { AsyncDb } from "./stores/async-db.ts";
