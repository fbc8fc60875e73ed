// The engine's queries on a site, over all of its lanes.
import { type Channel, readValue } from "../../client/store.ts";
import {
  HKEYS,
  VIEWS_COUNT,
  VIEWS_DAYS,
  VIEWS_HOURS,
  VIEWS_PART,
  VIEWS_ROWS,
  VIEWS_UNITE,
} from "../../generated/commands.ts";
import type { Reader } from "../../runtime/reader.ts";
import { nextTurn } from "../../runtime/timers.ts";
import { laneList, lanePrefix } from "./lanes.ts";
import type { ViewCounts } from "./types.ts";

/** More rows than one step can total. */
const NAMES_PER_STEP = 64;
/** The counters of all lanes that are held at once. Each may take 12 KB. */
const COUNTERS_HELD = 512;

/** A lane that is one of several gives its visitors as a counter. */
type Counted = [views: number, visitors: number | Uint8Array | null, partial: number];
type Days = [first: number, last: number];

function readBytes(reader: Reader): unknown {
  return reader.value(true);
}

/** Runs reports over the lanes that views go to now, and those that a reshard has left. */
export class Reports {
  readonly #channel: Channel;
  readonly #prefix: string;
  readonly #lanes: Set<string>;

  /** The first lane is the site's own prefix. */
  constructor(channel: Channel, current: readonly string[]) {
    this.#channel = channel;
    this.#prefix = current[0] as string;
    this.#lanes = new Set(current);
  }

  /** The list of lanes travels with the report, which starts again in the rare case that it names a new one. */
  async run<T>(report: (queries: Queries) => Promise<T>): Promise<T> {
    for (;;) {
      const known = [...this.#lanes];
      this.#channel.begin(HKEYS).text(laneList(this.#prefix));
      const listing = this.#channel.send(readValue) as string[] | Promise<string[]>;
      const [listed, result] = await Promise.all([listing, report(new Queries(this.#channel, known))]);
      for (const lane of listed) this.#lanes.add(lanePrefix(this.#prefix, lane));
      if (this.#lanes.size === known.length) return result;
    }
  }
}

export class Queries {
  readonly #channel: Channel;
  readonly #lanes: readonly string[];
  /** How many rows or days to ask each lane for at once. */
  readonly #step: number;

  constructor(channel: Channel, lanes: readonly string[]) {
    this.#channel = channel;
    this.#lanes = lanes;
    this.#step = Math.ceil(COUNTERS_HELD / lanes.length);
  }

  /** The first days of the range. */
  days(path: string, [first, last]: Days): Promise<ViewCounts[]> {
    const args = [path, first, Math.min(last, first + this.#step - 1)];
    return this.#merged((lane) => this.#ask(VIEWS_DAYS, "DAYS", lane, args));
  }

  hours(path: string, day: number, hours: number, until: number): Promise<ViewCounts[]> {
    return this.#merged((lane) => this.#ask(VIEWS_HOURS, "HOURS", lane, [path, day, hours, until]));
  }

  async totals(by: string, days: Days, names: string[]): Promise<ViewCounts[]> {
    const totals: ViewCounts[] = [];
    while (totals.length < names.length) {
      if (totals.length > 0) await nextTurn();
      const some = names.slice(totals.length, totals.length + this.#step);
      totals.push(...(await this.#merged((lane) => this.#totalsIn(lane, by, days, some))));
    }
    return totals;
  }

  async viewsByName(by: string, [first, last]: Days): Promise<Map<string, number>> {
    type Place = [day: number, offset: number];
    const views = new Map<string, number>();
    const addUp = async (lane: string): Promise<void> => {
      for (let place: Place | null = [first, 0]; place !== null; await nextTurn()) {
        this.#channel.begin(VIEWS_ROWS).argument([lane, by, place[0], last, place[1]]);
        const step = (await this.#channel.send(readValue)) as [(string | number)[], Place | null];
        const [rows] = step;
        for (let at = 0; at < rows.length; at += 2) {
          const name = rows[at] as string;
          views.set(name, (views.get(name) ?? 0) + (rows[at + 1] as number));
        }
        place = step[1];
      }
    };
    await Promise.all(this.#lanes.map(addUp));
    return views;
  }

  /** The engine totals as many names as one step allows, and hands back its state for the next. */
  async #totalsIn(lane: string, by: string, days: Days, names: string[]): Promise<Counted[]> {
    const totals: Counted[] = [];
    let state: Uint8Array | undefined;
    while (totals.length < names.length) {
      if (state) await nextTurn();
      const args = [by, ...days, state ?? "", ...names.slice(totals.length, totals.length + NAMES_PER_STEP)];
      const [finished, next] = await this.#ask<[Counted[], Uint8Array]>(VIEWS_COUNT, "COUNT", lane, args);
      totals.push(...finished);
      state = next;
    }
    return totals;
  }

  /** `query` gives the same rows for each lane. */
  async #merged(query: (lane: string) => Promise<Counted[]>): Promise<ViewCounts[]> {
    const lanes = await Promise.all(this.#lanes.map(query));
    const merge = async (row: Counted, at: number): Promise<ViewCounts> => {
      const parts = lanes.map((rows) => rows[at] as Counted);
      const views = parts.reduce((sum, [views]) => sum + views, 0);
      const visitors = typeof row[1] === "number" ? row[1] : await this.#unite(parts);
      return parts.some(([, , partial]) => partial)
        ? { views, visitors, partial: true }
        : { views, visitors };
    };
    return Promise.all((lanes[0] as Counted[]).map(merge));
  }

  #unite(parts: Counted[]): number | Promise<number> {
    const counters = parts.flatMap(([, counter]) => (counter ? [counter] : []));
    if (counters.length === 0) return 0;
    this.#channel.begin(VIEWS_UNITE).argument([this.#lanes[0], ...counters]);
    return this.#channel.send(readValue) as number | Promise<number>;
  }

  async #ask<T>(command: number, name: string, lane: string, args: unknown[]): Promise<T> {
    const writer =
      this.#lanes.length > 1 ? this.#channel.begin(VIEWS_PART).text(name) : this.#channel.begin(command);
    writer.text(lane).argument(args);
    return this.#channel.send(readBytes) as T | Promise<T>;
  }
}
