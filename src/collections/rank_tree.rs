//! A B+tree whose branches count the items below each child, so that an item's rank and the item at a rank
//! both take O(log n).
//!
//! The tree does not know the order. Each search brings a test that holds for a leading run of the items.
//! A branch keeps a copy of each child's first item, and never of an item that has been removed.

use core::ops::Range;

use crate::base::allocated;

const LEAF_WIDTH: usize = 64;
const BRANCH_WIDTH: usize = 32;

/// Each `Vec` has its full width from the start. Only the root can be empty.
enum Node<T> {
    Leaf(Vec<T>),
    Branch(Vec<Child<T>>),
}

struct Child<T> {
    first: T,
    len: usize,
    node: Node<T>,
}

pub struct RankTree<T> {
    root: Node<T>,
    bytes: usize,
}

impl<T: Copy> Default for RankTree<T> {
    fn default() -> Self {
        let root = Node::Leaf(Vec::with_capacity(LEAF_WIDTH));
        Self { bytes: root.bytes(), root }
    }
}

impl<T: Copy> RankTree<T> {
    pub fn heap_bytes(&self) -> usize {
        self.bytes
    }

    /// How many items `leads` holds for.
    pub fn rank(&self, leads: &impl Fn(&T) -> bool) -> usize {
        let (mut node, mut rank) = (&self.root, 0);
        loop {
            match node {
                Node::Leaf(items) => return rank + items.partition_point(leads),
                Node::Branch(children) => {
                    let at = pick(children, leads);
                    rank += children[..at].iter().map(|child| child.len).sum::<usize>();
                    node = &children[at].node;
                }
            }
        }
    }

    /// The items of the leaf that holds `rank`, as far as they lie `within`, which includes `rank`.
    pub fn run(&self, rank: usize, within: &Range<usize>) -> &[T] {
        let (mut node, mut start) = (&self.root, 0);
        loop {
            match node {
                Node::Leaf(items) => {
                    return &items[within.start.saturating_sub(start)..items.len().min(within.end - start)];
                }
                Node::Branch(children) => {
                    let mut at = 0;
                    while start + children[at].len <= rank {
                        start += children[at].len;
                        at += 1;
                    }
                    node = &children[at].node;
                }
            }
        }
    }

    /// Adds `item` behind those that `leads` holds for.
    pub fn insert(&mut self, item: T, leads: &impl Fn(&T) -> bool) {
        if let Some(right) = self.root.insert(item, leads, true, &mut self.bytes) {
            let mut children = Vec::with_capacity(BRANCH_WIDTH);
            children.push(Child::of(core::mem::replace(&mut self.root, Node::Leaf(Vec::new()))));
            children.push(Child::of(right));
            self.root = Node::Branch(children);
            self.bytes += self.root.bytes();
        }
    }

    /// Removes the last item that `leads` holds for. There must be one.
    pub fn remove(&mut self, leads: &impl Fn(&T) -> bool) {
        self.root.remove(leads, &mut self.bytes);
        if let Node::Branch(children) = &mut self.root
            && children.len() == 1
        {
            let only = children.remove(0).node;
            self.bytes -= core::mem::replace(&mut self.root, only).bytes();
        }
    }

    /// Drops the tree a branch's worth of leaves at a time. Each step gives the bytes that it freed.
    pub fn dismantle(self) -> impl Iterator<Item = usize> {
        let mut pile = vec![self.root];
        let mut free_one = move || {
            let node = pile.pop()?;
            let bytes = node.bytes();
            if let Node::Branch(children) = node {
                children.into_iter().for_each(|child| pile.push(child.node));
            }
            Some(bytes)
        };
        core::iter::from_fn(move || (0..BRANCH_WIDTH).map_while(|_| free_one()).reduce(|a, b| a + b))
    }
}

impl<T: Copy> Child<T> {
    #[inline(never)]
    fn of(node: Node<T>) -> Self {
        Self { first: node.first(), len: node.len(), node }
    }

    #[inline(never)]
    fn recount(&mut self) {
        (self.first, self.len) = (self.node.first(), self.node.len());
    }
}

impl<T: Copy> Node<T> {
    fn first(&self) -> T {
        match self {
            Self::Leaf(items) => items[0],
            Self::Branch(children) => children[0].first,
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Leaf(items) => items.len(),
            Self::Branch(children) => children.iter().map(|child| child.len).sum(),
        }
    }

    fn bytes(&self) -> usize {
        allocated(match self {
            Self::Leaf(_) => LEAF_WIDTH * size_of::<T>(),
            Self::Branch(_) => BRANCH_WIDTH * size_of::<Child<T>>(),
        })
    }

    fn is_sparse(&self) -> bool {
        match self {
            Self::Leaf(items) => items.len() < LEAF_WIDTH / 3,
            Self::Branch(children) => children.len() < BRANCH_WIDTH / 3,
        }
    }

    /// Returns the new right neighbour if the node split.
    fn insert(
        &mut self,
        item: T,
        leads: &impl Fn(&T) -> bool,
        is_last: bool,
        bytes: &mut usize,
    ) -> Option<Self> {
        let right = match self {
            Self::Leaf(items) => {
                let at = items.partition_point(leads);
                // Items that arrive in order, as times do, leave full leaves behind.
                let kept = if is_last && at == LEAF_WIDTH { LEAF_WIDTH - 1 } else { LEAF_WIDTH / 2 };
                Self::Leaf(place(items, at, item, LEAF_WIDTH, kept)?)
            }
            Self::Branch(children) => {
                let mut at = pick(children, leads);
                if children[at].len == LEAF_WIDTH && share(children, at) {
                    at = pick(children, leads);
                }
                let is_last = is_last && at + 1 == children.len();
                let child = &mut children[at];
                let Some(right) = child.node.insert(item, leads, is_last, bytes) else {
                    (child.first, child.len) = (child.node.first(), child.len + 1);
                    return None;
                };
                child.recount();
                Self::Branch(place(children, at + 1, Child::of(right), BRANCH_WIDTH, BRANCH_WIDTH / 2)?)
            }
        };
        *bytes += right.bytes();
        Some(right)
    }

    fn remove(&mut self, leads: &impl Fn(&T) -> bool, bytes: &mut usize) {
        match self {
            Self::Leaf(items) => _ = items.remove(items.partition_point(leads) - 1),
            Self::Branch(children) => {
                let at = pick(children, leads);
                let child = &mut children[at];
                child.node.remove(leads, bytes);
                if child.node.is_sparse() {
                    *bytes -= mend(children, at.saturating_sub(1));
                } else {
                    (child.first, child.len) = (child.node.first(), child.len - 1);
                }
            }
        }
    }
}

/// The child in which the leading run ends.
#[inline]
fn pick<T>(children: &[Child<T>], leads: &impl Fn(&T) -> bool) -> usize {
    children[1..].partition_point(|child| leads(&child.first))
}

/// Inserts into a node. A full one first gives all but `kept` to a new right neighbour, which is returned.
fn place<E>(left: &mut Vec<E>, at: usize, entry: E, width: usize, kept: usize) -> Option<Vec<E>> {
    let mut right = (left.len() == width).then(|| Vec::with_capacity(width));
    let (target, at) = match &mut right {
        Some(right) => {
            shift(left, right, kept);
            if at > kept { (right, at - kept) } else { (left, at) }
        }
        None => (left, at),
    };
    target.insert(at, entry);
    right
}

/// Lets a full leaf pass items to a neighbour that has room, which keeps leaves about four fifths full instead
/// of two thirds. True if it did.
#[cold]
fn share<T: Copy>(children: &mut Vec<Child<T>>, at: usize) -> bool {
    let has_room = |other: &usize| matches!(children.get(*other), Some(Child { node: Node::Leaf(_), len, .. }) if *len <= LEAF_WIDTH * 7 / 8);
    // Together they hold too much to merge, so nothing is freed.
    [at.wrapping_sub(1), at + 1]
        .into_iter()
        .find(has_room)
        .map(|other| mend(children, at.min(other)))
        .is_some()
}

/// Merges the children at `at` and behind it, or evens them out. Returns the bytes that this freed.
#[cold]
fn mend<T: Copy>(children: &mut Vec<Child<T>>, at: usize) -> usize {
    fn even_out<E>(left: &mut Vec<E>, right: &mut Vec<E>, width: usize) -> bool {
        let total = left.len() + right.len();
        // A merged node keeps some room, so that it does not split again at once.
        shift(left, right, if total <= width * 7 / 8 { total } else { total / 2 });
        right.is_empty()
    }
    let [left, right, ..] = &mut children[at..] else { unreachable!() };
    let merged = match (&mut left.node, &mut right.node) {
        (Node::Leaf(left), Node::Leaf(right)) => even_out(left, right, LEAF_WIDTH),
        (Node::Branch(left), Node::Branch(right)) => even_out(left, right, BRANCH_WIDTH),
        _ => unreachable!(),
    };
    left.recount();
    if merged {
        return children.remove(at + 1).node.bytes();
    }
    right.recount();
    0
}

/// Moves entries between neighbours until the left one has `kept`.
#[inline(never)]
fn shift<E>(left: &mut Vec<E>, right: &mut Vec<E>, kept: usize) {
    if kept > left.len() {
        let rest = right.split_off(kept - left.len());
        left.append(right);
        right.append(&mut { rest });
    } else {
        let mut moved = left.split_off(kept);
        moved.append(right);
        right.append(&mut moved);
    }
}
