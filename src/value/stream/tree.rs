//! An ordered set of items that carry their own keys: an AVL tree, so every operation is O(log n).
//!
//! The standard B-tree does not tell how much memory it holds, and a stream would need five copies of its
//! code. Here each item costs one allocation of a known size.

use core::cmp::Ordering;

use crate::base::allocated;

pub trait Keyed {
    type Key: Ord + ?Sized;
    fn key(&self) -> &Self::Key;
}

type Link<T> = Option<Box<Branch<T>>>;

#[derive(Clone)]
struct Branch<T> {
    item: T,
    /// Lower keys, then higher keys. Their heights differ by one at most.
    sides: [Link<T>; 2],
    height: u8,
}

#[derive(Clone)]
pub struct Tree<T> {
    root: Link<T>,
    len: usize,
}

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self { root: None, len: 0 }
    }
}

impl<T: Keyed> Tree<T> {
    pub const ITEM_BYTES: usize = allocated(size_of::<Branch<T>>());

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, key: &T::Key) -> Option<&T> {
        self.nearest(Some(key), true, true).filter(|item| item.key() == key)
    }

    /// The caller leaves the item's key as it is.
    pub fn get_mut(&mut self, key: &T::Key) -> Option<&mut T> {
        let mut branch = self.root.as_mut()?;
        loop {
            match key.cmp(branch.item.key()) {
                Ordering::Equal => return Some(&mut branch.item),
                order => branch = branch.sides[usize::from(order.is_gt())].as_mut()?,
            }
        }
    }

    pub fn first(&self) -> Option<&T> {
        self.nearest(None, true, true)
    }

    pub fn last(&self) -> Option<&T> {
        self.nearest(None, false, true)
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        let mut branch = self.root.as_mut()?;
        while branch.sides[1].is_some() {
            branch = branch.sides[1].as_mut()?;
        }
        Some(&mut branch.item)
    }

    /// The first item met on a walk up or down from `key`, or from the far end without one.
    #[inline(never)]
    pub fn nearest(&self, key: Option<&T::Key>, upward: bool, inclusive: bool) -> Option<&T> {
        let (mut link, mut best) = (&self.root, None);
        while let Some(branch) = link {
            let ahead = match key.map(|key| branch.item.key().cmp(key)) {
                Some(Ordering::Equal) if inclusive => return Some(&branch.item),
                Some(Ordering::Equal) => false,
                order => order.is_none_or(|order| order.is_gt() == upward),
            };
            if ahead {
                best = Some(&branch.item);
            }
            link = &branch.sides[usize::from(ahead != upward)];
        }
        best
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        core::iter::successors(self.first(), |item| self.nearest(Some(item.key()), true, false))
    }

    /// Adds an item whose key is not in the tree.
    pub fn insert(&mut self, item: T) {
        self.len += 1;
        insert(&mut self.root, Box::new(Branch { item, sides: [None, None], height: 1 }));
    }

    pub fn remove(&mut self, key: &T::Key) -> Option<T> {
        let removed = remove(&mut self.root, key)?;
        self.len -= 1;
        Some(removed.item)
    }

    /// Takes the tree apart in order, in constant time per item on average. What is left is no longer
    /// balanced, and is only good for more of the same.
    pub(super) fn crumble(&mut self) -> Option<T> {
        let mut top = self.root.take()?;
        while let Some(mut lower) = top.sides[0].take() {
            top.sides[0] = lower.sides[1].take();
            // Each turn shortens the left edge, and the right edge is walked only once.
            lower.sides[1] = Some(top);
            top = lower;
        }
        self.root = top.sides[1].take();
        self.len -= 1;
        Some(top.item)
    }
}

fn height<T>(link: &Link<T>) -> u8 {
    link.as_ref().map_or(0, |branch| branch.height)
}

impl<T> Branch<T> {
    /// Updates the height, and returns by how much the higher keys' side is the taller.
    fn measure(&mut self) -> i8 {
        let (lower, higher) = (height(&self.sides[0]), height(&self.sides[1]));
        self.height = lower.max(higher) + 1;
        higher as i8 - lower as i8
    }
}

/// Makes the child on `side` the parent.
#[inline(never)]
fn lift<T>(top: &mut Box<Branch<T>>, side: usize) {
    let Some(mut child) = top.sides[side].take() else { return };
    top.sides[side] = child.sides[1 - side].take();
    top.measure();
    core::mem::swap(top, &mut child);
    top.sides[1 - side] = Some(child);
    top.measure();
}

#[inline(never)]
fn rebalance<T>(top: &mut Box<Branch<T>>) {
    let lean = top.measure();
    let side = usize::from(lean > 0);
    if let (2.., Some(child)) = (lean.abs(), &mut top.sides[side]) {
        if child.measure() * lean < 0 {
            lift(child, 1 - side);
        }
        lift(top, side);
    }
}

fn insert<T: Keyed>(link: &mut Link<T>, new: Box<Branch<T>>) {
    let Some(branch) = link else { return *link = Some(new) };
    let side = usize::from(new.item.key() > branch.item.key());
    insert(&mut branch.sides[side], new);
    rebalance(branch);
}

fn remove<T: Keyed>(link: &mut Link<T>, key: &T::Key) -> Link<T> {
    let branch = link.as_mut()?;
    let removed = match key.cmp(branch.item.key()) {
        Ordering::Equal if branch.sides[1].is_none() => {
            let lower = branch.sides[0].take();
            return core::mem::replace(link, lower);
        }
        Ordering::Equal => {
            let mut next = remove_first(&mut branch.sides[1])?;
            core::mem::swap(&mut next.item, &mut branch.item);
            Some(next)
        }
        order => remove(&mut branch.sides[usize::from(order.is_gt())], key),
    };
    rebalance(branch);
    removed
}

fn remove_first<T>(link: &mut Link<T>) -> Link<T> {
    let branch = link.as_mut()?;
    if branch.sides[0].is_none() {
        let higher = branch.sides[1].take();
        return core::mem::replace(link, higher);
    }
    let removed = remove_first(&mut branch.sides[0]);
    rebalance(branch);
    removed
}
