//! A limiter's options, which travel with each command so that a deploy can change them.

use crate::base::limits::{MAX_LOG_LIMIT, MAX_QUOTA_AREA, MAX_SPAN};
use crate::base::{Error, Millis, Result, check};
use crate::protocol::Args;

/// The numbers are stored in each key's state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    FixedWindow = 0,
    SlidingWindow = 1,
    SlidingLog = 2,
    TokenBucket = 3,
    LeakyBucket = 4,
}

impl Algorithm {
    pub const ALL: [Self; 5] =
        [Self::FixedWindow, Self::SlidingWindow, Self::SlidingLog, Self::TokenBucket, Self::LeakyBucket];

    #[inline]
    fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"fixed-window" => Some(Self::FixedWindow),
            b"sliding-window" => Some(Self::SlidingWindow),
            b"sliding-log" => Some(Self::SlidingLog),
            b"token-bucket" => Some(Self::TokenBucket),
            b"leaky-bucket" => Some(Self::LeakyBucket),
            _ if name.iter().any(u8::is_ascii_uppercase) => Self::named(&name.to_ascii_lowercase()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub algorithm: Algorithm,
    pub limit: u64,
    /// In milliseconds.
    pub window: u64,
    /// The most that can be taken at one instant.
    pub capacity: u64,
    pub block_for: Millis,
}

impl Rule {
    /// Reads `algorithm limit window burst block-for`.
    #[inline]
    pub fn parse(args: &mut Args) -> Result<Self> {
        let algorithm = Algorithm::named(args.bytes()?).ok_or(Error::Fixed("ERR unknown algorithm"))?;
        let limit = args.integer_in(1..=i64::MAX, "ERR limit must be a positive integer")? as u64;
        let window = args.integer_in(1..=MAX_SPAN, "ERR window must be between 1 ms and a century")? as u64;
        let burst = args.integer_in(0..=i64::MAX, "ERR burst must be a whole number")? as u64;
        let block_for = args.integer_in(0..=MAX_SPAN, "ERR a block must be between 0 ms and a century")?;
        check(
            limit.max(burst) <= MAX_QUOTA_AREA / window,
            "ERR limit or burst is too large for this window",
        )?;
        check(
            algorithm != Algorithm::SlidingLog || limit <= MAX_LOG_LIMIT,
            "ERR limit is too large for a sliding log",
        )?;
        let capacity = match algorithm {
            Algorithm::TokenBucket => burst,
            // The call that goes at once is not in the queue.
            Algorithm::LeakyBucket => burst + 1,
            _ => limit,
        };
        Ok(Self { algorithm, limit, window, capacity, block_for })
    }
}
