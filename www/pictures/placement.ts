// Three ways to give keys to nodes. Positions run from 0 up to 1, clockwise.
import { type Db, ring } from "brinkdb";

export const SLOTS = 16_384;

export interface Stretch {
  node: string;
  from: number;
  to: number;
}

export interface Placement {
  stretches: Stretch[];
  keys: { node: string; position: number }[];
}

export function byModulo(nodes: readonly string[], slots: readonly number[]): Placement {
  const { length } = nodes;
  return {
    stretches: nodes.map((node, at) => ({ node, from: at / length, to: (at + 1) / length })),
    keys: slots.map((slot) => ({
      node: nodes[slot % length],
      position: ((slot % length) + slot / SLOTS) / length,
    })),
  };
}

/** Gives each node an equal number of slots, moving as few as it can, as a cluster's operator would. */
export function rebalanced(
  nodes: readonly string[],
  table: readonly string[] = Array(SLOTS).fill(""),
): string[] {
  const room = new Map(nodes.map((node, at) => [node, Math.floor((SLOTS + at) / nodes.length)]));
  const take = (node: string): boolean => {
    const left = room.get(node) ?? 0;
    room.set(node, left - 1);
    return left > 0;
  };
  return table.map((node) => take(node) && node).map((kept) => kept || (nodes.find(take) as string));
}

export function bySlots(table: readonly string[], slots: readonly number[]): Placement {
  const stretches: Stretch[] = [];
  for (const [slot, node] of table.entries()) {
    const last = stretches.at(-1);
    if (last?.node === node) last.to = (slot + 1) / SLOTS;
    else stretches.push({ node, from: slot / SLOTS, to: (slot + 1) / SLOTS });
  }
  return { stretches, keys: slots.map((slot) => ({ node: table[slot], position: slot / SLOTS })) };
}

export function byRing(
  members: readonly { name: string; store: Db; weight?: number }[],
  keys: readonly string[],
  points: number,
): Placement {
  const stores = ring(members, { points });
  const all = stores.points();
  return {
    stretches: all.map(({ name, position }, at) => ({
      node: name,
      from: at > 0 ? all[at - 1].position : all[all.length - 1].position - 1,
      to: position,
    })),
    keys: keys.map((key) => stores.locate(key)).map(({ name, position }) => ({ node: name, position })),
  };
}

export function shareOf(node: string, { keys }: Placement): number {
  return keys.filter((key) => key.node === node).length / keys.length;
}
