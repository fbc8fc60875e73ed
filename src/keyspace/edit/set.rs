//! The changes that a set can undergo.

use super::Edit;
use crate::record::op;
use crate::value::Set;

impl Edit<'_, Set> {
    /// True if the member is new.
    pub fn insert(&mut self, member: &[u8]) -> bool {
        let (set, tuning) = self.parts();
        let added = set.insert(member, tuning);
        self.record(added, op::SET_ADD, &[], &[member])
    }

    /// True if the member was there.
    pub fn remove(&mut self, member: &[u8]) -> bool {
        let removed = self.parts().0.remove(member);
        self.record(removed, op::SET_REMOVE, &[], &[member])
    }
}
