import { analytics, BrinkError, type Db, open, rateLimiter, sessions } from "brinkdb";
import { openFile, serve } from "brinkdb/node";
import { feedReplica, follow } from "brinkdb/replica";

const db: Db = open({ maxMemory: "32mb", eviction: "allkeys-lfu" });
export const value: string | null = db.get("key");
export const popped: [string | null, string[] | null] = [db.rpop("list"), db.rpop("list", 2)];
export const ranked: [number, number | null] = [db.zadd("board", 1, "ada"), db.zrank("board", "ada")];
export const codeOf = (error: unknown): string | undefined =>
  error instanceof BrinkError ? error.code : undefined;

const limiter = rateLimiter(db, { name: "api", algorithm: "token-bucket", limit: 10, window: "1m" });
export const allowed: boolean = (await limiter.limit("ada")).allowed;
export const id: string = (await sessions(db).create({ user: "ada" })).id;
export const views: number = (await analytics(db).count({ from: "2027-01-01", to: "2027-01-07" })).views;

// These fail to compile if the types have decayed to `any`.
// @ts-expect-error: a reply may be null
export const always: string = db.get("key");
// @ts-expect-error: there is no such algorithm
rateLimiter(db, { name: "api", algorithm: "guess", limit: 10, window: "1m" });
// @ts-expect-error: there is no such option
open({ maxMemroy: "32mb" });

const durable = await openFile("data", { maxMemory: "32mb" });
export const stored: string | null = await durable.get("key");
export const port: number = (await serve(durable, { port: 0 })).port;

const { port1, port2 } = new MessageChannel();
export const fed: Promise<void> = feedReplica(durable, port1);
export const replicated: string | null = follow(db, () => port2).get("key");
