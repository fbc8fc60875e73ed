// Page views and visitors. The counting is in src/patterns/analytics/; this side knows the time zone.
import { type Channel, channelOf, type Store } from "../../client/store.ts";
import { VIEWS_TRACK } from "../../generated/commands.ts";
import { invalid } from "../../runtime/error.ts";
import { known, oneOf, wholeNumber } from "../../runtime/options.ts";
import { nextTurn } from "../../runtime/timers.ts";
import { prepare, type Writer } from "../../runtime/writer.ts";
import { DAY_MS, type Hour } from "./calendar.ts";
import { daysOf, pathOf, referrerOf, timeOf, visitorOf } from "./input.ts";
import { currentLanes, laneFor } from "./lanes.ts";
import { type Queries, Reports } from "./queries.ts";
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
/** What a name may take in a day's list, on average: the engine's NAME_BYTES_PER_ROW, and its length. */
const LISTED_NAME_BYTES = 100;
const VIEW_FIELDS = ["path", "visitor", "referrer", "at"] as const;
const NOTHING = /* @__PURE__ */ new Uint8Array();

function readNothing(): void {}

export class Analytics {
  readonly #channel: Channel;
  readonly #settings: Settings;
  /** The hour of the last view, and the arguments that all views of that hour share, for each lane. */
  #hour: Hour = { day: 0, index: 0, start: 0, end: 0 };
  #hourArguments: Uint8Array[] = [];
  #lanes: string[] | undefined;
  #reports: Reports | undefined;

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
    this.#beginView(at === undefined ? undefined : timeOf(at), path, referrer, visitor).text(visitor);
    return this.#channel.send(readNothing);
  }

  /** @internal As `track`, for a visitor who is known by a secret. Only its hash leaves this isolate. */
  trackHashed(path: string, referrer: string, secret: string): void | Promise<void> {
    this.#beginView(undefined, path, referrer, secret).hashed(NOTHING, secret);
    return this.#channel.send(readNothing);
  }

  /** @internal What the middleware and the dashboard build on. */
  get parts(): { channel: Channel; settings: Settings } {
    return { channel: this.#channel, settings: this.#settings };
  }

  /** Views, and visitors counted once over the whole range. */
  async count(query: CountQuery): Promise<ViewCounts> {
    const { path } = known("count", query, ["from", "to", "path"]);
    const [days, name] = [daysOf(query), path === undefined ? "" : pathOf(path)];
    const [counts] = await this.#report((queries) => queries.totals("path", days, [name]));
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
    return this.#report((queries) => this.#points(queries, by, path, first, last));
  }

  /** The paths or referrers with the most views. Ties are in the order of their names. */
  async top(query: TopQuery): Promise<TopRow[]> {
    known("top", query, ["from", "to", "by", "limit"]);
    const by = oneOf("by", query.by ?? "path", ["path", "referrer"]);
    const limit = wholeNumber("limit", query.limit ?? 10, 1, MAX_TOP);
    const days = daysOf(query);
    return this.#report(async (queries) => {
      const views = await queries.viewsByName(by, days);
      const names = await leaders(views, limit);
      const totals = await queries.totals(by, days, names);
      // Views that came in between the steps may have changed the order.
      return names.map((name, index) => ({ name, ...(totals[index] as ViewCounts) })).sort(order);
    });
  }

  async #points(
    queries: Queries,
    by: string,
    path: string,
    first: number,
    last: number,
  ): Promise<SeriesPoint[]> {
    const { calendar, hourlyRetention } = this.#settings;
    const points: SeriesPoint[] = [];
    for (let day = first; day <= last; ) {
      if (day > first) await nextTurn();
      if (by === "day") {
        for (const counts of await queries.days(path, [day, last])) {
          points.push({ start: calendar.startOf(day++), ...counts });
        }
      } else {
        const hours = calendar.hoursOf(day);
        const until = calendar.startOf(day + 1) + hourlyRetention;
        const counts = await queries.hours(path, day++, hours.length, until);
        points.push(...hours.map(({ start, index }) => ({ start, ...(counts[index] as ViewCounts) })));
      }
    }
    return points;
  }

  #beginView(at: number | undefined, path: string, referrer: string, visitor: string): Writer {
    const now = this.#channel.now();
    const time = at ?? now;
    if (time < this.#hour.start || time >= this.#hour.end) this.#enterHourAt(time);
    const all = this.#hourArguments;
    const shared = all[all.length > 1 ? laneFor(visitor, all.length) : 0] as Uint8Array;
    return this.#channel.begin(VIEWS_TRACK, now).raw(shared).text(path).text(referrer);
  }

  #enterHourAt(time: number): void {
    const { calendar, retention, hourlyRetention, maxPaths, maxReferrers, maxMemory } = this.#settings;
    const hour = calendar.hourAt(time);
    const length = (calendar.hoursOf(hour.day).at(-1) as Hour).end - hour.day * DAY_MS;
    const deadlines = [length + retention, length + hourlyRetention];
    const lanes = this.#currentLanes();
    const share = Math.ceil(maxMemory / lanes.length);
    this.#hourArguments = lanes.map((lane) =>
      prepare(lane, hour.day, hour.index, ...deadlines, maxPaths, maxReferrers, share),
    );
    this.#hour = hour;
  }

  #currentLanes(): string[] {
    this.#lanes ??= currentLanes(this.#settings.prefix, this.#channel.placement);
    return this.#lanes;
  }

  #report<T>(report: (queries: Queries) => Promise<T>): Promise<T> {
    this.#reports ??= new Reports(this.#channel, this.#currentLanes());
    return this.#reports.run(report);
  }
}

/** Page views and unique visitors, kept in `store`. */
export function analytics(store: Store, options: AnalyticsOptions = {}): Analytics {
  return new Analytics(store, options);
}
