//! The arguments of `VIEWS.TRACK`.

use core::ops::RangeInclusive;

use super::keys::Kind;
use super::names::Name;
use super::record::Header;
use super::{DAY_MS, parse_day};
use crate::base::limits::{MAX_DAY_HOURS, MAX_DAY_ROWS, MAX_DAYS_AHEAD, MAX_RETENTION};
use crate::base::{Millis, Result, check};
use crate::protocol::Args;
use crate::value::hll::Mark;

pub struct View<'a> {
    pub site: &'a [u8],
    pub day: i64,
    pub hour: u8,
    pub visitor: Option<Mark>,
    /// By [`Kind`], as is the next.
    pub max_rows: [u32; 2],
    texts: [&'a [u8]; 2],
    /// Few views need these, so they are parsed on demand.
    spans: Args<'a>,
    max_memory: Args<'a>,
}

#[inline]
fn setting(args: &mut Args, range: RangeInclusive<i64>) -> Result<i64> {
    args.integer_in(range, "ERR a page view setting is not an integer or out of range")
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn parse(mut args: Args<'a>) -> Result<Self> {
        let args = &mut args;
        Ok(Self {
            site: args.bytes()?,
            day: parse_day(args)?,
            hour: setting(args, 0..=MAX_DAY_HOURS - 1)? as u8,
            spans: Args::new(args.take(2)?),
            max_rows: [setting(args, 0..=MAX_DAY_ROWS)? as u32, setting(args, 0..=MAX_DAY_ROWS)? as u32],
            max_memory: Args::new(args.take(1)?),
            texts: [args.bytes()?, args.bytes()?.trim_ascii()],
            visitor: Some(args.bytes()?).filter(|visitor| !visitor.is_empty()).map(Mark::of),
        })
    }

    pub fn has_referrer(&self) -> bool {
        !self.texts[Kind::Referrer as usize].is_empty()
    }

    /// The name of the view's own row, unless it can have none.
    #[inline]
    pub fn name(&self, kind: Kind, header: &Header) -> Option<Name<'a>> {
        kind.name(self.texts[kind as usize]).filter(|_| header.has(Header::HAS_ROOM))
    }

    /// The bytes that the site may hold. Zero stands for half of the store.
    pub fn max_memory(&self, store: usize) -> Result<i64> {
        let bytes = setting(&mut self.max_memory.clone(), 0..=i64::MAX)?;
        Ok(if bytes == 0 { store as i64 / 2 } else { bytes })
    }

    /// The header for a day that has this as its first view.
    #[cold]
    pub fn first_header(&self, now: Millis) -> Result<Header> {
        // Spans count from the start of the date in UTC, which keeps the numbers short.
        let (mut spans, midnight) = (self.spans, self.day * DAY_MS);
        let mut deadline =
            || setting(&mut spans, -DAY_MS..=MAX_RETENTION + 2 * DAY_MS).map(|span| midnight + span);
        let (keep_until, hours_until) = (deadline()?, deadline()?);
        check(keep_until > now, "ERR the view is older than retention, so it cannot be counted")?;
        check(self.day <= now / DAY_MS + MAX_DAYS_AHEAD, "ERR the view is more than two years ahead")?;
        Ok(Header { keep_until, hours_until: hours_until.min(keep_until), ..Header::default() })
    }
}
