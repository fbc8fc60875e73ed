//! Page views and visitors, by day and by hour. The caller knows the time zone, so it names the day
//! and the hour; [`keys`] shows what is stored.

mod keys;
mod ledger;
mod names;
mod query;
mod record;
mod room;
mod track;
mod view;

use crate::base::{Millis, Result};
use crate::commands::Command;
use crate::protocol::Args;

const DAY_MS: Millis = 86_400_000;

pub const COMMANDS: &[Command] = &[
    Command::sized("views.track", 12, track::track).doc(
        "site day hour keep hours-keep max-paths max-referrers max-memory path referrer visitor",
        "\"OK\"",
        "Counts a page view. The day's keys last `keep` milliseconds from the start of that date in UTC.",
        "VIEWS.TRACK blog: 20819 9 7862400000 691200000 500 100 0 /pricing example.com u1",
    ),
    Command::read("views.count", -7, |db, args, out| query::count(db, args, out, false)).doc(
        "site PATH|REFERRER first last state name [name ...]",
        "[[number, number, number][], string]",
        "Totals the views and visitors of some of the rows, and returns the state to go on from.",
        "VIEWS.COUNT blog: PATH 20819 20825 \"\" /pricing",
    ),
    Command::read("views.days", 5, |db, args, out| query::days(db, args, out, false)).doc(
        "site path first last",
        "[number, number, number][]",
        "Returns the views and visitors of the first days of a range. An empty path is the whole site.",
        "VIEWS.DAYS blog: /pricing 20819 20825",
    ),
    Command::read("views.hours", 6, |db, args, out| query::hours(db, args, out, false)).doc(
        "site path day hours deadline",
        "[number, number, number][]",
        "Returns the views and visitors of each hour of a day, unless they have expired.",
        "VIEWS.HOURS blog: /pricing 20819 24 4102444800000",
    ),
    Command::read("views.rows", 6, query::rows).doc(
        "site PATH|REFERRER first last offset",
        "[(string | number)[], [number, number] | null]",
        "Lists some rows of a range of days with their views, and the day and offset to go on from.",
        "VIEWS.ROWS blog: PATH 20819 20825 0",
    ),
    Command::read("views.part", -6, query::part).keys(2, 2, 1).doc(
        "COUNT|DAYS|HOURS site argument [argument ...]",
        "Reply[]",
        "As the query named, for one part of a site: visitors come as a HyperLogLog, or nil, for VIEWS.UNITE.",
        "VIEWS.PART DAYS blog: /pricing 20819 20825",
    ),
    Command::read("views.unite", -2, query::unite).doc(
        "site [counter ...]",
        "number",
        "Counts the visitors of several parts of a site, each once. It reads no key.",
        "VIEWS.UNITE blog:",
    ),
];

/// A day, counted from 1970-01-01. The range covers every date with a four-digit year.
#[inline]
fn parse_day(args: &mut Args) -> Result<i64> {
    args.integer_in(-3_000_000..=3_000_000, "ERR the day is not an integer or out of range")
}
