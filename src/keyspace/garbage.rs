//! Deleted data that is still being freed, a slice at a time.

use super::database::Database;
use super::entry::Entry;
use crate::collections::Segments;
use crate::value::{Pieces, Value};

/// The work that one piece or segment stands for.
const PIECE_WORK: usize = 200;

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

    /// Frees a small entry now, and a large one later.
    #[inline]
    pub fn discard(&mut self, mut entry: Entry) {
        if let Some(value) = entry.value_mut() {
            let bytes = value.bytes();
            if let Some(pieces) = core::mem::replace(value, Value::Text(Vec::new())).dismantle() {
                self.add(Remains::Value(pieces), bytes);
            }
        }
    }

    pub fn discard_database(&mut self, database: Database) {
        let bytes = database.bytes();
        if bytes > 0 {
            self.add(Remains::Database(database.into_segments()), bytes);
        }
    }

    /// Frees one piece, and returns the work that it took.
    pub fn free_some(&mut self) -> usize {
        let Some((mut remains, held)) = self.pile.pop() else { return 0 };
        self.bytes -= held;
        let freed = match &mut remains {
            Remains::Value(pieces) => pieces.next(),
            Remains::Database(segments) => segments.next().map(|entries| {
                let bytes = entries.iter().map(Entry::bytes).sum();
                entries.into_iter().for_each(|entry| self.discard(entry));
                bytes
            }),
        };
        if let Some(freed) = freed {
            self.add(remains, held.saturating_sub(freed));
        }
        PIECE_WORK
    }

    fn add(&mut self, remains: Remains, bytes: usize) {
        self.bytes += bytes;
        self.pile.push((remains, bytes));
    }
}
