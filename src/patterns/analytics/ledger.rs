//! How much memory a site holds, so that it can be kept to its share of the store.
//!
//! The ledger is a string of pairs of 64-bit words: a deadline, and the bytes that go then. A day
//! keeps its own tally and reports it in lumps, so that most views never touch the ledger.

use super::record::Header;
use crate::base::Millis;

/// A day reports once it has grown by this much.
const LUMP: u32 = 4096;

pub struct Ledger(Vec<[i64; 2]>);

impl Ledger {
    /// Whether the ledger must be read before this day grows any further.
    #[inline]
    pub fn is_due(header: &Header) -> bool {
        !header.has(Header::HAS_ROOM) || header.unbilled[0].saturating_add(header.unbilled[1]) >= LUMP
    }

    pub fn read(stored: &[u8], now: Millis) -> Self {
        let pairs = stored.as_chunks::<8>().0.as_chunks::<2>().0;
        let pairs = pairs.iter().map(|pair| pair.map(i64::from_le_bytes));
        Self(pairs.filter(|&[deadline, _]| deadline > now).collect())
    }

    /// Takes over the day's tally, and notes in its header whether the site is within `limit`.
    pub fn settle(&mut self, header: &mut Header, limit: i64) {
        let deadlines = [header.keep_until, header.hours_until];
        for (deadline, bytes) in deadlines.into_iter().zip(core::mem::take(&mut header.unbilled)) {
            match self.0.iter_mut().find(|pair| pair[0] == deadline) {
                Some([_, held]) => *held = held.saturating_add(bytes.into()),
                None => self.0.push([deadline, bytes.into()]),
            }
        }
        let held = self.0.iter().fold(0, |sum: i64, &[_, bytes]| sum.saturating_add(bytes));
        header.flags = header.flags & !Header::HAS_ROOM | if held < limit { Header::HAS_ROOM } else { 0 };
    }

    pub fn deadline(&self) -> Option<Millis> {
        self.0.iter().map(|&[deadline, _]| deadline).max()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}
