//! From an element to the register that it raises.

use super::{INDEX_BITS, REGISTERS};

/// All that a counter learns from one element. Hash once, then apply it to any number of counters.
#[derive(Clone, Copy)]
pub struct Mark {
    index: u16,
    /// One more than the trailing zeros of the hash's other 50 bits: 1 to 51.
    pub(super) rank: u8,
}

impl Mark {
    pub fn of(element: &[u8]) -> Self {
        let hash = murmur64a(element);
        let rest = hash >> INDEX_BITS | 1 << (u64::BITS - INDEX_BITS);
        Self::new(hash as usize, rest.trailing_zeros() as u8 + 1)
    }

    pub(super) fn new(index: usize, rank: u8) -> Self {
        Self { index: (index % REGISTERS) as u16, rank }
    }

    pub(super) fn index(self) -> usize {
        // The remainder changes nothing, but spares the callers their bounds checks.
        usize::from(self.index) % REGISTERS
    }
}

/// Austin Appleby's MurmurHash64A, with the seed that makes counters agree with Redis's.
fn murmur64a(bytes: &[u8]) -> u64 {
    const SEED: u64 = 0xadc8_3b19;
    const MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;
    let mix = |word: u64| {
        let word = word.wrapping_mul(MULTIPLIER);
        word ^ word >> 47
    };

    let (words, tail) = bytes.as_chunks::<8>();
    let mut hash = SEED ^ (bytes.len() as u64).wrapping_mul(MULTIPLIER);
    for word in words {
        hash ^= mix(u64::from_le_bytes(*word)).wrapping_mul(MULTIPLIER);
        hash = hash.wrapping_mul(MULTIPLIER);
    }
    if !tail.is_empty() {
        hash ^= tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = hash.wrapping_mul(MULTIPLIER);
    }
    mix(hash ^ hash >> 47)
}
