//! One key's state, stored as a short string that expires once nothing in it counts.
//!
//! ```text
//! | 0xB0 + algorithm | window | time | blocked until | used | previous |              varints
//! | 0xB2             | window | time | blocked until | used | age of base | age of last call | log |
//! ```
//!
//! The state names its algorithm and window. After a deploy changes either, what was used counts as one
//! charge at the stored time under the new rule. Flipping between two rules therefore hands out no free quota,
//! and no client waits longer than the new rule could make it.

use smallvec::SmallVec;

use super::log::Log;
use super::meter::Meter;
use super::rule::{Algorithm, Rule};
use crate::base::limits::{MAX_CLOCK, MAX_QUOTA_AREA, MAX_SPAN};
use crate::base::{Error, Millis, Result, varint};

const TAG: u8 = 0xb0;
const MAX_HEADER: usize = 1 + 6 * varint::MAX_LEN;

pub struct State<'a> {
    pub meter: Meter<'a>,
    pub blocked_until: u64,
}

/// A state's bytes, and when they stop mattering.
pub type Stored = (SmallVec<[u8; 64]>, Millis);

impl<'a> State<'a> {
    #[inline]
    pub fn load(stored: Option<&'a [u8]>, rule: Rule, now: Millis) -> Result<Self> {
        let Some(stored) = stored else {
            return Ok(Self { meter: Meter::unused(rule, now as u64), blocked_until: 0 });
        };
        let mut state = Self::decode(stored, rule).ok_or(Error::WrongType)?;
        let old = &state.meter;
        if (old.rule.algorithm, old.rule.window) != (rule.algorithm, rule.window) {
            let mut meter = Meter::unused(rule, old.now);
            meter.charge(old.load().min(rule.capacity));
            state.meter = meter;
        }
        let meter = &mut state.meter;
        // A lowered limit must not turn what was used into a debt.
        match rule.algorithm {
            Algorithm::SlidingLog => {}
            Algorithm::TokenBucket | Algorithm::LeakyBucket => {
                meter.used = meter.used.min(rule.capacity * rule.window)
            }
            _ => (meter.used, meter.previous) = (meter.used.min(rule.limit), meter.previous.min(rule.limit)),
        }
        meter.advance(now as u64);
        Ok(state)
    }

    #[inline]
    pub fn blocked_for(&self) -> u64 {
        self.blocked_until.saturating_sub(self.meter.now)
    }

    pub fn block(&mut self, span: Millis) {
        self.blocked_until = self.blocked_until.max(self.meter.now + span as u64);
    }

    #[inline]
    pub fn encode(&self) -> Stored {
        let Meter { rule, now, used, previous, log } = &self.meter;
        let mut header = [0; 64];
        header[0] = TAG + rule.algorithm as u8;
        let mut len = 1;
        let mut put = |number: u64| len += varint::write(&mut header[len..MAX_HEADER], number);
        put(rule.window);
        put(*now);
        put(if self.blocked_until > *now { self.blocked_until } else { 0 });
        put(*used);
        if rule.algorithm == Algorithm::SlidingLog {
            put(now - log.base);
            put(now - log.last);
        } else {
            put(*previous);
        }
        let mut bytes = SmallVec::from_buf_and_len(header, len);
        if !log.calls.is_empty() {
            bytes.extend_from_slice(&log.calls);
        }
        (bytes, (now + self.meter.until_reset().max(self.blocked_for())) as Millis)
    }

    /// Anyone can SET these bytes, so each number is bounded before it is used.
    #[inline]
    fn decode(mut bytes: &'a [u8], rule: Rule) -> Option<Self> {
        let algorithm = *Algorithm::ALL.get(usize::from(bytes.split_off_first()?.wrapping_sub(TAG)))?;
        let mut take = |max: u64| varint::take(&mut bytes).filter(|&number| number <= max);
        let window = take(MAX_SPAN as u64).filter(|&window| window > 0)?;
        let now = take(MAX_CLOCK as u64)?;
        let blocked_until = take((MAX_CLOCK + MAX_SPAN) as u64)?;
        let mut meter = Meter::unused(Rule { algorithm, window, ..rule }, now);
        meter.used = take(2 * MAX_QUOTA_AREA)?;
        if algorithm == Algorithm::SlidingLog {
            meter.log = Log { base: now - take(now)?, last: now - take(now)?, calls: bytes.into() };
        } else {
            meter.previous =
                take(u64::MAX).filter(|&count| count == 0 || count <= MAX_QUOTA_AREA / window)?;
        }
        Some(Self { meter, blocked_until })
    }
}
