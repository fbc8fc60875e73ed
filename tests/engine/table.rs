use std::collections::{BTreeMap, BTreeSet};

use brinkdb::base::Rng;
use brinkdb::collections::Table;

use crate::store::Store;

fn hash(item: &usize) -> u64 {
    Rng::new(*item as u64).next()
}

/// Puts nearly all items under one branch, so that segments differ widely in depth.
fn lopsided(item: &usize) -> u64 {
    if item.is_multiple_of(50) { hash(item) } else { hash(item) >> 7 }
}

fn follows_the_model(hash: fn(&usize) -> u64) {
    let (rng, mut table, mut model) = (Rng::new(1), Table::default(), Vec::new());
    let mut next = 0;
    for target in [5000, 40, 3000, 0, 300, 100, 300, 0] {
        while model.len() != target {
            if model.is_empty() || (model.len() < target) == (rng.below(4) > 0) {
                next += 1;
                assert!(table.find(hash(&next), |&item| item == next).is_none());
                let place = table.insert(hash(&next), next, &hash);
                assert_eq!(*table.at(place), next);
                model.push(next);
            } else {
                let gone = model.swap_remove(rng.below(model.len()));
                let place = table.locate(hash(&gone), |&item| item == gone).expect("an item of the model");
                assert_eq!(table.remove(place, &hash), gone);
                assert!(table.find(hash(&gone), |&item| item == gone).is_none());
            }
            assert_eq!(table.len(), model.len());
        }
        let (mut listed, mut scanned): (Vec<_>, Vec<_>) = (table.iter().copied().collect(), Vec::new());
        assert_eq!(table.scan(0, usize::MAX, &hash, &mut |&item| scanned.push(item)), 0);
        [&mut listed, &mut scanned, &mut model].into_iter().for_each(|items| items.sort_unstable());
        assert_eq!((&listed, &scanned), (&model, &model));
    }
    assert_eq!(table.into_segments().count(), 1, "an empty table has merged all its segments");
}

#[test]
fn the_table_keeps_every_item_through_splits_and_merges() {
    follows_the_model(hash);
}

#[test]
fn the_table_keeps_every_item_when_hashes_are_lopsided() {
    follows_the_model(lopsided);
}

#[test]
fn random_items_are_drawn_evenly() {
    let (rng, mut table, mut draws) = (Rng::new(2), Table::default(), [0; 600]);
    (0..600).for_each(|item| _ = table.insert(hash(&item), item, &hash));
    (0..60_000).for_each(|_| draws[*table.random(&rng).unwrap()] += 1);
    assert!(draws.iter().all(|count| (55..150).contains(count)), "{draws:?}");
}

#[test]
fn scan_meets_each_lasting_key_once_while_the_table_grows_and_shrinks() {
    for count in [3, 10, 40] {
        let mut store = Store::default();
        store.set_many("lasting", 200, "v");
        let (mut cursor, mut seen, mut pages) = ("0".to_string(), BTreeMap::new(), 0);
        while pages == 0 || cursor != "0" {
            let reply = store.run(&format!("SCAN {cursor} COUNT {count}"));
            let mut words = reply.split(' ').map(String::from);
            cursor = words.next().unwrap();
            assert!(words.clone().count() <= 3 * count + 10, "a page is about as long as asked for");
            words.for_each(|key| *seen.entry(key).or_insert(0) += 1);
            match pages % 8 {
                0 => store.set_many("passing", 2000, "v"),
                3 => (0..2000).for_each(|at| _ = store.run(&format!("DEL passing{at}"))),
                _ => {}
            }
            pages += 1;
        }
        assert!(pages > 4);
        assert_eq!(seen.keys().filter(|key| key.starts_with("lasting")).count(), 200);
        assert!(seen.values().all(|&times| times == 1));
    }
}

#[test]
fn hscan_meets_each_lasting_field_while_the_hash_shrinks() {
    let mut store = Store::default();
    store.fill_hash("h", 4000, "v");
    let (mut cursor, mut seen, mut doomed) = (String::new(), BTreeSet::new(), 100..4000);
    while cursor != "0" {
        let reply = store.run(&format!("HSCAN h 0{cursor} COUNT 20 NOVALUES"));
        let mut words = reply.split(' ').map(String::from);
        cursor = words.next().unwrap();
        words.for_each(|field| assert!(seen.insert(field)));
        doomed.by_ref().take(200).for_each(|at| _ = store.run(&format!("HDEL h f{at}")));
    }
    assert_eq!(store.run("HLEN h"), "100");
    assert!((0..100).all(|at| seen.contains(&format!("f{at}"))));
}
