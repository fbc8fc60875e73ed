// Objects that share an isolate share its 128 MB. Those used least lately give up their engines to make room.
//
// Only numbers and synchronous calls pass between objects: each has its own timers, promises and storage.
import { BrinkError } from "../../runtime/error.ts";
import { sleep } from "../../runtime/timers.ts";

/** The rest is for requests, replies, the user's code, and engines that await the garbage collector. */
export const BUDGET = 64 * 1024 * 1024;
/** The runtime drops objects without a word, even in mid-call, so a busy one shows this often that it lives. */
export const PULSE_MS = 200;
const GONE_MS = 10 * PULSE_MS;
const POLL_MS = 5;
/** How long an object holds back new calls after another last asked for its room. */
const YIELD_MS = 4 * POLL_MS;
const PATIENCE_MS = 5000;

export interface Tenant {
  /** What its engine takes, or soon will. */
  readonly bytes: number;
  readonly isBusy: boolean;
  usedAt: number;
  yieldsUntil: number;
  unload(): void;
}

/** The one used least lately comes first. */
const tenants = new Set<Tenant>();
let total = 0;
const counted = new WeakMap<Tenant, number>();

/** Records a tenant's size, and that it has just been used. */
export function account(tenant: Tenant): void {
  const { bytes } = tenant;
  total += bytes - (counted.get(tenant) ?? 0);
  counted.set(tenant, bytes);
  tenant.usedAt = Date.now();
  tenants.delete(tenant);
  if (bytes > 0) tenants.add(tenant);
}

/** Unloads idle objects until `more` bytes fit. An object that is alone always fits: `maxMemory` bounds it. */
export function tryRoom(tenant: Tenant, more: number): boolean {
  const now = Date.now();
  if (now < tenant.yieldsUntil) return false;
  for (const other of tenants) {
    if (total + more <= BUDGET) return true;
    if (other === tenant || (other.isBusy && now - other.usedAt < GONE_MS)) continue;
    other.unload();
    account(other);
  }
  return total + more <= BUDGET || total === (counted.get(tenant) ?? 0);
}

/** Asks busy objects to pause, and waits a moment for them. */
export async function askForRoom(tenant: Tenant, more: number, since: number): Promise<void> {
  const now = Date.now();
  if (now - since > PATIENCE_MS)
    throw new BrinkError("OVERLOADED", "other objects in the same isolate are using all of its memory");
  // One that is giving way asks nothing of others, so two never hold each other back.
  let short = now < tenant.yieldsUntil ? 0 : total + more - BUDGET;
  for (const other of tenants) {
    if (short <= 0) break;
    if (other === tenant) continue;
    other.yieldsUntil = now + YIELD_MS;
    short -= other.bytes;
  }
  await sleep(POLL_MS);
}
