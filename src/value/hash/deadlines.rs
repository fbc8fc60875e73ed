//! Names with deadlines, found by name or by time: a hash's fields, or a database's hashes that have such fields.

use super::pairs::Pairs;
use super::timeline::Timeline;
use crate::base::{Hasher, Millis};
use crate::value::{PackedLimit, Pieces};

/// Low, because each read of a field looks here too.
const PACKED: PackedLimit = PackedLimit { entries: 16, item_bytes: 128 };

#[derive(Clone)]
pub struct Deadlines {
    by_name: Pairs,
    /// Exactly one node for each name.
    by_time: Timeline,
    hasher: Hasher,
}

impl Deadlines {
    pub fn new(hasher: &Hasher) -> Self {
        Self { by_name: Pairs::default(), by_time: Timeline::default(), hasher: hasher.clone() }
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, name: &[u8]) -> Option<Millis> {
        self.by_name.get(name)?.first_chunk().copied().map(Millis::from_le_bytes)
    }

    pub fn set(&mut self, name: &[u8], deadline: Option<Millis>) {
        let old = self.get(name);
        if old == deadline {
            return;
        }
        let hash = self.hasher.hash(name);
        if let Some(old) = old {
            self.by_time.remove((old, hash));
        }
        if let Some(deadline) = deadline {
            self.by_time.insert((deadline, hash));
            self.by_name.insert(name, &deadline.to_le_bytes(), PACKED, &self.hasher);
        } else {
            self.by_name.remove(name);
        }
    }

    pub fn earliest(&self) -> Option<Millis> {
        self.by_time.first().map(|(deadline, _)| deadline)
    }

    pub fn latest(&self) -> Option<Millis> {
        self.by_time.last().map(|(deadline, _)| deadline)
    }

    /// The name with the earliest deadline, if that is `time` or before.
    pub fn first_until(&self, time: Millis) -> Option<&[u8]> {
        let (deadline, hash) = self.by_time.first().filter(|(deadline, _)| *deadline <= time)?;
        self.by_name.name_of(hash, &deadline.to_le_bytes(), &self.hasher)
    }

    pub fn count_until(&self, time: Millis) -> usize {
        self.by_time.count_until(time)
    }

    pub fn heap_bytes(&self) -> usize {
        self.by_name.heap_bytes() + self.by_time.heap_bytes()
    }

    /// As [`Value::dismantle`](crate::value::Value::dismantle).
    pub fn dismantle(self) -> Option<Pieces> {
        Some(Box::new(self.by_name.dismantle()?.chain(self.by_time.dismantle())))
    }
}
