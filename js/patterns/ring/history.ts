// Which other lists of stores a cache has been used with, and when.
//
// Each store has a sorted set of lists, scored by era. An isolate's era is its clock, raised above every other list's
// that it has seen, so a later list has a later era whatever the clocks say. An entry carries the era of its making.
// If a list that has been in use since gives the key another owner, the entry may have missed an invalidation.
import { ZADD, ZRANGE, ZREMRANGEBYRANK } from "../../generated/commands.ts";
import { sleep } from "../../runtime/timers.ts";
import { keyPrefix } from "../names.ts";
import { Circle, type Share } from "./circle.ts";
import type { Crew } from "./crew.ts";
import type { Member } from "./member.ts";

/** An isolate reads the lists this often, and renews its own if that is older. */
const PERIOD_MS = 10_000;
/** So a list may be in use for this long after its era. */
const LINGER_MS = 2 * PERIOD_MS;
const KEPT_LISTS = 16;

interface Rival {
  readonly circle: Circle;
  /** What isolates with this list invalidated may still be in entries up to this era. */
  until: number;
}

/** A list, behind the id that it gave the store. */
type Row = readonly [listing: string, era: number];

export class History {
  era = 0;
  readonly #crew: Crew;
  readonly #key: string;
  readonly #own: string;
  #rivals = new Map<string, Rival>();
  /** Nothing is trusted up to this era. */
  #floor = -1;
  #readAt = Number.NEGATIVE_INFINITY;
  #reading: { done: Promise<void>; until: number } | undefined;

  constructor(crew: Crew) {
    this.#crew = crew;
    this.#key = `${keyPrefix("~ring", crew.settings.name)}lists`;
    this.#own = JSON.stringify(crew.circle.shares);
  }

  async catchUp(): Promise<void> {
    const { timing } = this.#crew;
    const now = timing.now();
    if (Math.abs(now - this.#readAt) < PERIOD_MS) return;
    const patience = 2 * timing.timeout;
    if (this.#reading && now < this.#reading.until) {
      // Each has a timer of its own: on Workers, the reading dies with the request that began it.
      const reading = this.#reading;
      await sleep(reading.until - now, undefined, reading.done);
      if (Math.abs(now - this.#readAt) < PERIOD_MS) return;
      if (this.#reading === reading) this.#reading = undefined;
      return this.catchUp();
    }
    const done = this.#read(now);
    this.#reading = { done: done.catch(() => {}), until: now + patience };
    await done;
    this.#reading = undefined;
  }

  /** Those of `witnesses` that can speak for an entry of this era. Null if it cannot be trusted at all. */
  vet(key: string, era: number, witnesses: Member[]): Member[] | null {
    if (era <= this.#floor) return null;
    let trusted = witnesses;
    for (const { circle, until } of this.#rivals.values()) {
      if (era > until) continue;
      if (circle.keepers(key)[0] !== this.#crew.circle.keepers(key)[0]) return null;
      trusted = trusted.filter(({ id }) => circle.has(id));
    }
    return trusted.length > 0 || witnesses.length === 0 ? trusted : null;
  }

  async #read(now: number): Promise<void> {
    const crew = this.#crew;
    const answers = await Promise.all(crew.members.map((member) => this.#rowsOf(member)));
    let [oldestOwn, newestOwn, newestOther] = [Number.POSITIVE_INFINITY, 0, 0];
    for (const [at, member] of crew.members.entries()) {
      const rows = answers[at];
      if (!rows) continue;
      const listing = this.#listing(member);
      const own = rows.find(([text]) => text === listing)?.[1] ?? 0;
      [oldestOwn, newestOwn] = [Math.min(oldestOwn, own), Math.max(newestOwn, own)];
      for (const row of rows.filter(([text]) => text !== listing)) {
        newestOther = Math.max(newestOther, row[1]);
        this.#note(member, row);
      }
      if (rows.length >= KEPT_LISTS) this.#floor = Math.max(this.#floor, (rows[0] as Row)[1] - 1);
    }
    for (const [list, { until }] of this.#rivals) if (until <= this.#floor) this.#rivals.delete(list);
    if (newestOwn === 0 || oldestOwn <= Math.max(newestOther, now - PERIOD_MS)) {
      const era = Math.max(now, newestOwn, newestOther + 1);
      await Promise.all(
        crew.members.map((member) =>
          crew.call(
            member,
            [ZADD, this.#key, "GT", era, this.#listing(member)],
            [ZREMRANGEBYRANK, this.#key, 0, -KEPT_LISTS - 1],
          ),
        ),
      );
      this.era = era;
    } else this.era = oldestOwn;
    // If nobody answered, nothing was learnt.
    if (answers.some(Boolean)) this.#readAt = now;
  }

  #listing({ id }: Member): string {
    return `${id} ${this.#own}`;
  }

  /** Oldest first. */
  async #rowsOf(member: Member): Promise<Row[] | undefined> {
    const reply = await this.#crew.call(member, [ZRANGE, this.#key, 0, -1, "WITHSCORES"]);
    const flat = (reply as unknown[] | undefined)?.flat();
    return flat?.flatMap((text, at): Row[] => (at % 2 === 0 ? [[String(text), Number(flat[at + 1])]] : []));
  }

  #note(member: Member, [listing, era]: Row): void {
    const [id, list = ""] = listing.split(" ");
    // The store had another name, so that list's names say nothing about where its keys were.
    if (Number(id) !== member.id) {
      this.#floor = Math.max(this.#floor, era + LINGER_MS);
      return;
    }
    const rival = this.#rivals.get(list) ?? { circle: new Circle(JSON.parse(list) as Share[]), until: 0 };
    // Lists that differ by one store share two keepers of each key, so they see each other's invalidations.
    const linger = rival.circle.distance(this.#crew.circle) > 1 ? LINGER_MS : 0;
    rival.until = Math.max(rival.until, era + linger);
    this.#rivals.set(list, rival);
  }
}
