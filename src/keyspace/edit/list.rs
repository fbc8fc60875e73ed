//! The changes that a list can undergo.

use super::Edit;
use crate::value::List;
use crate::value::list::End;

impl Edit<'_, List> {
    pub fn push(&mut self, end: End, element: &[u8]) {
        self.changed = true;
        self.parts().0.push(end, element);
    }

    /// Removes up to `count` elements from one end.
    pub fn trim(&mut self, end: End, count: usize) {
        self.changed |= count > 0;
        self.parts().0.trim(end, count);
    }

    /// Replaces the element at `index`, which exists.
    pub fn set(&mut self, index: usize, element: &[u8]) {
        self.changed = true;
        self.parts().0.set(index, element);
    }

    /// Adds an element, which gets an `index` of at most the old length.
    pub fn insert(&mut self, index: usize, element: &[u8]) {
        self.changed = true;
        self.parts().0.insert(index, element);
    }

    /// Removes the first `most` elements that equal `element`, as seen from one end. Returns how many.
    pub fn remove(&mut self, from: End, element: &[u8], most: usize) -> usize {
        let removed = self.parts().0.remove(from, element, most);
        self.changed |= removed > 0;
        removed
    }
}
