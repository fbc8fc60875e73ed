//! The changes that a sorted set can undergo.

use core::ops::Range;

use super::Edit;
use crate::value::Zset;

impl Edit<'_, Zset> {
    /// Returns the score that the member had.
    pub fn insert(&mut self, name: &[u8], score: f64) -> Option<f64> {
        let (zset, tuning) = self.parts();
        let old = zset.insert(name, score, tuning);
        self.changed |= old != Some(score);
        old
    }

    /// True if the member was there.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        let removed = self.parts().0.remove(name);
        self.changed |= removed;
        removed
    }

    pub fn remove_ranks(&mut self, ranks: Range<usize>) {
        self.changed |= !ranks.is_empty();
        self.parts().0.remove_ranks(ranks);
    }
}
