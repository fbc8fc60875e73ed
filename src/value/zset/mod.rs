//! The sorted set: members in the order of their scores, and of their names where scores tie.
//!
//! No score is NaN. A rank counts from zero at the lowest member, and callers pass only ranks that exist.

mod indexed;
mod member;
mod small;

use core::ops::Range;

use self::indexed::Indexed;
use self::small::Small;
use super::{Pieces, Tuning};
use crate::base::Rng;
use crate::base::limits::FREE_AT_ONCE;

/// A member's name and score.
pub type Scored<'a> = (&'a [u8], f64);
type Visit<'a, 'f> = &'f mut dyn FnMut(Scored<'a>);

#[inline]
fn precedes(a: Scored, b: Scored) -> bool {
    if a.1 == b.1 { a.0 < b.0 } else { a.1 < b.1 }
}

#[derive(Clone)]
pub enum Zset {
    Small(Small),
    Indexed(Box<Indexed>),
}

impl Default for Zset {
    fn default() -> Self {
        Self::Small(Small::default())
    }
}

impl Zset {
    /// An empty set that skips the packed form.
    pub fn indexed(tuning: &Tuning) -> Self {
        Self::Indexed(Box::new(Indexed::new(&tuning.hasher)))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Small(small) => small.len(),
            Self::Indexed(indexed) => indexed.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Redis's name for the form that plays the same part.
    pub fn encoding(&self) -> &'static str {
        match self {
            Self::Small(_) => "listpack",
            Self::Indexed(_) => "skiplist",
        }
    }

    pub fn score(&self, name: &[u8]) -> Option<f64> {
        match self {
            Self::Small(small) => small.find(name).map(|(_, score)| score),
            Self::Indexed(indexed) => indexed.score(name),
        }
    }

    /// A member's rank and score.
    pub fn rank(&self, name: &[u8]) -> Option<(usize, f64)> {
        match self {
            Self::Small(small) => small.find(name),
            Self::Indexed(indexed) => indexed.score(name).map(|score| (indexed.rank((name, score)), score)),
        }
    }

    /// The length of the run of lowest members that `leads` holds for.
    #[inline(never)]
    pub fn count_leading(&self, leads: &dyn Fn(Scored) -> bool) -> usize {
        match self {
            Self::Small(small) => small.iter().take_while(|&member| leads(member)).count(),
            Self::Indexed(indexed) => indexed.count_leading(leads),
        }
    }

    /// Returns the score that the member had.
    #[inline(never)]
    pub fn insert(&mut self, name: &[u8], score: f64, tuning: &Tuning) -> Option<f64> {
        debug_assert!(!score.is_nan());
        let small = match self {
            Self::Small(small) => small,
            Self::Indexed(indexed) => return indexed.insert(name, score),
        };
        if let Some((rank, old)) = small.find(name) {
            if old != score {
                small.remove_ranks(rank..rank + 1);
                small.add(name, score);
            }
            return Some(old);
        }
        if small.len() < tuning.zset.entries && name.len() <= tuning.zset.item_bytes {
            small.add(name, score);
            return None;
        }
        let old = core::mem::replace(self, Self::indexed(tuning));
        old.visit(0..old.len(), false, &mut |(name, score)| _ = self.insert(name, score, tuning));
        self.insert(name, score, tuning)
    }

    /// True if the member was there.
    pub fn remove(&mut self, name: &[u8]) -> bool {
        match self {
            Self::Small(small) => {
                small.find(name).map(|(rank, _)| small.remove_ranks(rank..rank + 1)).is_some()
            }
            Self::Indexed(indexed) => indexed.remove(name),
        }
    }

    pub fn remove_ranks(&mut self, ranks: Range<usize>) {
        match self {
            Self::Small(small) => small.remove_ranks(ranks),
            Self::Indexed(indexed) => indexed.remove_ranks(ranks),
        }
    }

    /// Visits the members at `ranks`, from the highest down if `reverse`.
    #[inline(never)]
    pub fn visit<'a>(&'a self, ranks: Range<usize>, reverse: bool, visit: Visit<'a, '_>) {
        match self {
            Self::Small(small) => small.visit(ranks, reverse, visit),
            Self::Indexed(indexed) => indexed.visit(ranks, reverse, visit),
        }
    }

    /// All members, from the lowest up.
    pub fn iter(&self) -> Box<dyn Iterator<Item = Scored<'_>> + '_> {
        match self {
            Self::Small(small) => Box::new(small.iter()),
            Self::Indexed(indexed) => Box::new(indexed.iter()),
        }
    }

    pub fn random(&self, rng: &Rng) -> Option<Scored<'_>> {
        match self {
            Self::Small(_) => self.iter().nth(rng.below(self.len())),
            Self::Indexed(indexed) => indexed.random(rng),
        }
    }

    /// Visits about `count` members, or all of a small set. Returns the next cursor, or zero at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, visit: Visit<'a, '_>) -> u32 {
        if let Self::Indexed(indexed) = self {
            return indexed.scan(cursor, count, visit);
        }
        self.visit(0..self.len(), false, visit);
        0
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Small(small) => small.heap_bytes(),
            Self::Indexed(indexed) => indexed.heap_bytes(),
        }
    }

    pub(super) fn dismantle(self) -> Option<Pieces> {
        match self {
            Self::Indexed(indexed) if indexed.len() > FREE_AT_ONCE => Some(indexed.dismantle()),
            _ => None,
        }
    }
}
