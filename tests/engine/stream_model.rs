//! A stream's containers against the standard ones.

use std::collections::{BTreeMap, BTreeSet};

use brinkdb::base::Rng;
use brinkdb::value::stream::{Delivery, Group, Id, NodeLimit, Position, Stream, Tree};

type Model = BTreeMap<Id, Vec<[Vec<u8>; 2]>>;

fn id(number: usize) -> Id {
    Id { ms: number as u64 / 3, seq: number as u64 % 3 }
}

#[test]
fn a_tree_finds_the_neighbours_that_an_ordered_set_does() {
    let (rng, mut tree, mut model) = (Rng::new(1), Tree::default(), BTreeSet::new());
    for _ in 0..20_000 {
        let (key, probe) = (id(rng.below(1000)), id(rng.below(1000)));
        if model.insert(key) {
            tree.insert(key);
        } else {
            assert!(model.take(&key) == tree.remove(&key));
        }
        assert!(tree.nearest(Some(&probe), true, true) == model.range(probe..).next());
        assert!(tree.nearest(Some(&probe), false, false) == model.range(..probe).next_back());
    }
    assert!(tree.len() == model.len() && tree.iter().eq(&model));
}

#[test]
fn a_tree_that_is_filled_and_emptied_in_order_stays_shallow() {
    // Its operations recurse, so a tree that grew into a list would overflow the stack.
    let mut tree = Tree::default();
    (0..100_000).for_each(|at| tree.insert(id(at)));
    assert!((0..100_000).rev().all(|at| tree.remove(&id(at)).is_some()) && tree.is_empty());
}

#[test]
fn entries_match_a_map_for_any_size_of_node() {
    for (seed, (entries, bytes)) in [(1, 0), (7, 0), (0, 200), (100, 4096), (0, 0)].into_iter().enumerate() {
        let (rng, mut stream, mut model) = (Rng::new(seed as u64), Stream::default(), Model::new());
        for step in 1..2000 {
            let field = |_| [vec![b'a' + rng.below(2) as u8], vec![b'7'; rng.below(150)]];
            let fields: Vec<_> = (0..=rng.below(2)).map(field).collect();
            let borrowed: Vec<_> = fields.iter().map(|[name, value]| [&name[..], value]).collect();
            stream.append(id(step), &borrowed, NodeLimit { entries, bytes });
            model.insert(id(step), fields);
            let (one, other) = (id(step - rng.below(step.min(200))), id(rng.below(step + 2)));
            assert_eq!(stream.delete(one), model.remove(&one).is_some());
            if rng.below(50) == 0 {
                let count = rng.below(40);
                stream.trim(count);
                (0..count).for_each(|_| drop(model.pop_first()));
            }
            let (range, upward, most) = ([one.min(other), one.max(other)], step % 2 == 0, rng.below(20));
            let mut wanted: Vec<_> = model.range(range[0]..=range[1]).collect();
            if !upward {
                wanted.reverse();
            }
            let mut wanted = wanted.into_iter().take(most);
            stream.entries().visit(range, upward, most, &mut |record| {
                let (id, fields) = wanted.next().expect("no more entries than the model");
                assert!(record.id == *id && record.eq(fields.iter().map(|[name, value]| [&name[..], value])));
            });
            assert!(wanted.next().is_none() && stream.entries().len() == model.len());
        }
        stream.trim(usize::MAX);
        assert_eq!(stream.heap_bytes(), Stream::default().heap_bytes());
    }
}

#[test]
fn each_pending_entry_has_one_owner() {
    let (rng, mut model) = (Rng::new(2), BTreeMap::new());
    let mut group = Group::new(b"g", Position { last_id: Id::MIN, entries_read: None });
    for _ in 0..3000 {
        let (key, name) = (id(rng.below(100)), [rng.below(5) as u8]);
        group.see(&name, 0, None);
        match rng.below(30) {
            0 => {
                let before = model.len();
                model.retain(|_, owner| *owner != name);
                assert_eq!(group.remove_consumer(&name), Some(before - model.len()));
            }
            1..10 => assert_eq!(group.acknowledge(key), model.remove(&key).is_some()),
            _ => {
                group.assign(key, &name, Delivery { time: 0, count: 1 });
                model.insert(key, name);
            }
        }
        let all = group.backlog(Id::MIN, None).map(|pending| (&pending.id, &pending.owner[..]));
        assert!(all.eq(model.iter().map(|(id, owner)| (id, &owner[..]))));
        for consumer in group.consumers().iter() {
            let own = model.iter().filter(|(_, owner)| owner[..] == *consumer.name).map(|(id, _)| id);
            assert!(consumer.pending.iter().eq(own));
        }
    }
}
