//! Deleted data that is still being freed, a slice at a time.

use super::database::Database;
use super::entry::Entry;
use crate::base::limits::FREE_AT_ONCE;
use crate::collections::Segments;
use crate::value::{Pieces, Value};

/// The work that one piece or segment stands for.
const PIECE_WORK: usize = 200;
/// Guesses the allocations of a value that is freed at once from its size.
const BYTES_PER_WORK: usize = 64;

enum Remains {
    Value(Pieces),
    Database(Segments<Entry>),
}

#[derive(Default)]
pub struct Garbage {
    /// Each with the bytes that it still holds.
    pile: Vec<(Remains, usize)>,
    bytes: usize,
}

impl Garbage {
    pub fn is_empty(&self) -> bool {
        self.pile.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Frees a small entry now, and a large one later. Returns the work that its value took.
    #[inline]
    pub fn discard(&mut self, mut entry: Entry) -> usize {
        let Some(value) = entry.value_mut() else { return 0 };
        let bytes = value.bytes();
        if let Some(pieces) = core::mem::replace(value, Value::Text(Vec::new())).dismantle() {
            self.add(Remains::Value(pieces), bytes);
        }
        (bytes / BYTES_PER_WORK).min(FREE_AT_ONCE)
    }

    pub fn discard_database(&mut self, mut database: Database) {
        if let Some((pieces, bytes)) = database.dismantle_timed_hashes() {
            self.add(Remains::Value(pieces), bytes);
        }
        let bytes = database.bytes();
        if bytes > 0 {
            self.add(Remains::Database(database.into_segments()), bytes);
        }
    }

    /// Frees one piece, and returns the work that it took.
    pub fn free_some(&mut self) -> usize {
        let Some((mut remains, held)) = self.pile.pop() else { return 0 };
        self.bytes -= held;
        let mut work = PIECE_WORK;
        let freed = match &mut remains {
            Remains::Value(pieces) => pieces.next(),
            Remains::Database(segments) => segments.next().map(|entries| {
                let bytes = entries.iter().map(Entry::bytes).sum();
                entries.into_iter().for_each(|entry| work += self.discard(entry));
                bytes
            }),
        };
        if let Some(freed) = freed {
            self.add(remains, held.saturating_sub(freed));
        }
        work
    }

    fn add(&mut self, remains: Remains, bytes: usize) {
        self.bytes += bytes;
        self.pile.push((remains, bytes));
    }
}
