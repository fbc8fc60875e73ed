//! The calls of a sliding log, oldest first.
//!
//! The first is held apart. Each later one is two varints: the time since the one before, and its cost. The
//! stored bytes are only borrowed, so taking a call copies none of them.

use crate::base::varint;

#[derive(Clone, Copy, Default)]
pub struct Call {
    pub time: u64,
    pub cost: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Log<'a> {
    /// Its cost is zero if the log is empty.
    pub first: Call,
    pub later: &'a [u8],
    /// The time of the last call in `first` and `later`.
    pub last: u64,
    /// The bytes that [`trim`](Self::trim) took off the front of `later`.
    pub trimmed: usize,
    /// A call that is still to be stored behind `later`, unless its cost is zero.
    pub added: Call,
}

impl Log<'_> {
    pub fn is_empty(&self) -> bool {
        self.first.cost == 0
    }

    pub fn newest(&self) -> u64 {
        self.last.max(self.added.time)
    }

    /// Forgets the calls that are `window` old at `now`, and returns their cost.
    #[inline(always)]
    pub fn trim(&mut self, now: u64, window: u64) -> u64 {
        let mut freed = 0u64;
        while !self.is_empty() && self.first.time + window <= now {
            freed = freed.saturating_add(self.pop().cost);
        }
        freed
    }

    /// The time of the call with which the oldest calls add up to `cost`.
    #[inline(always)]
    pub fn time_that_frees(mut self, mut cost: u64) -> u64 {
        while !self.is_empty() && cost > self.first.cost {
            cost -= self.pop().cost;
        }
        self.first.time
    }

    /// At most once between loading and storing, unless the log is empty.
    #[inline(always)]
    pub fn push(&mut self, call: Call) {
        if self.is_empty() {
            (self.first, self.last) = (call, call.time);
        } else {
            self.added = call;
        }
    }

    /// The log less up to `cost` of the calls made `at`, built in `later`; and how much that took off.
    pub fn without(mut self, at: u64, cost: u64, later: &mut Vec<u8>) -> (Log<'_>, u64) {
        let (mut kept, mut left) = (Log::default(), cost);
        while !self.is_empty() {
            let mut call = self.pop();
            let cancelled = if call.time == at { call.cost.min(left) } else { 0 };
            (call.cost, left) = (call.cost - cancelled, left - cancelled);
            if kept.is_empty() {
                kept.push(call);
            } else if call.cost > 0 {
                varint::push(later, call.time - kept.last);
                varint::push(later, call.cost);
                kept.last = call.time;
            }
        }
        (Log { later, ..kept }, cost - left)
    }

    #[inline(always)]
    fn pop(&mut self) -> Call {
        // On a copy, so that the log itself can stay in registers.
        let mut later = self.later;
        let (gap, cost) = (varint::take(&mut later).unwrap_or(0), varint::take(&mut later).unwrap_or(0));
        let (time, later) = match cost {
            0 => (self.last, &[][..]),
            _ => (self.first.time.saturating_add(gap).min(self.last), later),
        };
        self.trimmed += self.later.len() - later.len();
        self.later = later;
        core::mem::replace(&mut self.first, Call { time, cost })
    }
}
