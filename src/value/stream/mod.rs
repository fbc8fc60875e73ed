//! The stream type: entries in the order of their ids, and the consumer groups that read them.
//!
//! All of its state is in [`Stream::entries`], [`Stream::history`] and [`Stream::groups`]. To rebuild one,
//! `append` the entries, set the history, and `add_group` each group, made with [`Group::new`],
//! [`Group::see`] and [`Group::assign`].

mod entries;
mod group;
mod id;
mod lag;
mod node;
mod tree;

pub use entries::{Entries, Keep, Trim};
pub use group::{Consumer, Delivery, Group, Pending, Position};
pub use id::Id;
pub use node::{Field, Node, NodeLimit, Record};
pub use tree::{Keyed, Tree};

use super::{Collection, Pieces, Value};
use crate::base::allocated;
use crate::base::limits::FREE_AT_ONCE;

/// Allocations that one piece of a dismantled stream frees.
const PIECE: usize = 200;

/// What a stream remembers of entries that it may no longer have.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// No entry's id is above it.
    pub last_id: Id,
    /// The highest id that XDEL removed. Trimming does not count.
    pub max_deleted_id: Id,
    /// At least the stream's length, and at most `i64::MAX`.
    pub entries_added: u64,
}

#[derive(Clone, Default)]
pub struct Stream {
    entries: Entries,
    pub history: History,
    groups: Tree<Group>,
    group_bytes: usize,
}

impl Stream {
    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    pub fn groups(&self) -> &Tree<Group> {
        &self.groups
    }

    pub fn encoding(&self) -> &'static str {
        "stream"
    }

    /// `id` is above the last id, and there is at least one field.
    pub fn append(&mut self, id: Id, fields: &[Field], limit: NodeLimit) {
        debug_assert!(id > self.history.last_id && !fields.is_empty());
        self.entries.push(id, fields, limit);
        self.history.last_id = id;
        self.history.entries_added = (self.history.entries_added + 1).min(i64::MAX as u64);
    }

    /// True if the entry was there.
    pub fn delete(&mut self, id: Id) -> bool {
        let removed = self.entries.remove(id);
        if removed {
            self.history.max_deleted_id = self.history.max_deleted_id.max(id);
        }
        removed
    }

    /// Removes the `count` oldest entries.
    pub fn trim(&mut self, count: usize) {
        self.entries.remove_oldest(count);
    }

    /// False if the name is taken.
    pub fn add_group(&mut self, group: Group) -> bool {
        let is_new = self.groups.get(group.name()).is_none();
        if is_new {
            self.group_bytes += group.bytes();
            self.groups.insert(group);
        }
        is_new
    }

    pub fn remove_group(&mut self, name: &[u8]) -> Option<Group> {
        self.groups.remove(name).inspect(|group| self.group_bytes -= group.bytes())
    }

    /// Changes a group, if there is one of that name, and keeps count of its memory.
    pub fn change_group(&mut self, name: &[u8], change: &mut dyn FnMut(&mut Group)) {
        if let Some(group) = self.groups.get_mut(name) {
            self.group_bytes -= group.bytes();
            change(group);
            self.group_bytes += group.bytes();
        }
    }

    pub fn heap_bytes(&self) -> usize {
        allocated(size_of::<Self>()) + self.entries.bytes + self.group_bytes
    }

    pub(super) fn dismantle(self) -> Option<Pieces> {
        // Nothing in a group is smaller than an id's place in a tree.
        let allocations = 2 * self.entries.nodes.len() + self.group_bytes / Tree::<Id>::ITEM_BYTES;
        if allocations <= FREE_AT_ONCE {
            return None;
        }
        let mut ruin = Ruin { stream: self, group: None, ids: Tree::default() };
        Some(Box::new(core::iter::from_fn(move || {
            core::iter::from_fn(|| ruin.crumble()).take(PIECE).reduce(|sum, bytes| sum + bytes)
        })))
    }
}

/// A stream that is being freed, with the group and the consumer's ids whose turn it is.
struct Ruin {
    stream: Stream,
    group: Option<Group>,
    ids: Tree<Id>,
}

impl Ruin {
    fn crumble(&mut self) -> Option<usize> {
        if let Some(node) = self.stream.entries.nodes.crumble() {
            return Some(node.bytes());
        }
        if self.group.is_none() {
            self.group = self.stream.groups.crumble();
        }
        self.group.as_mut()?.crumble(&mut self.ids).or_else(|| self.group.take().map(|group| group.bytes()))
    }
}

impl Collection for Stream {
    fn of(value: &Value) -> Option<&Self> {
        if let Value::Stream(stream) = value { Some(stream) } else { None }
    }

    fn of_mut(value: &mut Value) -> Option<&mut Self> {
        if let Value::Stream(stream) = value { Some(stream) } else { None }
    }

    fn into_value(self) -> Value {
        Value::Stream(Box::new(self))
    }

    /// An empty stream keeps its key, for its last id and its groups.
    fn is_spent(&self) -> bool {
        false
    }
}
