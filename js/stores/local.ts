// The engine of a store that runs in this process, for what serves or replicates it.
import { type Channel, channelOf, type Store } from "../client/store.ts";
import { invalid } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import type { Keeper } from "./keeper.ts";

/** A durable store has a keeper too. */
export function engineOf(owner: string, store: Store): { instance: Instance; keeper?: Keeper } {
  const channel: Channel & { backend?: { instance?: Instance; keeper?: Keeper } } = channelOf(owner, store);
  const { instance, keeper } = channel.backend ?? { instance: channel.instance };
  if (!instance || (channel.backend && !keeper))
    throw invalid(`${owner} needs a store whose engine runs in this process`);
  return { instance, keeper };
}
