// Several stores as one, for a cache.
import { CHANNEL, channelOf, type Store } from "../../client/store.ts";
import { BrinkError, invalid, kindOf } from "../../runtime/error.ts";
import {
  callback,
  type Duration,
  duration,
  known,
  text,
  wellFormed,
  wholeNumber,
} from "../../runtime/options.ts";
import type { Spreader } from "../cache/steps.ts";
import { CIRCUMFERENCE, Circle, hash, MAX_STORES, type Share } from "./circle.ts";
import { Crew } from "./crew.ts";
import { Member, type Timing } from "./member.ts";
import { Spread } from "./spread.ts";

/** They are sorted at an isolate's first call. */
const MAX_POINTS = 262_144;

export interface RingMember {
  store: Store;
  /** Sets its place on the ring, and must always mean the same store. */
  name: string;
  /** Its share of the keys, beside the others'. Default 1. */
  weight?: number;
}

export interface RingOptions {
  /** A store that takes longer over one call counts as down. Default `"1s"`. */
  timeout?: Duration;
  /** Points on the ring for a weight of 1. More give more even shares. Default 256. */
  points?: number;
  /** The time in milliseconds, in place of `Date.now`. */
  clock?: () => number;
}

export interface Ring extends Store {
  /** The name of a key's store, and the key's position on the ring, from 0 up to 1. */
  locate(key: string): { name: string; position: number };
  /** All points, clockwise. A key belongs to the first at or after its position. */
  points(): { name: string; position: number }[];
  /** The names of the stores that this isolate takes to be down. */
  down(): string[];
}

function checkMember(item: Store | RingMember, at: number, points: number, timing: Timing): [Member, Share] {
  const isBare = typeof item !== "object" || item === null || CHANNEL in item;
  const listed = isBare ? { store: item as Store, name: String(at) } : item;
  const {
    store,
    name,
    weight = 1,
  } = known<RingMember>("a ring's member", listed, ["store", "name", "weight"]);
  if (!store?.[CHANNEL]) throw invalid(`a ring is made of stores, such as open(), not ${kindOf(store)}`);
  const channel = channelOf("cache", store);
  if ("spread" in channel) throw invalid("a ring cannot be a member of a ring");
  if (typeof weight !== "number" || !(weight > 0)) throw invalid("weight must be a number above 0");
  const id = hash(text("name", name));
  return [new Member(id, name, channel, timing), [id, Math.max(Math.round(weight * points), 1)]];
}

/** Spreads a cache over `stores` by consistent hashing. A store without a name is named by its index. */
export function ring(stores: readonly (Store | RingMember)[], options: RingOptions = {}): Ring {
  if (!Array.isArray(stores)) throw invalid(`ring takes an array of stores, not ${kindOf(stores)}`);
  wholeNumber("the number of a ring's stores", stores.length, 1, MAX_STORES);
  const {
    timeout = "1s",
    points = 256,
    clock = Date.now,
  } = known("ring", options, ["timeout", "points", "clock"]);
  callback("clock", clock);
  wholeNumber("points", points, 1, MAX_POINTS);
  const timing = { timeout: duration("timeout", timeout), now: () => Math.floor(clock()) };
  const checked = Array.from(stores, (item, at) => checkMember(item, at, points, timing));
  const members = checked.map(([member]) => member);
  for (const [at, { id, name, channel }] of members.entries()) {
    const twin = members.slice(0, at).find((other) => other.id === id || other.channel === channel);
    if (twin?.id === id) throw invalid(`the names "${twin.name}" and "${name}" have one place on the ring`);
    if (twin) throw invalid(`"${twin.name}" and "${name}" are the same store`);
  }
  const circle = new Circle(checked.map(([, share]) => share));
  if (circle.shares.reduce((sum, [, count]) => sum + count, 0) > MAX_POINTS)
    throw invalid(`the weights of a ring may add up to at most ${Math.floor(MAX_POINTS / points)}`);

  const names = new Map(members.map(({ id, name }) => [id, name]));
  const place = (id: number | undefined, position: number) => ({
    name: names.get(id as number) as string,
    position: position / CIRCUMFERENCE,
  });
  const spreader: Spreader = {
    admit(pattern) {
      if (pattern === "cache") return;
      throw new BrinkError(
        "UNSUPPORTED",
        `${pattern} cannot use a ring, which may lose keys and is only for cache`,
      );
    },
    spread: (settings) => new Spread(new Crew(members, circle, timing, settings)),
  };
  return {
    [CHANNEL]: spreader,
    locate: (key) => place(circle.keepers(wellFormed("key", key))[0], hash(key)),
    points: () => circle.points().map(([id, position]) => place(id, position)),
    down: () => members.filter(({ fault }) => fault).map(({ name }) => name),
  };
}
