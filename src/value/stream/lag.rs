//! How far behind a group is. Entries are not numbered, so that is known only from counters, and only while
//! no deleted entry could lie among those that are counted.

use super::{History, Id, Position, Stream};

impl Stream {
    /// The id of the first entry, or 0-0.
    pub fn first_id(&self) -> Id {
        self.entries.first().map_or(Id::MIN, |record| record.id)
    }

    /// Where a group stands once it has read `id`, the next entry after `from`.
    pub fn advance(&self, from: Position, id: Id) -> Position {
        let counted =
            from.entries_read.filter(|_| self.is_whole_after(from) && from.last_id >= self.first_id());
        Position { last_id: id, entries_read: counted.map(|read| read + 1).or_else(|| self.added_up_to(id)) }
    }

    /// The entries that a group has yet to read, if that is known.
    pub fn lag(&self, position: Position) -> Option<i64> {
        if self.entries.is_empty() {
            return Some(0);
        }
        if position.last_id.max(self.history.max_deleted_id) < self.first_id() {
            return Some(self.entries.len() as i64);
        }
        let counted = position.entries_read.filter(|_| self.is_whole_after(position));
        Some(self.history.entries_added.wrapping_sub(counted.or_else(|| self.added_up_to(position.last_id))?)
            as i64)
    }

    fn is_whole_after(&self, position: Position) -> bool {
        self.history.max_deleted_id == Id::MIN || self.history.max_deleted_id < position.last_id
    }

    /// How many entries have had ids up to `id`. That shows only at the two ends of a stream that has entries.
    fn added_up_to(&self, id: Id) -> Option<u64> {
        let (History { last_id, max_deleted_id, entries_added }, first) = (self.history, self.first_id());
        if id == last_id {
            return Some(entries_added);
        }
        let gone = entries_added.saturating_sub(self.entries.len() as u64);
        (max_deleted_id < first && id <= first && (id == Id::MIN || id >= max_deleted_id))
            .then_some(gone + u64::from(id == first))
    }
}
