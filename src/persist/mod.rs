//! Records in checksummed, numbered frames: commits for the log, and chunks for snapshots. docs/format.md
//! describes the bytes.

mod frame;
mod key;
mod loader;

pub use self::frame::sum as checksum;
use self::frame::{HEADER, Header, Kind, VERSION};
pub use self::key::{open_key, seal_key};
pub use self::loader::Loader;
use crate::keyspace::Keyspace;

/// The records of a frame, if it is the sound commit with this number.
pub fn open_commit(frame: &[u8], number: u64) -> Option<&[u8]> {
    let (header, records) = (Header::read(frame)?, &frame[HEADER..]);
    let is_it = header.version <= VERSION && header.kind == Kind::Commit as u16 && header.number == number;
    (is_it && header.vouches_for(records)).then_some(records)
}

/// Turns a keyspace's changes and snapshots into frames.
#[derive(Default)]
pub struct Log {
    /// The number of the last commit.
    pub position: u64,
    snapshot: Option<Progress>,
}

struct Progress {
    /// The opening frame, until it has been handed out.
    opening: Vec<u8>,
    chunks: u64,
}

impl Log {
    /// Everything that has changed since the last commit. `None` if that was too much to record.
    pub fn take_commit(&mut self, space: &mut Keyspace) -> Option<Vec<u8>> {
        let records = space.journal.records.take();
        if space.journal.overflowed {
            return None;
        }
        self.position += 1;
        Some(frame::seal(Kind::Commit, self.position, &records))
    }

    pub fn is_snapshotting(&self) -> bool {
        self.snapshot.is_some()
    }

    /// The one before must have been taken to its end.
    pub fn start_snapshot(&mut self, space: &mut Keyspace) {
        space.start_snapshot();
        self.snapshot = Some(Progress { opening: frame::seal(Kind::Opening, self.position, &[]), chunks: 0 });
    }

    /// The next bytes of the snapshot, perhaps none; or `None` after the last.
    pub fn continue_snapshot(&mut self, space: &mut Keyspace) -> Option<Vec<u8>> {
        let progress = self.snapshot.as_mut()?;
        let mut bytes = core::mem::take(&mut progress.opening);
        match space.continue_snapshot() {
            Some(records) if records.is_empty() => {}
            Some(records) => {
                progress.chunks += 1;
                frame::seal_onto(&mut bytes, Kind::Chunk, progress.chunks, &records);
            }
            None => {
                frame::seal_onto(&mut bytes, Kind::Closing, progress.chunks + 1, &[]);
                self.snapshot = None;
            }
        }
        Some(bytes)
    }
}
