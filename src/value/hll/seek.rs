//! Finds the sparse run that holds a register. In wasm it passes over the bytes before it with SIMD.

use super::HEADER_LEN;
use super::sparse::Run;

pub(super) struct Found {
    /// Where the run before this one starts; for the first run, where it starts itself.
    pub previous: usize,
    pub offset: usize,
    pub run: Run,
    /// How many of the run's registers come before the one sought.
    pub before: usize,
}

/// A place to start reading run by run.
pub(super) struct Start {
    pub previous: usize,
    pub offset: usize,
    /// The first register of the run at `offset`.
    pub first: usize,
}

impl Start {
    pub const BEGINNING: Self = Self { previous: HEADER_LEN, offset: HEADER_LEN, first: 0 };
}

#[inline]
pub(super) fn find(counter: &[u8], index: usize) -> Option<Found> {
    #[cfg(target_feature = "simd128")]
    let start = super::simd::skip(counter, index);
    #[cfg(not(target_feature = "simd128"))]
    let start = Start::BEGINNING;

    let Start { mut previous, mut offset, mut first } = start;
    loop {
        let run = Run::at(counter, offset)?;
        if index - first < run.registers {
            return Some(Found { previous, offset, run, before: index - first });
        }
        (previous, offset, first) = (offset, offset + run.width, first + run.registers);
    }
}
