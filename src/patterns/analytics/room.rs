//! Reserving room for a view before any of it is written.

use super::keys::{self, Keys, Kind, Of, VIEWS, VISITORS};
use super::names::OTHER;
use super::record::{self, Header};
use super::view::View;
use crate::base::Result;
use crate::keyspace::Keyspace;
use crate::value::hll::{self, Plan};

/// More than any view takes: five counters that turn dense, and the spare eighth of the longest lists.
const AMPLE: u64 = 512 * 1024;

#[inline]
pub fn reserve(db: &Keyspace, view: &View, header: &Header, ledger_bytes: usize) -> Result {
    db.reserve(AMPLE + view.site.len() as u64 * 16)
        .or_else(|_| reserve_closely(db, view, *header, ledger_bytes))
}

/// In a store that is nearly full, looks at each key that the view will write.
#[cold]
fn reserve_closely(db: &Keyspace, view: &View, mut header: Header, ledger_bytes: usize) -> Result {
    let mut keys = Keys::new(view.site, view.day);
    let mut bytes = if ledger_bytes > 0 { to_grow(view.site, None, ledger_bytes) } else { 0 };
    let mut has_new_row = false;
    for kind in [None, Some(Kind::Path), Some(Kind::Referrer)] {
        if let Some(kind) = kind {
            if kind == Kind::Referrer && !view.has_referrer() {
                break;
            }
            let mut exists = |name: &[u8]| {
                keys.name(kind, name);
                text(db, keys.get(Of::Row, VIEWS)).is_some()
            };
            let own = view.name(kind, &header);
            let own =
                own.filter(|name| exists(name) || header.admit(kind, name, view.max_rows[kind as usize]));
            let name = own.as_deref().unwrap_or(OTHER);
            if !exists(name) {
                let list = keys.get(Of::Site, kind.list());
                bytes += to_grow(list, text(db, list), name.len());
                has_new_row = true;
            }
        }
        let hour = Some(view.hour).filter(|_| kind != Some(Kind::Referrer));
        bytes += for_views(db, keys.get(Of::Row, VIEWS), if kind.is_none() { Header::LEN } else { 0 }, hour);
        for tag in [Some(VISITORS), hour.map(keys::visitors_in)].into_iter().flatten() {
            bytes += for_counter(db, keys.get(Of::Row, tag), view);
        }
    }
    // The last part of the store is for rows that exist.
    if has_new_row { db.reserve(bytes as u64) } else { db.reserve_growth(bytes as u64) }
}

fn for_views(db: &Keyspace, key: &[u8], header_len: usize, hour: Option<u8>) -> usize {
    let record = text(db, key);
    let hours = record.and_then(|record| record.get(header_len..)).unwrap_or_default();
    let (at, word) = record::one_more(hours, hour.unwrap_or(0));
    if at + word.len() <= hours.len() { 0 } else { to_grow(key, record, header_len) }
}

fn for_counter(db: &Keyspace, key: &[u8], view: &View) -> usize {
    let (Some(mark), counter) = (view.visitor, text(db, key)) else { return 0 };
    match hll::plan(counter.unwrap_or(hll::EMPTY), mark) {
        Ok(Plan::Unchanged) => 0,
        Ok(Plan::Patch(patch)) if patch.inserted().len() == patch.removed => 0,
        Ok(Plan::Patch(_)) => to_grow(key, counter, 0),
        Ok(Plan::Promote) | Err(_) => to_grow(key, None, hll::DENSE_LEN),
    }
}

fn text<'a>(db: &'a Keyspace, key: &[u8]) -> Option<&'a [u8]> {
    db.peek(key)?.text().ok()
}

/// A bound on what a string takes to gain `bytes` and a few more: a growing one keeps an eighth spare.
fn to_grow(key: &[u8], text: Option<&[u8]>, bytes: usize) -> usize {
    const OVERHEAD: usize = 160;
    OVERHEAD + bytes + bytes / 8 + text.map_or(key.len(), |text| text.len() / 8)
}
