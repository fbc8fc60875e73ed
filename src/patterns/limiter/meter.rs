//! The five algorithms, in exact integer arithmetic.
//!
//! Fractions of a call are kept multiplied by the window. A bucket's level then falls by exactly `limit` each
//! millisecond, and the last window of a sliding window weighs its count times its overlap.

use super::log::{Call, Log};
use super::rule::Algorithm::{FixedWindow, LeakyBucket, SlidingLog, SlidingWindow, TokenBucket};
use super::rule::Rule;

/// What one key has used of a rule at one instant.
#[derive(Clone, Copy)]
pub struct Meter<'a> {
    pub rule: Rule,
    pub now: u64,
    /// The count of this window or of the log. For a bucket, its level times the window.
    pub used: u64,
    /// The count of the last window.
    pub previous: u64,
    pub log: Log<'a>,
}

impl<'a> Meter<'a> {
    #[inline(always)]
    pub fn unused(rule: Rule, now: u64) -> Self {
        Self { rule, now, used: 0, previous: 0, log: Log::default() }
    }

    /// Lets time pass.
    #[inline(always)]
    pub fn advance(&mut self, now: u64) {
        let Rule { algorithm, limit, window, .. } = self.rule;
        let elapsed = now.saturating_sub(self.now);
        match algorithm {
            FixedWindow | SlidingWindow => {
                let left = self.window_left();
                if elapsed >= left {
                    let adjacent = algorithm == SlidingWindow && elapsed < left + window;
                    (self.previous, self.used) = (if adjacent { self.used } else { 0 }, 0);
                }
            }
            SlidingLog => {
                let freed = self.log.trim(now, window);
                self.used = if self.log.is_empty() { 0 } else { self.used.saturating_sub(freed) };
            }
            TokenBucket | LeakyBucket if elapsed > self.used / limit => self.used = 0,
            TokenBucket | LeakyBucket => self.used -= elapsed * limit,
        }
        self.now += elapsed;
    }

    /// The calls that count now, rounded up.
    #[inline(always)]
    pub fn load(&self) -> u64 {
        match self.rule.algorithm {
            SlidingWindow if self.previous > 0 => {
                self.used + (self.previous * self.window_left()).div_ceil(self.rule.window)
            }
            TokenBucket | LeakyBucket => self.used.div_ceil(self.rule.window),
            _ => self.used,
        }
    }

    #[inline(always)]
    pub fn remaining(&self) -> u64 {
        self.rule.capacity.saturating_sub(self.load())
    }

    /// The time until `cost` fits, which is at most the capacity.
    #[inline(always)]
    pub fn wait_for(&self, cost: u64) -> u64 {
        if cost <= self.remaining() {
            return 0;
        }
        let Rule { algorithm, limit, window, capacity, .. } = self.rule;
        let allowed = capacity - cost;
        match algorithm {
            FixedWindow => self.window_left(),
            // The overlap must shrink until the older of two windows weighs little enough.
            SlidingWindow if self.used <= allowed => {
                self.window_left() - (allowed - self.used) * window / self.previous
            }
            SlidingWindow => self.window_left() + window - allowed * window / self.used,
            SlidingLog => self.log.time_that_frees(self.used - allowed) + window - self.now,
            TokenBucket | LeakyBucket => (self.used - allowed * window).div_ceil(limit),
        }
    }

    /// The time until nothing counts any more.
    #[inline(always)]
    pub fn until_reset(&self) -> u64 {
        let Rule { algorithm, limit, window, .. } = self.rule;
        match algorithm {
            SlidingWindow if self.used > 0 => self.window_left() + window,
            _ if self.used == 0 && self.previous == 0 => 0,
            FixedWindow | SlidingWindow => self.window_left(),
            SlidingLog => self.log.newest() + window - self.now,
            TokenBucket | LeakyBucket => self.used.div_ceil(limit),
        }
    }

    /// The time that a call taken now must wait for its turn.
    #[inline(always)]
    pub fn delay(&self) -> u64 {
        if self.rule.algorithm == LeakyBucket { self.until_reset() } else { 0 }
    }

    #[inline(always)]
    pub fn charge(&mut self, cost: u64) {
        match self.rule.algorithm {
            TokenBucket | LeakyBucket => self.used += cost * self.rule.window,
            _ => self.used += cost,
        }
        if self.rule.algorithm == SlidingLog && cost > 0 {
            self.log.push(Call { time: self.now, cost });
        }
    }

    /// Gives back what still counts of a charge made `at`, after which the meter would have reset by
    /// `reset_at`. True if that was anything. A log is rebuilt in `spare`.
    pub fn refund(&mut self, cost: u64, at: u64, reset_at: u64, spare: &'a mut Vec<u8>) -> bool {
        let Rule { algorithm, limit, window, .. } = self.rule;
        let before = (self.used, self.previous);
        let until_reset = self.until_reset();
        let refunded = match algorithm {
            FixedWindow | SlidingWindow if at / window == self.now / window => cost,
            SlidingWindow if at / window + 1 == self.now / window => {
                self.previous = self.previous.saturating_sub(cost);
                0
            }
            FixedWindow | SlidingWindow => 0,
            SlidingLog => {
                let cancelled;
                (self.log, cancelled) = self.log.without(at, cost, spare);
                if self.log.is_empty() { self.used } else { cancelled }
            }
            // Later calls have been told their turns, so only the last place in the queue can be given again.
            LeakyBucket if self.now + until_reset > reset_at => 0,
            // What has been refilled since is not given twice.
            TokenBucket | LeakyBucket => {
                (cost * window).min(reset_at.saturating_sub(self.now).min(until_reset) * limit)
            }
        };
        self.used = self.used.saturating_sub(refunded);
        (self.used, self.previous) != before
    }

    #[inline(always)]
    fn window_left(&self) -> u64 {
        self.rule.window - self.now % self.rule.window
    }
}
