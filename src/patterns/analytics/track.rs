//! Counting one view. Everything is planned by reading, room is reserved for the whole plan, and only
//! then is anything written: a view is counted everywhere or nowhere.

use super::keys::{self, Kind, Row, VIEWS, VISITORS};
use super::ledger::Ledger;
use super::names::{Name, OTHER};
use super::record::{self, Header};
use super::{DAY_MS, parse_day};
use crate::base::limits::{MAX_DAY_HOURS, MAX_DAY_ROWS, MAX_DAYS_AHEAD, MAX_RETENTION, NAME_BYTES_PER_ROW};
use crate::base::{Error, Millis, Result, check, varint};
use crate::commands::hyperloglog::carry_out;
use crate::keyspace::{Entry, Keyspace, Slot};
use crate::protocol::{Args, Reply};
use crate::value::hll::{self, Mark, Plan};

const BAD_SETTING: &str = "ERR a page view setting is not an integer or out of range";

struct View<'a> {
    site: &'a [u8],
    day: i64,
    hour: u8,
    keep_until: Millis,
    hours_until: Millis,
    max_rows: [u32; 2],
    /// Zero for half of the store.
    max_memory: i64,
    path: &'a [u8],
    visitor: Option<Mark>,
    referrer: &'a [u8],
}

impl<'a> View<'a> {
    #[inline]
    fn parse(mut args: Args<'a>) -> Result<Self> {
        let (site, day) = (args.bytes()?, parse_day(&mut args)?);
        let mut setting = |range| args.integer_in(range, BAD_SETTING);
        let hour = setting(0..=MAX_DAY_HOURS - 1)? as u8;
        // Counted from the start of that date in UTC, which keeps the numbers short.
        let mut deadline = || setting(-DAY_MS..=MAX_RETENTION + 2 * DAY_MS).map(|span| day * DAY_MS + span);
        let (keep_until, hours_until) = (deadline()?, deadline()?);
        let max_rows = [setting(0..=MAX_DAY_ROWS)? as u32, setting(0..=MAX_DAY_ROWS)? as u32];
        let max_memory = setting(0..=i64::MAX)?;
        let (path, visitor, referrer) = (args.bytes()?, args.bytes()?, args.bytes()?.trim_ascii());
        let visitor = (!visitor.is_empty()).then(|| Mark::of(visitor));
        Ok(Self { site, day, hour, keep_until, hours_until, max_rows, max_memory, path, visitor, referrer })
    }
}

/// The writes to one row.
struct Change<'a> {
    row: Row,
    /// Where a word of its views goes, and the word.
    views: (usize, [u8; 8]),
    /// For the day's counter, then the hour's.
    visitors: [Plan; 2],
    /// The name to list, if the row is new.
    listed: Option<(Kind, Name<'a>)>,
}

struct Tracker<'a> {
    view: View<'a>,
    header: Header,
    /// At least what the plan will add to the store.
    room: usize,
}

pub fn track(db: &mut Keyspace, args: Args, out: &mut Reply) -> Result {
    let view = View::parse(args)?;
    let mut row = Row::new(view.site, view.day);
    let record = text(db, row.key(VIEWS))?;
    let (header, hours) = match record {
        Some(record) => Header::read(record)?,
        None => (first_header(db, &view)?, &[][..]),
    };
    let mut tracker = Tracker { view, header, room: 0 };
    let ledger = if Ledger::is_due(&header) { Some(tracker.plan_ledger(db)?) } else { None };

    let mut site = tracker.plan(db, row, record.map(|_| hours), true)?;
    let mut path = tracker.plan_named(db, &site.row, Kind::Path)?;
    let mut referrer = match tracker.view.referrer {
        [] => None,
        _ => Some(tracker.plan_named(db, &site.row, Kind::Referrer)?),
    };
    let is_new = |change: &Change| change.listed.is_some();
    match is_new(&path) || referrer.as_ref().is_some_and(is_new) {
        true => db.reserve(tracker.room as u64)?,
        false => db.reserve_growth(tracker.room as u64)?,
    }

    if let Some(ledger) = ledger {
        db.slot(&keys::ledger(tracker.view.site)).put_text(&ledger.to_bytes(), ledger.deadline())?;
    }
    tracker.write(db, &mut site, &mut path, referrer.as_mut())?;
    out.ok();
    Ok(())
}

#[cold]
fn first_header(db: &Keyspace, view: &View) -> Result<Header> {
    check(view.keep_until > db.now(), "ERR the view is older than retention, so it cannot be counted")?;
    check(view.day <= db.now() / DAY_MS + MAX_DAYS_AHEAD, "ERR the view is more than two years ahead")?;
    let hours_until = view.hours_until.min(view.keep_until);
    Ok(Header { keep_until: view.keep_until, hours_until, ..Header::default() })
}

impl<'a> Tracker<'a> {
    #[cold]
    fn plan_ledger(&mut self, db: &Keyspace) -> Result<Ledger> {
        let key = keys::ledger(self.view.site);
        let stored = text(db, &key)?;
        let mut ledger = Ledger::read(stored.unwrap_or_default(), db.now());
        let limit = if self.view.max_memory > 0 { self.view.max_memory } else { db.max_memory as i64 / 2 };
        ledger.settle(&mut self.header, limit);
        self.room += room_to_grow(&key, stored, 0);
        if !self.header.has(Header::HAS_ROOM) {
            // Totals go on past the limit, so the days that they can be for must be few.
            if self.view.day > db.now() / DAY_MS + 1 {
                return Err(Error::Fixed("OOM the site has no memory left for views of days to come"));
            }
            self.header.flags |= Header::SPILLED;
        }
        Ok(ledger)
    }

    /// Plans the view for its own row if that exists or may be made, and otherwise for [`OTHER`].
    #[inline]
    fn plan_named(&mut self, db: &Keyspace, site: &Row, kind: Kind) -> Result<Change<'a>> {
        let given = if kind == Kind::Path { self.view.path } else { self.view.referrer };
        let mut own = kind.name(given).filter(|_| self.header.has(Header::HAS_ROOM));
        loop {
            let mut row = site.named(kind, own.as_deref().unwrap_or(OTHER));
            let hours = text(db, row.key(VIEWS))?;
            if hours.is_none() && own.as_ref().is_some_and(|name| !self.admit(kind, name)) {
                own = None;
                continue;
            }
            let mut change = self.plan(db, row, hours, kind == Kind::Path)?;
            if hours.is_none() {
                let name = own.unwrap_or(OTHER.into());
                let mut list = site.named(Kind::Path, b"");
                let key = list.key(kind.list());
                self.room += room_to_grow(key, text(db, key)?, name.len());
                change.listed = Some((kind, name));
            }
            return Ok(change);
        }
    }

    /// Takes one of the day's rows for `name`, if one is left.
    fn admit(&mut self, kind: Kind, name: &[u8]) -> bool {
        let (header, max_rows) = (&mut self.header, self.view.max_rows[kind as usize]);
        let name_bytes = header.name_bytes[kind as usize].saturating_add(name.len() as u32);
        // However low the cap, there is room for a few of the longest names.
        let fits =
            header.rows[kind as usize] < max_rows && name_bytes <= max_rows.max(64) * NAME_BYTES_PER_ROW;
        if fits {
            header.rows[kind as usize] += 1;
            header.name_bytes[kind as usize] = name_bytes;
        } else {
            header.flags |= Header::capped(kind);
        }
        fits
    }

    #[inline]
    fn plan(
        &mut self,
        db: &Keyspace,
        mut row: Row,
        hours: Option<&[u8]>,
        hourly: bool,
    ) -> Result<Change<'a>> {
        let views = record::one_more(hours.unwrap_or_default(), if hourly { self.view.hour } else { 0 });
        if views.0 + 8 > hours.map_or(0, <[u8]>::len) {
            self.room += room_to_grow(row.key(VIEWS), hours, Header::LEN);
        }
        let mut visitors = [Plan::Unchanged; 2];
        if let Some(mark) = self.view.visitor {
            let by_hour = hourly && self.header.hours_until > db.now();
            if by_hour {
                visitors[1] = self.plan_counter(db, row.key(keys::visitors_in(self.view.hour)), mark)?;
            }
            // The day's counter has seen all that the hour's has.
            if !by_hour || !matches!(visitors[1], Plan::Unchanged) {
                visitors[0] = self.plan_counter(db, row.key(VISITORS), mark)?;
            }
        }
        Ok(Change { row, views, visitors, listed: None })
    }

    #[inline]
    fn plan_counter(&mut self, db: &Keyspace, key: &[u8], mark: Mark) -> Result<Plan> {
        let counter = text(db, key)?;
        let plan = hll::plan(counter.unwrap_or(hll::EMPTY), mark)?;
        self.room += match plan {
            Plan::Patch(patch) if patch.inserted().len() != patch.removed => room_to_grow(key, counter, 0),
            Plan::Promote => room_to_grow(key, counter, hll::DENSE_LEN),
            _ => 0,
        };
        Ok(plan)
    }

    #[inline]
    fn write(
        &mut self,
        db: &mut Keyspace,
        site: &mut Change,
        path: &mut Change<'a>,
        referrer: Option<&mut Change<'a>>,
    ) -> Result {
        let Header { keep_until, hours_until, .. } = self.header;
        let mut used = db.used_bytes();
        let mut bill = |db: &Keyspace, tally: &mut u32| {
            let before = core::mem::replace(&mut used, db.used_bytes());
            *tally = tally.saturating_add_signed(used as i32 - before as i32);
        };
        for change in [Some(path), referrer].into_iter().flatten() {
            let (at, word) = &change.views;
            open(db, change.row.key(VIEWS), b"", keep_until)?.splice(*at as u64, word.len(), word)?;
            if let Some((kind, name)) = &change.listed {
                let mut item = Vec::new();
                varint::push_bytes(&mut item, name);
                let mut list = open(db, site.row.key(kind.list()), b"", keep_until)?;
                list.splice(list.text()?.map_or(0, <[u8]>::len) as u64, 0, &item)?;
            }
            self.write_counter(db, change.row.key(VISITORS), &change.visitors[0], keep_until)?;
            bill(db, &mut self.header.unbilled[0]);
            let key = change.row.key(keys::visitors_in(self.view.hour));
            self.write_counter(db, key, &change.visitors[1], hours_until)?;
            bill(db, &mut self.header.unbilled[1]);
        }
        self.write_counter(db, site.row.key(VISITORS), &site.visitors[0], keep_until)?;
        bill(db, &mut self.header.unbilled[0]);
        self.write_counter(
            db,
            site.row.key(keys::visitors_in(self.view.hour)),
            &site.visitors[1],
            hours_until,
        )?;
        bill(db, &mut self.header.unbilled[1]);

        let (at, word) = &site.views;
        let mut record = open(db, site.row.key(VIEWS), b"", keep_until)?;
        record.splice(0, Header::LEN, self.header.to_bytes().as_flattened())?;
        record.splice((Header::LEN + at) as u64, word.len(), word).map(drop)
    }

    #[inline]
    fn write_counter(&self, db: &mut Keyspace, key: &[u8], plan: &Plan, deadline: Millis) -> Result {
        if let (Some(mark), Plan::Patch(_) | Plan::Promote) = (self.view.visitor, plan) {
            carry_out(&mut open(db, key, hll::EMPTY, deadline)?, plan, mark)?;
        }
        Ok(())
    }
}

/// Reads a string without counting a hit or a miss.
#[inline]
fn text<'a>(db: &'a Keyspace, key: &[u8]) -> Result<Option<&'a [u8]>> {
    db.peek(key).map(Entry::text).transpose()
}

/// The slot of a string, which is made from `initial` if it is missing.
#[inline]
fn open<'a>(db: &'a mut Keyspace, key: &'a [u8], initial: &[u8], deadline: Millis) -> Result<Slot<'a>> {
    let mut slot = db.slot(key);
    if !slot.exists() {
        slot.put_text(initial, Some(deadline))?;
    }
    Ok(slot)
}

/// A bound on what a string takes to gain `bytes` and a few more: a growing one keeps an eighth spare.
#[inline]
fn room_to_grow(key: &[u8], text: Option<&[u8]>, bytes: usize) -> usize {
    const OVERHEAD: usize = 160;
    OVERHEAD + bytes + bytes / 8 + text.map_or(key.len(), |text| text.len() / 8)
}
