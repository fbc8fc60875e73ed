//! A snapshot of one instant, written in slices while commands go on.
//!
//! Each entry has a mark, and is captured when its mark equals its database's. Starting a snapshot flips the
//! database's, which leaves every entry to do; new entries count as captured. A walk captures them in turn,
//! and the write path captures one out of turn just before it could change. So each key is written once, as
//! it was at the start. Keys and fields that expire meanwhile may be left out.

use std::collections::VecDeque;

use super::database::by_key;
use super::{Database, Keyspace};
use crate::base::Hasher;
use crate::collections::Place;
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
    /// Slices that captures out of turn have filled, the oldest first. They come before `records`.
    full: VecDeque<Vec<u8>>,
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
        let now = self.settled_time();
        let Capture { records, full, orphans } = &mut self.capture;
        if !full.is_empty() {
            return full.pop_front();
        }
        let mut done = false;
        for _ in 0..SLICE_STEPS {
            let walking =
                orphans.iter_mut().rev().chain(&mut self.databases).find(|database| database.walk.is_some());
            done = walking.is_none();
            let Some(database) = walking.filter(|_| records.bytes.len() < SLICE_BYTES) else { break };
            database.step(now, &self.tuning.hasher, records);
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

    /// For an entry that is about to be opened for writing, or evicted.
    #[cold]
    pub(super) fn capture_now(&mut self, database: usize, place: Place) {
        let (database, Capture { records, full, .. }) = (&mut self.databases[database], &mut self.capture);
        let Some(mut walk) = database.walk.take() else { return };
        let entry = database.entries().at(place);
        if entry.mark() != database.mark {
            let is_begun = walk.large.last().is_some_and(|key| entry.has_key(key));
            let mut next =
                Some(if is_begun { core::mem::take(&mut walk.progress) } else { Cursor::default() });
            while let Some(from) = next {
                next = entry.image_step(walk.number, from, records);
                if records.bytes.len() >= SLICE_BYTES {
                    full.push_back(records.take());
                }
            }
            entry.set_mark(database.mark);
        }
        database.walk = Some(walk);
    }
}

impl Database {
    fn step(&mut self, now: crate::base::Millis, hasher: &Hasher, out: &mut Records) {
        let Some(mut walk) = self.walk.take() else { return };
        if let Some(key) = walk.large.last() {
            let entry = self.entries().find(hasher.hash(key), |entry| entry.has_key(key));
            // On a replica, a read may have hidden fields that are not gone for good.
            entry.inspect(|entry| _ = entry.is_due(now));
            let next = match entry.filter(|entry| entry.mark() != self.mark) {
                Some(entry) => entry.image_step(walk.number, walk.progress, out).or_else(|| {
                    entry.set_mark(self.mark);
                    None
                }),
                // It expired half way.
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
