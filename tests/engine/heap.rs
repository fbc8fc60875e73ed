use std::cell::Cell;
use std::collections::BTreeSet;

use brinkdb::base::{Millis, Rng};
use brinkdb::collections::{DeadlineHeap, Tracked};

#[derive(Clone, Copy)]
struct Item<'a>(&'a Cell<u32>);

impl Tracked for Item<'_> {
    fn moved_to(self, position: u32) {
        self.0.set(position);
    }
}

#[test]
fn the_heap_keeps_the_earliest_on_top_and_every_position_right() {
    const ITEMS: usize = 4000;
    let (rng, positions) = (Rng::new(3), vec![Cell::new(0); ITEMS]);
    let (mut heap, mut model, mut dues) = (DeadlineHeap::<Item>::default(), BTreeSet::new(), [None; ITEMS]);
    // Filling and draining in turn crosses the edges of the heap's chunks both ways.
    for keep_in_ten in [9, 1, 9, 0] {
        for _ in 0..6 * ITEMS {
            let id = rng.below(ITEMS);
            let (item, position) = (Item(&positions[id]), positions[id].get() as usize);
            let due = (rng.below(10) < keep_in_ten).then(|| (rng.below(5000) as Millis) << rng.below(35));
            if let Some(old) = dues[id] {
                let (stored, found) = heap.get(position).expect("a node at the item's position");
                assert!(stored == old && std::ptr::eq(found.0, item.0));
                model.remove(&(old, id));
            }
            match (dues[id], due) {
                (None, Some(due)) => heap.push(due, item),
                (Some(_), Some(due)) => heap.set(position, due, item),
                (Some(_), None) => heap.remove(position),
                (None, None) => {}
            }
            dues[id] = due;
            model.extend(due.map(|due| (due, id)));
            assert_eq!(heap.len(), model.len());
            assert_eq!(heap.get(0).map(|(due, _)| due), model.first().map(|&(due, _)| due));
        }
    }
}

#[test]
fn a_deadline_beyond_48_bits_sorts_last() {
    let (position, mut heap) = (Cell::new(0), DeadlineHeap::default());
    [1 << 48, Millis::MAX, 7].into_iter().for_each(|due| heap.push(due, Item(&position)));
    assert_eq!(heap.get(0).map(|(due, _)| due), Some(7));
}
