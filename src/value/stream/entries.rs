//! The entries of a stream, in order: a tree of packed nodes, none of them empty.

use super::{Field, Id, Keyed, Node, NodeLimit, Record, Tree};

#[derive(Clone, Default)]
pub struct Entries {
    pub(super) nodes: Tree<Node>,
    len: usize,
    pub(super) bytes: usize,
}

#[derive(Clone, Copy)]
pub enum Keep {
    Newest(u64),
    From(Id),
}

#[derive(Clone, Copy)]
pub struct Trim {
    pub keep: Keep,
    /// With `Some`, only whole nodes go, and no more than this many entries.
    pub whole_nodes: Option<usize>,
}

impl Entries {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn nodes(&self) -> &Tree<Node> {
        &self.nodes
    }

    pub fn first(&self) -> Option<Record<'_>> {
        self.nodes.first()?.records().next()
    }

    pub fn last(&self) -> Option<Record<'_>> {
        self.nodes.last()?.records().last()
    }

    pub fn get(&self, id: Id) -> Option<Record<'_>> {
        self.holder(id)?.records().find(|record| record.id >= id).filter(|record| record.id == id)
    }

    /// Visits up to `most` entries from `first` to `last`, or the other way, and returns how many.
    pub fn visit<'a>(
        &'a self,
        [first, last]: [Id; 2],
        upward: bool,
        most: usize,
        visit: &mut dyn FnMut(Record<'a>),
    ) -> usize {
        let mut next =
            if upward { self.holder(first).or_else(|| self.nodes.first()) } else { self.holder(last) };
        let (mut count, mut held) = (0, Vec::new());
        while let Some(node) = next.filter(|node| count < most && *node.key() <= last) {
            if node.top >= first {
                let (mut offset, mut start) = (node.start(), node.start());
                while let Some(record) =
                    node.read(&mut offset).filter(|record| record.id <= last && count < most)
                {
                    if record.id >= first && upward {
                        count += 1;
                        visit(record);
                    } else if record.id >= first {
                        // A node can only be read forwards.
                        held.push(start);
                    }
                    start = offset;
                }
                for mut offset in held.drain(..).rev().take(most - count) {
                    count += 1;
                    node.read(&mut offset).map(&mut *visit);
                }
            } else if !upward {
                break;
            }
            next = self.nodes.nearest(Some(node.key()), upward, false);
        }
        count
    }

    /// How many of the oldest entries `trim` would remove.
    pub fn excess(&self, trim: Trim) -> usize {
        let surplus = match trim.keep {
            Keep::Newest(most) => (self.len as u64).saturating_sub(most) as usize,
            Keep::From(_) => self.len,
        };
        let (most, mut count) = (surplus.min(trim.whole_nodes.unwrap_or(usize::MAX)), 0);
        for node in self.nodes.iter() {
            let floor = if let Keep::From(floor) = trim.keep { Some(floor) } else { None };
            if count + node.len <= most && floor.is_none_or(|floor| node.top < floor) {
                count += node.len;
                continue;
            }
            return match (trim.whole_nodes, floor) {
                (Some(_), _) => count,
                (None, Some(floor)) => count + node.records().take_while(|record| record.id < floor).count(),
                (None, None) => surplus,
            };
        }
        count
    }

    pub(super) fn push(&mut self, id: Id, fields: &[Field], limit: NodeLimit) {
        self.len += 1;
        if let Some(node) = self.nodes.last_mut() {
            let fits = node.has_room(fields, limit);
            self.bytes -= node.bytes();
            if fits {
                node.push(id, fields)
            } else {
                node.seal()
            }
            self.bytes += node.bytes();
            if fits {
                return;
            }
        }
        let node = Node::new(id, fields);
        self.bytes += node.bytes();
        self.nodes.insert(node);
    }

    pub(super) fn remove(&mut self, id: Id) -> bool {
        self.holder(id).map(|node| *node.key()).is_some_and(|base| self.remove_in(base, id, id, 1) == 1)
    }

    pub(super) fn remove_oldest(&mut self, mut count: usize) {
        while let Some(base) = self.nodes.first().filter(|_| count > 0).map(|node| *node.key()) {
            count -= self.remove_in(base, Id::MIN, Id::MAX, count);
        }
    }

    /// As [`Node::remove`], on the node that starts at `base`.
    fn remove_in(&mut self, base: Id, first: Id, last: Id, most: usize) -> usize {
        let Some(node) = self.nodes.get_mut(&base) else { return 0 };
        let (len, whole) = (node.len, first <= base && last >= node.top && most >= node.len);
        self.bytes -= node.bytes();
        let count = if whole { len } else { node.remove(first, last, most) };
        self.len -= count;
        if count == len {
            self.nodes.remove(&base);
        } else {
            self.bytes += node.bytes();
        }
        count
    }

    /// The node that `id` would be in.
    fn holder(&self, id: Id) -> Option<&Node> {
        self.nodes.nearest(Some(&id), false, true)
    }
}
