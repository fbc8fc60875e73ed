//! Reclaiming the fields of hashes when they fall due.
//!
//! A database lists each hash that has field deadlines under the earliest of them. The list is exact: every
//! way in which an entry comes, goes or is edited ends in `Database::track_fields`.

use super::{Entry, Keyspace};
use crate::base::Millis;
use crate::collections::Place;
use crate::value::{Collection, Hash};

/// Fields removed in one step, and announced by one event.
const FIELDS_PER_STEP: usize = 16;
/// The work of reclaiming one field, which is in two tables and a timeline.
const FIELD_WORK: usize = 8;

impl Entry {
    /// The earliest deadline of any field, if the value is a hash.
    #[inline]
    pub(super) fn next_field_deadline(&self) -> Option<Millis> {
        self.value().and_then(Hash::of)?.next_deadline()
    }
}

impl Keyspace {
    /// Removes some due fields of some hash. Returns the work, which is zero if there were none.
    pub(super) fn expire_any_fields(&mut self) -> usize {
        let found = self.databases.iter().enumerate().find_map(|(index, database)| {
            let key = database.timed_hashes()?.first_until(self.settled_time())?;
            Some((index, database.entries().locate(self.hash(key), |entry| entry.has_key(key))?))
        });
        found.map_or(0, |(index, place)| self.expire_part(index, place))
    }

    /// Removes the key at `place` if it is due, and otherwise some of its due fields. Returns the work.
    #[cold]
    pub(super) fn expire_part(&mut self, index: usize, place: Place) -> usize {
        let (now, database) = (self.settled_time(), &mut self.databases[index]);
        let entry = database.entry_mut(place);
        if entry.is_due(now) {
            return FIELD_WORK + self.expire(index, place);
        }
        let (key, before) = (entry.key().to_vec(), entry.bytes());
        let hash = entry.value_mut().and_then(Hash::of_mut).expect("a hash with deadlines");
        let removed = (0..FIELDS_PER_STEP).take_while(|_| hash.remove_due(now)).count();
        let (next, volatile, after) = (hash.next_deadline(), entry.deadline().is_some(), entry.bytes());
        database.account(volatile, before, after);
        database.track_fields(&key, next, &self.tuning.hasher);
        self.notices.announce(index, &key, "hexpired", Some(database.entries().at(place)));
        self.watches.touch(index, &key, self.hash(&key));
        removed * FIELD_WORK
    }
}
