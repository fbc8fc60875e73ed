//! Where a site's state lives. Every key has a deadline.
//!
//! ```text
//! <site>memory           the ledger: bytes held, by deadline
//! <site><day>:v          the day's header, then the site's views by hour
//! <site><day>:v<row>     a row's views by hour
//! <site><day>:u<row>     its visitors that day, a HyperLogLog
//! <site><day>:A<row>     its visitors in the day's first hour; B is the second, and so on
//! <site><day>:p, :r      the names of the day's paths and referrers, each behind its length
//! ```
//!
//! `<day>` counts from 1970-01-01. `<row>` is nothing for the site, a path, or `@` and a host.

use smallvec::SmallVec;

use super::names;
use crate::base::{Error, Result};
use crate::protocol::Args;

pub const VIEWS: u8 = b'v';
pub const VISITORS: u8 = b'u';

pub fn visitors_in(hour: u8) -> u8 {
    b'A' + hour
}

pub fn ledger(site: &[u8]) -> Vec<u8> {
    [site, b"memory"].concat()
}

/// What rows are told apart by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Path,
    Referrer,
}

impl Kind {
    pub fn parse(args: &mut Args) -> Result<Self> {
        match args.keyword().ok_or(Error::Syntax)?.lower() {
            b"path" => Ok(Self::Path),
            b"referrer" => Ok(Self::Referrer),
            _ => Err(Error::Syntax),
        }
    }

    /// The tag of the day's list of names.
    pub fn list(self) -> u8 {
        [b'p', b'r'][self as usize]
    }

    /// The row's name for what a request carried, unless that can have no row.
    pub fn name(self, text: &[u8]) -> Option<names::Name<'_>> {
        match self {
            Self::Path => names::path(text),
            Self::Referrer => names::host(text),
        }
    }
}

/// The keys of one row on one day, which differ only in their tag.
pub struct Row {
    bytes: SmallVec<[u8; 96]>,
    tag_at: usize,
}

impl Row {
    /// The row of the whole site.
    #[inline]
    pub fn new(site: &[u8], day: i64) -> Self {
        let mut bytes = SmallVec::from_slice(site);
        bytes.extend_from_slice(itoa::Buffer::new().format(day as i32).as_bytes());
        bytes.extend_from_slice(b":?");
        Self { tag_at: bytes.len() - 1, bytes }
    }

    /// Another row of the same day. An empty name is the site's.
    #[inline]
    pub fn named(&self, kind: Kind, name: &[u8]) -> Self {
        let mut bytes = SmallVec::from_slice(&self.bytes[..=self.tag_at]);
        if kind == Kind::Referrer {
            bytes.push(b'@');
        }
        bytes.extend_from_slice(name);
        Self { bytes, tag_at: self.tag_at }
    }

    #[inline]
    pub fn key(&mut self, tag: u8) -> &[u8] {
        self.bytes[self.tag_at] = tag;
        &self.bytes
    }
}
