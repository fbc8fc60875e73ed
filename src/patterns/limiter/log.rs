//! The calls of a sliding log, oldest first: for each, the time since the one before and its cost, as varints.

use std::borrow::Cow;

use crate::base::varint;

#[derive(Clone, Default)]
pub struct Log<'a> {
    /// The time that the first call counts from.
    pub base: u64,
    /// The time of the last call.
    pub last: u64,
    pub calls: Cow<'a, [u8]>,
}

impl Log<'_> {
    /// Each call's time and cost, and the number of bytes behind it.
    fn iter(&self) -> impl Iterator<Item = (u64, u64, usize)> {
        let (mut rest, mut time) = (&self.calls[..], self.base);
        core::iter::from_fn(move || {
            time = time.saturating_add(varint::take(&mut rest)?).min(self.last);
            Some((time, varint::take(&mut rest)?, rest.len()))
        })
    }

    /// Forgets the calls that are `window` old at `now`, and returns their cost.
    pub fn trim(&mut self, now: u64, window: u64) -> u64 {
        let (mut freed, mut base, mut kept) = (0u64, self.base, self.calls.len());
        for (time, cost, behind) in self.iter().take_while(|&(time, ..)| time + window <= now) {
            (freed, base, kept) = (freed.saturating_add(cost), time, behind);
        }
        let dropped = self.calls.len() - kept;
        match &mut self.calls {
            Cow::Borrowed(calls) => *calls = &calls[dropped..],
            Cow::Owned(calls) => drop(calls.drain(..dropped)),
        }
        self.base = base;
        freed
    }

    /// The time of the call with which the oldest calls add up to `cost`.
    pub fn time_that_frees(&self, cost: u64) -> u64 {
        let mut left = cost;
        let enough = self.iter().find(|&(_, cost, _)| {
            left = left.saturating_sub(cost);
            left == 0
        });
        enough.map_or(self.last, |(time, ..)| time)
    }

    pub fn push(&mut self, time: u64, cost: u64) {
        if self.calls.is_empty() {
            (self.base, self.last) = (time, time);
        }
        if let Cow::Borrowed(calls) = self.calls {
            let mut owned = Vec::with_capacity(calls.len() + 2 * varint::MAX_LEN);
            owned.extend_from_slice(calls);
            self.calls = Cow::Owned(owned);
        }
        varint::push(self.calls.to_mut(), time - self.last);
        varint::push(self.calls.to_mut(), cost);
        self.last = time;
    }

    /// Takes up to `cost` off the calls made at `at`, and returns how much that was.
    pub fn cancel(&mut self, at: u64, cost: u64) -> u64 {
        let (mut kept, mut left) = (Log::default(), cost);
        for (time, cost, _) in self.iter() {
            let cancelled = if time == at { cost.min(left) } else { 0 };
            left -= cancelled;
            if cost > cancelled {
                kept.push(time, cost - cancelled);
            }
        }
        *self = kept;
        cost - left
    }
}
