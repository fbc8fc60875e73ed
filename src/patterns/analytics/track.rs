//! Counting one view, everywhere or nowhere.
//!
//! All that can fail comes first: the arguments, the day's header, the ledger and the room. After that
//! each key is looked up once and written. So a row's key that holds something else, which only a
//! stray write can cause, is started afresh rather than be an error half-way.

use super::DAY_MS;
use super::keys::{self, Keys, Kind, Of, VIEWS, VISITORS};
use super::ledger::Ledger;
use super::names::OTHER;
use super::record::{self, Header};
use super::room;
use super::view::View;
use crate::base::{Millis, Result, check, varint};
use crate::commands::hyperloglog::carry_out;
use crate::keyspace::{Entry, Keyspace, Slot};
use crate::protocol::{Args, Reply};
use crate::value::hll::{self, Mark};

pub fn track(db: &mut Keyspace, args: Args, out: &mut Reply) -> Result {
    let view = View::parse(args)?;
    let mut keys = Keys::new(view.site, view.day);
    let record = db.peek(keys.get(Of::Site, VIEWS)).map(Entry::text).transpose()?;
    let (mut header, hours) = match record {
        Some(record) => Header::read(record)?,
        None => (view.first_header(db.now())?, &[][..]),
    };
    let (at, word) = record::one_more(hours, view.hour);
    let stored = record.map(|_| header);
    let ledger = if Ledger::is_due(&header) { Some(settle(db, &view, &mut header)?) } else { None };
    room::reserve(db, &view, &header, ledger.as_ref().map_or(0, |(bytes, _)| bytes.len()))?;

    if let Some((bytes, deadline)) = ledger {
        db.slot(&keys::ledger(view.site)).put_text(&bytes, deadline)?;
    }
    Tracker { db, view: &view, keys: &mut keys, header: &mut header }.count_in_rows()?;
    let mut site = db.slot(keys.get(Of::Site, VIEWS));
    if stored.is_none() {
        site.put_text(b"", Some(header.keep_until))?;
    }
    if stored != Some(header) {
        site.splice(0, Header::LEN, header.to_bytes().as_flattened())?;
    }
    site.splice((Header::LEN + at) as u64, word.len(), &word)?;
    out.ok();
    Ok(())
}

/// Learns from the ledger whether the site has room. Returns the ledger's new bytes and deadline.
#[cold]
fn settle(db: &Keyspace, view: &View, header: &mut Header) -> Result<(Vec<u8>, Option<Millis>)> {
    let stored = db.peek(&keys::ledger(view.site)).map(Entry::text).transpose()?;
    let mut ledger = Ledger::read(stored.unwrap_or_default(), db.now());
    ledger.settle(header, view.max_memory(db.max_memory)?);
    if !header.has(Header::HAS_ROOM) {
        // Totals go on past the limit, so the days that they can be for must be few.
        check(
            view.day <= db.now() / DAY_MS + 1,
            "OOM the site has no memory left for views of days to come",
        )?;
        header.flags |= Header::SPILLED;
    }
    Ok((ledger.to_bytes(), ledger.deadline()))
}

struct Tracker<'a> {
    db: &'a mut Keyspace,
    view: &'a View<'a>,
    keys: &'a mut Keys,
    header: &'a mut Header,
}

impl Tracker<'_> {
    /// Everything but the site's own views.
    #[inline]
    fn count_in_rows(&mut self) -> Result {
        let Header { keep_until, hours_until, .. } = *self.header;
        let (before, mut hourly_growth) = (self.db.used_bytes() as i32, 0);
        self.count_view(Kind::Path, self.view.hour)?;
        if let Some(mark) = self.view.visitor {
            // A day has seen all that its hours have, and the site all that a path has. So where a
            // visitor changes nothing in one counter, the wider ones need no look.
            let (mut in_path, mut in_site) = (true, true);
            if hours_until > self.db.now() {
                let (tag, before) = (keys::visitors_in(self.view.hour), self.db.used_bytes() as i32);
                in_path = self.count_visitor(Of::Row, tag, mark, hours_until)?;
                in_site = in_path && self.count_visitor(Of::Site, tag, mark, hours_until)?;
                hourly_growth = self.db.used_bytes() as i32 - before;
            }
            if in_path && self.count_visitor(Of::Row, VISITORS, mark, keep_until)? && in_site {
                self.count_visitor(Of::Site, VISITORS, mark, keep_until)?;
            }
        }
        if self.view.has_referrer() {
            self.count_view(Kind::Referrer, 0)?;
            if let Some(mark) = self.view.visitor {
                self.count_visitor(Of::Row, VISITORS, mark, keep_until)?;
            }
        }
        let growth = self.db.used_bytes() as i32 - before;
        let [daily, hourly] = &mut self.header.unbilled;
        *daily = daily.saturating_add_signed(growth - hourly_growth);
        *hourly = hourly.saturating_add_signed(hourly_growth);
        Ok(())
    }

    /// Counts the view in its own row if that exists or may be made, and otherwise under [`OTHER`]. The
    /// keys are left on that row.
    fn count_view(&mut self, kind: Kind, hour: u8) -> Result {
        let own = self.view.name(kind, self.header);
        let mut own = own.as_deref();
        loop {
            let name = own.unwrap_or(OTHER);
            self.keys.name(kind, name);
            let mut row = self.db.slot(self.keys.get(Of::Row, VIEWS));
            if let Ok(Some(hours)) = row.text() {
                let (at, word) = record::one_more(hours, hour);
                return row.splice(at as u64, word.len(), &word).map(drop);
            }
            if own.take().is_none() || self.header.admit(kind, name, self.view.max_rows[kind as usize]) {
                row.put_text(&record::one_more(b"", hour).1, Some(self.header.keep_until))?;
                return append_name(self.db.slot(self.keys.get(Of::Site, kind.list())), name, self.header);
            }
        }
    }

    /// True if the counter changed.
    fn count_visitor(&mut self, of: Of, tag: u8, mark: Mark, deadline: Millis) -> Result<bool> {
        let mut slot = self.db.slot(self.keys.get(of, tag));
        if let Ok(Some(counter)) = slot.text()
            && let Ok(plan) = &hll::plan(counter, mark)
            && let Ok(changed) = carry_out(&mut slot, plan, mark)
        {
            return Ok(changed);
        }
        let mut counter = hll::EMPTY.to_vec();
        hll::add(&mut counter, mark)?;
        slot.put_text(&counter, Some(deadline)).map(|()| true)
    }
}

#[cold]
fn append_name(mut list: Slot, name: &[u8], header: &Header) -> Result {
    let mut item = Vec::new();
    varint::push_bytes(&mut item, name);
    match list.text() {
        Ok(Some(names)) => list.splice(names.len() as u64, 0, &item).map(drop),
        _ => list.put_text(&item, Some(header.keep_until)),
    }
}
