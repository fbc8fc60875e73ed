//! Sorted sets against a model, and what they do to the ledger.

use std::collections::{BTreeSet, HashMap};

use brinkdb::base::{Hasher, Rng};
use brinkdb::collections::RankTree;
use brinkdb::value::{Tuning, Zset};

use crate::store::{KB, MB, Store};

fn fill(store: &mut Store, key: &str, count: usize) {
    let pairs: String = (0..count).map(|at| format!(" {at} m{at}")).collect();
    assert_eq!(store.run(&format!("ZADD {key}{pairs}")), count.to_string());
}

fn assert_same(zset: &Zset, model: &HashMap<Vec<u8>, f64>, rng: &Rng) {
    let mut sorted: Vec<_> = model.iter().map(|(name, &score)| (&name[..], score)).collect();
    sorted.sort_by(|a, b| a.1.partial_cmp(&b.1).unwrap().then(a.0.cmp(b.0)));
    assert!(zset.iter().eq(sorted.iter().copied()));
    for _ in 0..sorted.len().min(50) {
        let rank = rng.below(sorted.len());
        let (name, score) = sorted[rank];
        assert_eq!(zset.rank(name), Some((rank, score)));
        assert_eq!(
            zset.count_leading(&|other| other.1 < score),
            sorted.partition_point(|other| other.1 < score)
        );
        let (ranks, mut seen) = (rank..sorted.len().min(rank + rng.below(200)), Vec::new());
        zset.visit(ranks.clone(), true, &mut |member| seen.push(member));
        assert!(seen.iter().rev().eq(&sorted[ranks]));
    }
}

#[test]
fn a_sorted_set_matches_a_model_as_it_grows_and_empties() {
    let tuning = Tuning::new(Hasher::new(1, 2));
    for (seed, names) in [(1, 100), (2, 400), (3, 12_000)] {
        let (rng, mut zset, mut model) = (Rng::new(seed), Zset::default(), HashMap::new());
        for step in 0..3 * names {
            let at = rng.below(names);
            let padding = if names > 100 && at % 50 == 0 { 250 + at % 7 } else { 0 };
            let name = format!("{at:padding$}").into_bytes();
            // Ties, scores that differ only in their low bits, and both signs of zero and infinity.
            let size =
                [rng.below(20) as f64, 1.8e12 + rng.below(999) as f64, 0.0, f64::INFINITY][rng.below(4)];
            let score = [size, -size][rng.below(2)];
            match rng.below(4) {
                0 => assert_eq!(zset.remove(&name), model.remove(&name).is_some()),
                _ => assert_eq!(zset.insert(&name, score, &tuning), model.insert(name, score)),
            }
            if step % (names / 2) == 0 {
                assert_same(&zset, &model, &rng);
            }
        }
        assert_same(&zset.clone(), &model, &rng);
        while !zset.is_empty() {
            let start = rng.below(zset.len());
            let ranks = start..zset.len().min(start + 1 + rng.below(names / 6));
            zset.visit(ranks.clone(), false, &mut |(name, _)| assert!(model.remove(name).is_some()));
            zset.remove_ranks(ranks);
            assert_same(&zset, &model, &rng);
        }
        assert!(zset.heap_bytes() <= Zset::indexed(&tuning).heap_bytes());
    }
}

#[test]
fn the_tree_keeps_ranks_and_stays_dense_whatever_the_order_of_arrival() {
    const COUNT: u32 = 70_000;
    let orders: [fn(u32) -> u32; 3] = [|at| at, |at| COUNT - at, |at| at.wrapping_mul(0x9e37_79b1)];
    for item_at in orders {
        let (mut tree, mut model) = (RankTree::default(), BTreeSet::new());
        let empty = tree.heap_bytes();
        for item in (0..COUNT).map(item_at) {
            tree.insert(item, &|&other| other <= item);
            model.insert(item);
        }
        assert!(tree.heap_bytes() < model.len() * 2 * size_of::<u32>());
        for (rank, &item) in model.iter().enumerate().step_by(37) {
            assert_eq!(tree.rank(&|&other| other < item), rank);
            assert_eq!(tree.run(rank, &(rank..rank + 1)), [item]);
        }
        (0..COUNT).map(item_at).for_each(|item| tree.remove(&|&other| other <= item));
        assert_eq!((tree.rank(&|_| true), tree.heap_bytes()), (0, empty));
    }
}

#[test]
fn a_sorted_set_is_packed_until_it_has_many_members_or_a_long_one() {
    let mut store = Store::default();
    fill(&mut store, "many", 128);
    store.run(&format!("ZADD long 1 {}", "m".repeat(64)));
    assert_eq!([store.run("OBJECT ENCODING many"), store.run("OBJECT ENCODING long")], ["listpack"; 2]);
    store.run("ZADD many 1 more");
    store.run(&format!("ZADD long 1 {}", "m".repeat(65)));
    assert_eq!([store.run("OBJECT ENCODING many"), store.run("OBJECT ENCODING long")], ["skiplist"; 2]);
}

#[test]
fn a_large_sorted_set_is_freed_in_slices() {
    let mut store = Store::default();
    fill(&mut store, "board", 40_000);
    assert_eq!(store.run("DEL board"), "1");
    assert_eq!(store.stats().used_bytes, 0);
    assert!(store.stats().freeing_bytes > MB);
    assert!(store.settle() > 5);
    assert_eq!(store.stats().freeing_bytes, 0);
}

#[test]
fn a_scan_meets_each_member_once() {
    let (mut store, mut cursor, mut seen) = (Store::default(), "0".to_owned(), BTreeSet::new());
    fill(&mut store, "board", 3000);
    while seen.is_empty() || cursor != "0" {
        let reply = store.run(&format!("ZSCAN board {cursor} COUNT 50"));
        let words: Vec<_> = reply.split(' ').collect();
        for pair in words[1..].chunks(2) {
            assert!(pair[0][1..] == *pair[1] && seen.insert(pair[0].to_owned()));
        }
        cursor = words[0].into();
    }
    assert_eq!(seen.len(), 3000);
}

#[test]
fn a_result_that_does_not_fit_leaves_its_destination_alone() {
    let mut store = Store::new(400 * KB, "noeviction");
    store.run("SET kept old");
    store.run("ZADD board -1 first");
    for batch in 0..50 {
        store.run(&(0..100).fold("ZADD board".to_owned(), |line, at| line + &format!(" {at} {batch}:{at}")));
    }
    for line in [
        "ZUNIONSTORE kept 1 board",
        "ZINTERSTORE kept 1 board",
        "ZDIFFSTORE kept 1 board",
        "ZRANGESTORE kept board 0 -1",
        "GEOSEARCHSTORE kept board FROMMEMBER 1:1 BYRADIUS 5 KM",
    ] {
        assert!(store.run(line).starts_with("OOM"), "{line}");
        assert!(store.transact(&["DEL kept", line]).contains("OOM"), "{line}");
        assert_eq!(store.run("GET kept"), "old");
    }
    assert_eq!(store.transact(&["ZRANGESTORE kept board 0 9", "ZCARD kept"]), "10 10");
}
