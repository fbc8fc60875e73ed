// A site on a sharded store is counted in lanes: whole sites of their own, each on another shard, that are merged
// when read. Lane 0 is the one that every store has.
//
// A reshard moves lanes as they are, and notes them in the site's list. A visitor may then be in several, so
// counters are united, never added.
import type { Placement } from "../../client/store.ts";
import { utf8 } from "../../runtime/writer.ts";

/** Every query reads all lanes, so more would cost more than they give. */
const MAX_LANES = 64;
const LANE_KEY = /^(views:\{[^:{}]+):([1-9]\d{0,5})\}:(-?\d+:|memory$)/;

export function lanePrefix(prefix: string, lane: number | string): string {
  return Number(lane) === 0 ? prefix : `${prefix.slice(0, -2)}:${lane}}:`;
}

/** A hash whose fields are the lanes that earlier counts of shards wrote to. */
export function laneList(prefix: string): string {
  return `${prefix}lanes`;
}

export function laneOfKey(key: string): { list: string; lane: string } | undefined {
  const [, site, lane] = LANE_KEY.exec(key) ?? [];
  return lane === undefined ? undefined : { list: laneList(`${site}}:`), lane };
}

/** The prefixes that views go to now: the first lane that falls on each shard. */
export function currentLanes(prefix: string, placement: Placement | undefined): string[] {
  if (placement === undefined) return [prefix];
  const byShard = new Map<number, string>();
  for (let lane = 0; byShard.size < Math.min(placement.shards, MAX_LANES); lane++) {
    const own = lanePrefix(prefix, lane);
    const shard = placement.shardOf(utf8(own));
    if (!byShard.has(shard)) byShard.set(shard, own);
  }
  return [...byShard.values()];
}

/** A visitor keeps to one lane, which keeps the lanes' counters small. No count depends on that. */
export function laneFor(visitor: string, lanes: number): number {
  if (visitor === "") return Math.floor(Math.random() * lanes);
  let hash = 0;
  for (let at = 0; at < visitor.length; at++) hash = Math.imul(hash ^ visitor.charCodeAt(at), 0x9e3779b1);
  return Math.floor(((hash >>> 0) * lanes) / 2 ** 32);
}
