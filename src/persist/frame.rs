//! ```text
//! | "BRNK" | version: u16 | kind: u16 | number: u64 | length: u32 | records' sum: u64 | header's sum: u32 | records |
//! ```
//!
//! Numbers are little-endian, and sums are XXH3-64, the header's cut to 32 bits. The header has its own sum, so
//! that a damaged length is never mistaken for a torn end. Every later version must keep the first six bytes
//! and the header's sum where they are.

use xxhash_rust::xxh3::xxh3_64;

pub const HEADER: usize = 32;
pub const MAGIC: &[u8; 4] = b"BRNK";
pub const VERSION: u16 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Numbered from 1, with no gaps.
    Commit = 0,
    /// Starts a snapshot. Its number is that of the last commit in the snapshot.
    Opening = 1,
    /// Chunks are numbered from 1, and the closing frame follows on.
    Chunk = 2,
    Closing = 3,
    /// One key, kept apart from all others.
    Key = 4,
}

pub struct Header {
    pub version: u16,
    pub kind: u16,
    pub number: u64,
    pub length: usize,
    sum: u64,
}

impl Header {
    /// The header that `bytes` start with, unless it is cut short or damaged.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.first_chunk::<HEADER>().filter(|bytes| bytes.starts_with(MAGIC))?;
        let field = |at: usize, len: usize| {
            bytes[at..at + len].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
        };
        (sum(&bytes[..28]) as u32 == field(28, 4) as u32).then(|| Self {
            version: field(4, 2) as u16,
            kind: field(6, 2) as u16,
            number: field(8, 8),
            length: field(16, 4) as usize,
            sum: field(20, 8),
        })
    }

    pub fn vouches_for(&self, records: &[u8]) -> bool {
        sum(records) == self.sum
    }
}

#[inline(never)]
pub fn sum(bytes: &[u8]) -> u64 {
    xxh3_64(bytes)
}

pub fn seal(kind: Kind, number: u64, records: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    seal_onto(&mut frame, kind, number, records);
    frame
}

pub fn seal_onto(out: &mut Vec<u8>, kind: Kind, number: u64, records: &[u8]) {
    let mut header = [0; HEADER];
    header[..4].copy_from_slice(MAGIC);
    header[4..6].copy_from_slice(&VERSION.to_le_bytes());
    header[6] = kind as u8;
    header[8..16].copy_from_slice(&number.to_le_bytes());
    header[16..20].copy_from_slice(&(records.len() as u32).to_le_bytes());
    header[20..28].copy_from_slice(&sum(records).to_le_bytes());
    let own = sum(&header[..28]) as u32;
    header[28..].copy_from_slice(&own.to_le_bytes());
    out.reserve_exact(HEADER + records.len());
    out.extend_from_slice(&header);
    out.extend_from_slice(records);
}
