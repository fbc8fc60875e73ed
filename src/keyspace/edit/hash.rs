//! The changes that a hash can undergo.

use super::Edit;
use crate::value::Hash;

impl Edit<'_, Hash> {
    /// True if the field is new.
    pub fn insert(&mut self, field: &[u8], value: &[u8]) -> bool {
        self.changed = true;
        let (hash, tuning) = self.parts();
        hash.insert(field, value, tuning)
    }

    /// True if the field was there.
    pub fn remove(&mut self, field: &[u8]) -> bool {
        let removed = self.parts().0.remove(field);
        self.changed |= removed;
        removed
    }
}
