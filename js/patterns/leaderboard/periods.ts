// The days, weeks or months of a board. A period is a number: its count from the first one of 1970.
import { type Calendar, DAY_MS, formatDay } from "../analytics/calendar.ts";

export const PERIODS = ["day", "week", "month"] as const;
export const WEEKDAYS = [
  "monday",
  "tuesday",
  "wednesday",
  "thursday",
  "friday",
  "saturday",
  "sunday",
] as const;

/** 1970-01-05 was a Monday. */
const FIRST_MONDAY = 4;

/** One period: the instants from `start` up to `end`. */
export interface BoardPeriod {
  /** Its first day, such as `"2027-01-04"`. */
  readonly date: string;
  readonly start: number;
  readonly end: number;
}

export class Periods {
  readonly kind: (typeof PERIODS)[number];
  readonly #calendar: Calendar;
  /** A day on which a week starts. */
  readonly #anchor: number;
  /** Most calls are for the period of the call before, and asking `Intl` is slow. */
  #last: [index: number, period: BoardPeriod] | undefined;

  constructor(kind: (typeof PERIODS)[number], calendar: Calendar, weekStart: (typeof WEEKDAYS)[number]) {
    this.kind = kind;
    this.#calendar = calendar;
    this.#anchor = FIRST_MONDAY + WEEKDAYS.indexOf(weekStart);
  }

  ofTime(time: number): number {
    const last = this.#last;
    if (last && time >= last[1].start && time < last[1].end) return last[0];
    return this.ofDay(this.#calendar.hourAt(time).day);
  }

  ofDay(day: number): number {
    if (this.kind === "day") return day;
    if (this.kind === "week") return Math.floor((day - this.#anchor) / 7);
    const date = new Date(day * DAY_MS);
    return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
  }

  get(index: number): BoardPeriod {
    if (this.#last?.[0] === index) return this.#last[1];
    const [first, next] = [this.#firstDay(index), this.#firstDay(index + 1)];
    const [start, end] = [this.#calendar.startOf(first), this.#calendar.startOf(next)];
    this.#last = [index, Object.freeze({ date: formatDay(first), start, end })];
    return this.#last[1];
  }

  #firstDay(index: number): number {
    if (this.kind === "day") return index;
    return this.kind === "week" ? index * 7 + this.#anchor : Date.UTC(1970, index) / DAY_MS;
  }
}
