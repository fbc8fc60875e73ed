//! A keyspace that follows another's commits.
//!
//! Expiry leaves no record, so a replica must decide it alone. Reads go by its own clock. But a commit that is
//! still on its way may renew or change a key that looks due here. So a key is reclaimed only when it is due at
//! the horizon: a time that the primary's clock had reached before any commit that is yet to come.

use core::mem::{replace, take};

use super::Keyspace;
use crate::base::limits::MAX_MEMORY;
use crate::base::{Millis, Result};

/// The horizon of a keyspace that follows none.
pub const LEADING: Millis = Millis::MAX;

impl Keyspace {
    #[inline]
    pub fn is_following(&self) -> bool {
        self.horizon != LEADING
    }

    /// What is due at this time is gone for good.
    #[inline]
    pub fn settled_time(&self) -> Millis {
        self.now.min(self.horizon)
    }

    pub fn set_horizon(&mut self, horizon: Millis) {
        if horizon != LEADING {
            self.advance(horizon);
        }
        self.horizon = horizon;
        self.schedule(0);
    }

    /// Carries out a primary's commit, as loading would. It passes `max_memory` sooner than stop half way.
    pub fn follow(&mut self, records: &[u8]) -> Result {
        if let Some(own) = self.records() {
            own.extend(records);
        }
        let (now, most) = (take(&mut self.now), replace(&mut self.max_memory, MAX_MEMORY));
        let (logs, classes) = (take(&mut self.journal.enabled), take(&mut self.notices.classes));
        let outcome = self.replay(records);
        (self.now, self.max_memory, self.journal.enabled, self.notices.classes) = (now, most, logs, classes);
        outcome
    }
}
