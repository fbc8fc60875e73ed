// Days and hours of one time zone. A day is a number: its date, counted from 1970-01-01.

export const DAY_MS = 86_400_000;
const HOUR_MS = 3_600_000;

/** Enough days for a backfill that comes in any order; past it the cache starts again. */
const MAX_CACHED_DAYS = 1024;

/** One hour of a local day: the instants from `start` up to `end`. */
export interface Hour {
  readonly day: number;
  /** Its place within the day, from 0. */
  readonly index: number;
  readonly start: number;
  readonly end: number;
}

export class Calendar {
  readonly #format: Intl.DateTimeFormat | undefined;
  readonly #hours = new Map<number, Hour[]>();

  /** Throws a RangeError for a zone that the host does not know. */
  constructor(timeZone: string) {
    // The first use of Intl takes many milliseconds, which the default zone has no need to pay.
    if (timeZone !== "UTC") {
      this.#format = new Intl.DateTimeFormat("en-US", {
        timeZone,
        year: "numeric",
        timeZoneName: "longOffset",
      });
    }
  }

  /** The day's first instant, which is not midnight where the clocks skip midnight. */
  startOf(day: number): number {
    const midnight = day * DAY_MS;
    const before = this.offsetAt(midnight - DAY_MS);
    const after = this.offsetAt(midnight + DAY_MS);
    if (before === after) return midnight - before;
    const change = this.#changeBetween(midnight - DAY_MS, midnight + DAY_MS);
    return midnight - before < change ? midnight - before : Math.max(change, midnight - after);
  }

  /** An hour starts whenever the local clock shows a whole hour, and whenever the clocks change. */
  hoursOf(day: number): Hour[] {
    let hours = this.#hours.get(day);
    if (!hours) {
      if (this.#hours.size === MAX_CACHED_DAYS) this.#hours.clear();
      hours = this.#split(day);
      this.#hours.set(day, hours);
    }
    return hours;
  }

  hourAt(time: number): Hour {
    // No zone is a whole day from UTC, so this ends within three days.
    for (let day = Math.floor(time / DAY_MS) - 1; ; day++) {
      const hours = this.hoursOf(day);
      const hour = time < (hours.at(-1)?.end ?? time) && hours.find(({ end }) => time < end);
      if (hour) return hour;
    }
  }

  #split(day: number): Hour[] {
    const dayStart = this.startOf(day);
    const dayEnd = this.startOf(day + 1);
    const [before, after] = [this.offsetAt(dayStart), this.offsetAt(dayEnd - 1)];
    const change = before === after ? dayEnd : this.#changeBetween(dayStart, dayEnd - 1);
    const hours: Hour[] = [];
    for (let start = dayStart; start < dayEnd; ) {
      const [offset, limit] = start < change ? [before, change] : [after, dayEnd];
      const end = Math.min(limit, (Math.floor((start + offset) / HOUR_MS) + 1) * HOUR_MS - offset);
      hours.push({ day, index: hours.length, start, end });
      start = end;
    }
    return hours;
  }

  /** The first instant with the new offset, given one change of the clocks between the two. */
  #changeBetween(early: number, late: number): number {
    const before = this.offsetAt(early);
    while (late - early > 1) {
      const middle = Math.floor((early + late) / 2);
      if (this.offsetAt(middle) === before) early = middle;
      else late = middle;
    }
    return late;
  }

  /** Local time minus UTC, in milliseconds. */
  offsetAt(time: number): number {
    const parts = this.#format?.format(time).match(/GMT(\D)(\d+):(\d+)(?::(\d+))?/);
    if (!parts) return 0;
    const seconds = Number(parts[2]) * 3600 + Number(parts[3]) * 60 + Number(parts[4] ?? 0);
    return parts[1] === "+" ? seconds * 1000 : -seconds * 1000;
  }
}

/** The day of a date such as `2027-01-31`, or undefined if there is no such date. */
export function parseDay(text: string): number | undefined {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time) || formatDay(time / DAY_MS) !== text ? undefined : time / DAY_MS;
}

export function formatDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}
