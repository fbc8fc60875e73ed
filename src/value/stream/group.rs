//! A consumer group. Each pending entry is in the group's tree, and its id is in its owner's tree too.

use std::rc::Rc;

use super::{Id, Keyed, Tree};
use crate::base::{Millis, allocated};

/// How far a group has read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub last_id: Id,
    /// How many entries the stream had been given up to there, if that is known.
    pub entries_read: Option<u64>,
}

/// The last delivery of an entry, and how many there have been.
#[derive(Clone, Copy)]
pub struct Delivery {
    pub time: Millis,
    pub count: u64,
}

#[derive(Clone)]
pub struct Pending {
    pub id: Id,
    pub delivery: Delivery,
    pub owner: Rc<[u8]>,
}

#[derive(Clone)]
pub struct Consumer {
    pub name: Rc<[u8]>,
    /// Its last attempt to get entries, and its last success.
    pub seen: Millis,
    pub active: Option<Millis>,
    pub pending: Tree<Id>,
}

#[derive(Clone)]
pub struct Group {
    name: Box<[u8]>,
    pub position: Position,
    pending: Tree<Pending>,
    consumers: Tree<Consumer>,
    consumer_bytes: usize,
}

macro_rules! keyed {
    ($item:ty, $key:ty, $of:expr) => {
        impl Keyed for $item {
            type Key = $key;

            fn key(&self) -> &$key {
                let of: fn(&Self) -> &$key = $of;
                of(self)
            }
        }
    };
}

keyed!(Id, Id, |id| id);
keyed!(Pending, Id, |pending| &pending.id);
keyed!(Consumer, [u8], |consumer| &consumer.name);
keyed!(Group, [u8], |group| &group.name);

impl Delivery {
    pub fn again(self, time: Millis) -> Self {
        Self { time, count: self.count + u64::from(self.count < i64::MAX as u64) }
    }

    pub fn idle(self, now: Millis) -> Millis {
        now.saturating_sub(self.time).max(0)
    }
}

impl Pending {
    /// What one costs, in both trees.
    pub const BYTES: usize = Tree::<Self>::ITEM_BYTES + Tree::<Id>::ITEM_BYTES;
}

impl Consumer {
    /// What one costs without its pending entries. An `Rc` keeps two counts before the name.
    pub fn bytes_for(name: &[u8]) -> usize {
        Tree::<Self>::ITEM_BYTES + allocated(2 * size_of::<usize>() + name.len())
    }
}

impl Group {
    pub fn new(name: &[u8], position: Position) -> Self {
        Self {
            name: name.into(),
            position,
            pending: Tree::default(),
            consumers: Tree::default(),
            consumer_bytes: 0,
        }
    }

    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn pending(&self) -> &Tree<Pending> {
        &self.pending
    }

    pub fn consumers(&self) -> &Tree<Consumer> {
        &self.consumers
    }

    /// The first pending entry from `id` on, of one consumer or of any.
    pub fn pending_from(&self, id: Id, owner: Option<&Consumer>) -> Option<&Pending> {
        let id = owner.map_or(Some(&id), |owner| owner.pending.nearest(Some(&id), true, true))?;
        self.pending.nearest(Some(id), true, true)
    }

    /// The pending entries from `first` on, of one consumer or of all.
    pub fn backlog<'a>(
        &'a self,
        first: Id,
        owner: Option<&'a Consumer>,
    ) -> impl Iterator<Item = &'a Pending> {
        core::iter::successors(self.pending_from(first, owner), move |last| {
            self.pending_from(last.id.next()?, owner)
        })
    }

    /// Records when a consumer was seen and, if given, when it was active. True if it is new.
    pub fn see(&mut self, name: &[u8], seen: Millis, active: Option<Millis>) -> bool {
        if let Some(consumer) = self.consumers.get_mut(name) {
            (consumer.seen, consumer.active) = (seen, active.or(consumer.active));
            return false;
        }
        self.consumer_bytes += Consumer::bytes_for(name);
        self.consumers.insert(Consumer { name: name.into(), seen, active, pending: Tree::default() });
        true
    }

    /// Returns how many pending entries went with the consumer, if there was one.
    pub fn remove_consumer(&mut self, name: &[u8]) -> Option<usize> {
        let mut ids = self.consumers.remove(name)?.pending;
        let count = ids.len();
        self.consumer_bytes -= Consumer::bytes_for(name);
        while let Some(id) = ids.crumble() {
            self.pending.remove(&id);
        }
        Some(count)
    }

    /// Makes an entry pending for a consumer, whoever had it. False if there is no such consumer.
    pub fn assign(&mut self, id: Id, owner: &[u8], delivery: Delivery) -> bool {
        let Some(consumer) = self.consumers.get_mut(owner) else { return false };
        let owner = consumer.name.clone();
        let Some(pending) = self.pending.get_mut(&id) else {
            consumer.pending.insert(id);
            self.pending.insert(Pending { id, delivery, owner });
            return true;
        };
        pending.delivery = delivery;
        if !Rc::ptr_eq(&pending.owner, &owner) {
            consumer.pending.insert(id);
            let former = core::mem::replace(&mut pending.owner, owner);
            self.disown(id, &former);
        }
        true
    }

    /// True if the entry was pending.
    pub fn acknowledge(&mut self, id: Id) -> bool {
        self.pending.remove(&id).map(|pending| self.disown(id, &pending.owner)).is_some()
    }

    fn disown(&mut self, id: Id, owner: &[u8]) {
        if let Some(consumer) = self.consumers.get_mut(owner) {
            consumer.pending.remove(&id);
        }
    }

    pub fn bytes(&self) -> usize {
        Tree::<Self>::ITEM_BYTES
            + allocated(self.name.len())
            + self.consumer_bytes
            + self.pending.len() * Pending::BYTES
    }

    /// Frees one allocation or two and returns their bytes, until only the group itself is left. `ids` holds
    /// those of the consumer that was freed last.
    pub(super) fn crumble(&mut self, ids: &mut Tree<Id>) -> Option<usize> {
        if self.pending.crumble().is_some() {
            return Some(Tree::<Pending>::ITEM_BYTES);
        }
        if ids.crumble().is_some() {
            return Some(Tree::<Id>::ITEM_BYTES);
        }
        let consumer = self.consumers.crumble()?;
        let bytes = Consumer::bytes_for(&consumer.name);
        self.consumer_bytes -= bytes;
        *ids = consumer.pending;
        Some(bytes)
    }
}
