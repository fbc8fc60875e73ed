//! The set type: sorted integers or packed strings while small, then a table.

mod indexed;
mod integers;

use self::indexed::Indexed;
use self::integers::Integers;
use super::{Pieces, Tuning};
use crate::base::{Rng, number};
use crate::collections::Packed;

#[derive(Clone)]
pub enum Set {
    Integers(Integers),
    Packed(Packed),
    Indexed(Box<Indexed>),
}

impl Default for Set {
    fn default() -> Self {
        Self::Integers(Integers::EMPTY)
    }
}

fn position(integers: &Integers, member: &[u8]) -> Option<usize> {
    integers.search(number::parse_i64(member)?).ok()
}

impl Set {
    /// What a missing key stands for.
    pub fn empty() -> &'static Self {
        const { &Self::Integers(Integers::EMPTY) }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Integers(integers) => integers.len(),
            Self::Packed(packed) => packed.len(),
            Self::Indexed(indexed) => indexed.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn encoding(&self) -> &'static str {
        match self {
            Self::Integers(_) => "intset",
            Self::Packed(_) => "listpack",
            Self::Indexed(_) => "hashtable",
        }
    }

    pub fn contains(&self, member: &[u8]) -> bool {
        match self {
            Self::Integers(integers) => position(integers, member).is_some(),
            Self::Packed(packed) => packed.find(member).is_some(),
            Self::Indexed(indexed) => indexed.contains(member),
        }
    }

    /// True if the member is new.
    pub fn insert(&mut self, member: &[u8], tuning: &Tuning) -> bool {
        let packs = self.len() < tuning.set.entries && member.len() <= tuning.set.item_bytes;
        match self {
            Self::Integers(integers) => match number::parse_i64(member).map(|value| integers.search(value)) {
                Some(Ok(_)) => return false,
                Some(Err(index)) if integers.len() < tuning.set_integers.min(Integers::MAX_LEN) => {
                    integers.insert(index, member);
                    return true;
                }
                _ if packs => {
                    let mut packed = Packed::default();
                    self.iter().chain([member]).for_each(|member| packed.push(&[member]));
                    *self = Self::Packed(packed);
                    return true;
                }
                _ => {}
            },
            Self::Packed(packed) if packed.find(member).is_some() => return false,
            Self::Packed(packed) if packs => {
                packed.push(&[member]);
                return true;
            }
            Self::Packed(_) => {}
            Self::Indexed(indexed) => return indexed.insert(member),
        }
        *self = self.to_indexed(tuning);
        self.insert(member, tuning)
    }

    /// A copy that is a table, however small.
    pub fn to_indexed(&self, tuning: &Tuning) -> Self {
        Self::Indexed(Box::new(Indexed::of(&mut self.iter(), &tuning.hasher)))
    }

    /// True if the member was there.
    pub fn remove(&mut self, member: &[u8]) -> bool {
        match self {
            Self::Integers(integers) => position(integers, member).map(|at| integers.remove(at)).is_some(),
            Self::Packed(packed) => {
                let range = packed.find(member).map(|item| item.start..item.end);
                range.map(|range| packed.splice(range, 1, &[])).is_some()
            }
            Self::Indexed(indexed) => indexed.remove(member),
        }
    }

    pub fn iter(&self) -> Box<dyn Iterator<Item = &[u8]> + '_> {
        match self {
            Self::Integers(integers) => Box::new((0..integers.len()).map(|at| integers.at(at))),
            Self::Packed(packed) => Box::new(packed.items().map(|item| item.bytes)),
            Self::Indexed(indexed) => Box::new(indexed.iter()),
        }
    }

    pub fn random(&self, rng: &Rng) -> Option<&[u8]> {
        match self {
            Self::Integers(integers) => (!self.is_empty()).then(|| integers.at(rng.below(integers.len()))),
            Self::Packed(packed) => packed.items().nth(rng.below(packed.len())).map(|item| item.bytes),
            Self::Indexed(indexed) => indexed.random(rng),
        }
    }

    /// Visits about `count` members, or all of a small set. Returns the next cursor, or zero at the end.
    pub fn scan<'a>(&'a self, cursor: u32, count: usize, visit: &mut dyn FnMut(&'a [u8])) -> u32 {
        let Self::Indexed(indexed) = self else {
            self.iter().for_each(visit);
            return 0;
        };
        indexed.scan(cursor, count, visit)
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Integers(integers) => integers.heap_bytes(),
            Self::Packed(packed) => packed.heap_bytes(),
            Self::Indexed(indexed) => indexed.bytes(),
        }
    }

    /// What the members would take as part of a large set.
    pub fn unpacked_bytes(&self) -> usize {
        let packed = if matches!(self, Self::Indexed(_)) { 0 } else { self.len() };
        self.heap_bytes() + packed * Indexed::MEMBER_OVERHEAD
    }

    pub(super) fn dismantle(self) -> Option<Pieces> {
        if let Self::Indexed(indexed) = self { indexed.dismantle() } else { None }
    }
}
