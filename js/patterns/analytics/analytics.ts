// Page views and visitors. The counting is in src/patterns/analytics/; this side knows the time zone.
import { type Channel, channelOf, readValue, type Store } from "../../client/store.ts";
import { VIEWS_COUNT, VIEWS_DAYS, VIEWS_HOURS, VIEWS_ROWS, VIEWS_TRACK } from "../../generated/commands.ts";
import { invalid } from "../../runtime/error.ts";
import { known, oneOf, wholeNumber } from "../../runtime/options.ts";
import type { Reader } from "../../runtime/reader.ts";
import { nextTurn } from "../../runtime/timers.ts";
import { prepare, type Writer } from "../../runtime/writer.ts";
import { DAY_MS, type Hour } from "./calendar.ts";
import { daysOf, pathOf, referrerOf, timeOf, visitorOf } from "./input.ts";
import { leaders, order } from "./ranking.ts";
import { type Settings, settingsOf } from "./settings.ts";
import type {
  AnalyticsOptions,
  CountQuery,
  PageView,
  SeriesPoint,
  SeriesQuery,
  TopQuery,
  TopRow,
  ViewCounts,
} from "./types.ts";

/** The longest series: some thousands of points either way. */
export const MAX_SERIES_DAYS = { day: 3660, hour: 366 };
export const MAX_TOP = 10_000;
/** More rows than one step can total. */
const NAMES_PER_STEP = 64;
/** What a name may take in a day's list, on average: the engine's NAME_BYTES_PER_ROW, and its length. */
const LISTED_NAME_BYTES = 100;
const VIEW_FIELDS = ["path", "visitor", "referrer", "at"] as const;
const NOTHING = /* @__PURE__ */ new Uint8Array();

type Counted = [views: number, visitors: number, partial: number];

function countsOf([views, visitors, partial]: Counted): ViewCounts {
  return partial ? { views, visitors, partial: true } : { views, visitors };
}

function readNothing(): void {}

function readBytes(reader: Reader): unknown {
  return reader.value(true);
}

export class Analytics {
  readonly #channel: Channel;
  readonly #settings: Settings;
  /** The hour of the last view, and the arguments that all views of that hour share. */
  #hour: Hour = { day: 0, index: 0, start: 0, end: 0 };
  #hourArguments: Uint8Array = new Uint8Array();

  /** @internal */
  constructor(store: Store, options: AnalyticsOptions) {
    this.#channel = channelOf("analytics", store);
    this.#settings = settingsOf(options);
    for (const option of ["maxPaths", "maxReferrers"] as const) {
      this.#channel.admit?.("analytics", {
        option,
        items: this.#settings[option],
        itemBytes: LISTED_NAME_BYTES,
      });
    }
  }

  /** Counts one view: for the site, its path and its referrer, or, if it fails, nowhere. */
  async track(view: PageView): Promise<void> {
    const { at } = known("track", view, VIEW_FIELDS);
    const path = pathOf(view.path);
    const visitor = visitorOf(view.visitor);
    const referrer = referrerOf(view.referrer);
    this.#beginView(at === undefined ? undefined : timeOf(at), path, referrer).text(visitor);
    return this.#channel.send(readNothing);
  }

  /** @internal As `track`, for a visitor who is known by a secret. Only its hash leaves this isolate. */
  trackHashed(path: string, referrer: string, secret: string): void | Promise<void> {
    this.#beginView(undefined, path, referrer).hashed(NOTHING, secret);
    return this.#channel.send(readNothing);
  }

  /** @internal What the middleware and the dashboard build on. */
  get parts(): { channel: Channel; settings: Settings } {
    return { channel: this.#channel, settings: this.#settings };
  }

  /** Views, and visitors counted once over the whole range. */
  async count(query: CountQuery): Promise<ViewCounts> {
    const { path } = known("count", query, ["from", "to", "path"]);
    const [counts] = await this.#totals("path", daysOf(query), [path === undefined ? "" : pathOf(path)]);
    return counts as ViewCounts;
  }

  /** A point for every day or hour of the range, empty ones too. */
  async series(query: SeriesQuery): Promise<SeriesPoint[]> {
    known("series", query, ["from", "to", "by", "path"]);
    const by = oneOf("by", query.by ?? "day", ["day", "hour"]);
    const path = query.path === undefined ? "" : pathOf(query.path);
    const [first, last] = daysOf(query);
    if (last - first >= MAX_SERIES_DAYS[by]) {
      throw invalid(`a series by ${by} may span at most ${MAX_SERIES_DAYS[by]} days`);
    }
    const { calendar, hourlyRetention } = this.#settings;
    const points: SeriesPoint[] = [];
    for (let day = first; day <= last; ) {
      if (day > first) await nextTurn();
      if (by === "day") {
        for (const counted of await this.#ask<Counted[]>(VIEWS_DAYS, [path, day, last])) {
          points.push({ start: calendar.startOf(day++), ...countsOf(counted) });
        }
      } else {
        const hours = calendar.hoursOf(day);
        const until = calendar.startOf(day + 1) + hourlyRetention;
        const counts = await this.#ask<Counted[]>(VIEWS_HOURS, [path, day++, hours.length, until]);
        points.push(...hours.map(({ start, index }) => ({ start, ...countsOf(counts[index] as Counted) })));
      }
    }
    return points;
  }

  /** The paths or referrers with the most views. Ties are in the order of their names. */
  async top(query: TopQuery): Promise<TopRow[]> {
    known("top", query, ["from", "to", "by", "limit"]);
    const by = oneOf("by", query.by ?? "path", ["path", "referrer"]);
    const limit = wholeNumber("limit", query.limit ?? 10, 1, MAX_TOP);
    const days = daysOf(query);
    const views = await this.#viewsByName(by, days);
    const names = await leaders(views, limit);
    const totals = await this.#totals(by, days, names);
    // Views that came in between the steps may have changed the order.
    return names.map((name, index) => ({ name, ...(totals[index] as ViewCounts) })).sort(order);
  }

  #beginView(at: number | undefined, path: string, referrer: string): Writer {
    const now = this.#channel.now();
    const time = at ?? now;
    if (time < this.#hour.start || time >= this.#hour.end) this.#enterHourAt(time);
    return this.#channel.begin(VIEWS_TRACK, now).raw(this.#hourArguments).text(path).text(referrer);
  }

  #enterHourAt(time: number): void {
    const { prefix, calendar, retention, hourlyRetention, maxPaths, maxReferrers, maxMemory } =
      this.#settings;
    const hour = calendar.hourAt(time);
    const length = (calendar.hoursOf(hour.day).at(-1) as Hour).end - hour.day * DAY_MS;
    const deadlines = [length + retention, length + hourlyRetention];
    this.#hourArguments = prepare(
      prefix,
      hour.day,
      hour.index,
      ...deadlines,
      maxPaths,
      maxReferrers,
      maxMemory,
    );
    this.#hour = hour;
  }

  async #viewsByName(by: string, [first, last]: [number, number]): Promise<Map<string, number>> {
    type Place = [day: number, offset: number];
    const views = new Map<string, number>();
    for (let place: Place | null = [first, 0]; place !== null; await nextTurn()) {
      const step: [(string | number)[], Place | null] = await this.#ask(VIEWS_ROWS, [
        by,
        place[0],
        last,
        place[1],
      ]);
      const [rows] = step;
      for (let at = 0; at < rows.length; at += 2) {
        const name = rows[at] as string;
        views.set(name, (views.get(name) ?? 0) + (rows[at + 1] as number));
      }
      place = step[1];
    }
    return views;
  }

  /** The engine totals as many names as one step allows, and hands back its state for the next. */
  async #totals(by: string, days: [number, number], names: string[]): Promise<ViewCounts[]> {
    const totals: ViewCounts[] = [];
    let state: Uint8Array | undefined;
    while (totals.length < names.length) {
      if (state) await nextTurn();
      const args = [by, ...days, state ?? "", ...names.slice(totals.length, totals.length + NAMES_PER_STEP)];
      const [finished, next] = await this.#ask<[Counted[], Uint8Array]>(VIEWS_COUNT, args, readBytes);
      totals.push(...finished.map(countsOf));
      state = next;
    }
    return totals;
  }

  async #ask<T>(command: number, args: unknown[], read = readValue): Promise<T> {
    this.#channel.begin(command).text(this.#settings.prefix).argument(args);
    return this.#channel.send(read) as T | Promise<T>;
  }
}

/** Page views and unique visitors, kept in `store`. */
export function analytics(store: Store, options: AnalyticsOptions = {}): Analytics {
  return new Analytics(store, options);
}
