//! A snapshot of one instant, written in slices while commands go on.
//!
//! Each entry has a mark, and is captured when its mark equals its database's. Starting a snapshot flips the
//! database's, which leaves every entry to do; new entries count as captured. A walk captures them in turn,
//! and the write path captures one out of turn just before it could change. So each key is written once, as
//! it was at the start. Keys that expire or are evicted meanwhile may be left out.

use super::database::by_key;
use super::{Database, Entry, Keyspace};
use crate::base::Hasher;
use crate::record::{Cursor, Records, op};

/// One slice ends when it has this many bytes, or has taken this many steps.
const SLICE_BYTES: usize = 64 * 1024;
const SLICE_STEPS: usize = 32;
/// About a segment of the table.
const KEYS_PER_STEP: usize = 200;
/// An entry above this is written over several steps.
const LARGE: usize = 2048;

/// One database's part in the snapshot. It stays with the data through SWAPDB and FLUSHDB.
pub(super) struct Walk {
    /// The database's number at the start.
    number: usize,
    /// Where the walk goes on, until it has met every key.
    cursor: Option<u32>,
    /// Large entries that it has met. The last is being written, and has got to `progress`.
    large: Vec<Box<[u8]>>,
    progress: Cursor,
}

#[derive(Default)]
pub(super) struct Capture {
    records: Records,
    /// Databases that were flushed or replaced before their walk ended.
    orphans: Vec<Database>,
}

impl Keyspace {
    /// The one before must have been taken to its end.
    pub fn start_snapshot(&mut self) {
        for (number, database) in self.databases.iter_mut().enumerate() {
            assert!(database.walk.is_none());
            database.mark = !database.mark;
            database.walk = Some(Box::new(Walk {
                number,
                cursor: Some(0),
                large: Vec::new(),
                progress: Cursor::default(),
            }));
        }
    }

    /// The next records, perhaps none; or `None` at the end.
    pub fn continue_snapshot(&mut self) -> Option<Vec<u8>> {
        let Capture { records, orphans } = &mut self.capture;
        let mut done = false;
        for _ in 0..SLICE_STEPS {
            let walking =
                orphans.iter_mut().rev().chain(&mut self.databases).find(|database| database.walk.is_some());
            done = walking.is_none();
            let Some(database) = walking.filter(|_| records.bytes.len() < SLICE_BYTES) else { break };
            database.step(self.now, &self.tuning.hasher, records);
            if let Some(orphan) = orphans.pop_if(|orphan| orphan.walk.is_none()) {
                self.garbage.discard_database(orphan);
            }
        }
        let slice = records.take();
        self.schedule_garbage();
        (!done || !slice.is_empty()).then_some(slice)
    }

    /// Lets go of a database's data, once any snapshot has it.
    pub(super) fn retire(&mut self, database: Database) {
        if database.walk.is_some() {
            self.capture.orphans.push(database);
        } else {
            self.garbage.discard_database(database);
            self.schedule_garbage();
        }
    }

    /// For an entry of the selected database that is about to be opened for writing.
    #[cold]
    pub(super) fn capture_now(&mut self, entry: &Entry) {
        let database = &mut self.databases[self.selected];
        let walk = database.walk.as_mut().expect("a snapshot under way");
        let is_begun = walk.large.last().is_some_and(|key| entry.has_key(key));
        let from = if is_begun { core::mem::take(&mut walk.progress) } else { Cursor::default() };
        entry.image(walk.number, from, &mut self.capture.records);
        entry.set_mark(database.mark);
    }
}

impl Database {
    fn step(&mut self, now: crate::base::Millis, hasher: &Hasher, out: &mut Records) {
        let Some(mut walk) = self.walk.take() else { return };
        if let Some(key) = walk.large.last() {
            let entry = self.entries().find(hasher.hash(key), |entry| entry.has_key(key));
            let next = match entry.filter(|entry| entry.mark() != self.mark) {
                Some(entry) => entry.image_step(walk.number, walk.progress, out).or_else(|| {
                    entry.set_mark(self.mark);
                    None
                }),
                // It expired or was evicted half way.
                None if walk.progress != Cursor::default() => {
                    out.select(walk.number, key);
                    out.push(op::REMOVE, &[], &[]);
                    None
                }
                None => None,
            };
            walk.progress = next.unwrap_or_default();
            walk.large.pop_if(|_| next.is_none());
        } else if let Some(cursor) = walk.cursor {
            let next = self.entries().scan(cursor, KEYS_PER_STEP, &by_key(hasher), &mut |entry| {
                if entry.mark() != self.mark && !entry.is_due(now) {
                    if entry.bytes() > LARGE {
                        return walk.large.push(entry.key().into());
                    }
                    entry.image(walk.number, Cursor::default(), out);
                }
                entry.set_mark(self.mark);
            });
            walk.cursor = (next != 0).then_some(next);
        }
        self.walk = Some(walk).filter(|walk| walk.cursor.is_some() || !walk.large.is_empty());
    }
}
