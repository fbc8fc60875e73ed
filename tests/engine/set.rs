//! Sets against a model, through each of their encodings.

use std::collections::BTreeSet;

use brinkdb::base::{Hasher, Rng};
use brinkdb::value::{Set, Tuning};

use crate::store::{MB, Store};

fn encoding(members: impl IntoIterator<Item = String>) -> &'static str {
    let (mut set, tuning) = (Set::default(), Tuning::new(Hasher::new(1, 2)));
    members.into_iter().for_each(|member| assert!(set.insert(member.as_bytes(), &tuning)));
    set.encoding()
}

fn numbers(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|number| number.to_string())
}

fn fill(store: &mut Store, key: &str, count: usize) {
    store.run(&format!("SADD {key} {}", numbers(count).collect::<Vec<_>>().join(" ")));
}

#[test]
fn a_set_converts_where_redis_does() {
    assert_eq!(encoding(numbers(512)), "intset");
    assert_eq!(encoding(numbers(513)), "hashtable");
    assert_eq!(encoding(numbers(127).chain(["07".into()])), "listpack");
    assert_eq!(encoding(numbers(128).chain(["07".into()])), "hashtable");
    assert_eq!(encoding(["x".repeat(64)]), "listpack");
    assert_eq!(encoding(["x".repeat(65)]), "hashtable");
}

#[test]
fn small_sets_of_integers_come_back_in_order() {
    let mut store = Store::default();
    store.run("SADD a 10 9 -1 9223372036854775807 -20");
    store.run("SADD b 3 9");
    assert_eq!(store.run("SMEMBERS a"), "-20 -1 9 10 9223372036854775807");
    assert_eq!(store.run("SUNION b a"), "-20 -1 3 9 10 9223372036854775807");
}

#[test]
fn a_set_behaves_like_its_model() {
    let (rng, tuning) = (Rng::new(1), Tuning::new(Hasher::new(1, 2)));
    for (range, prefix) in [(400, ""), (3000, ""), (100, "m"), (3000, "m")] {
        let (mut set, mut model) = (Set::default(), BTreeSet::new());
        for _ in 0..5000 {
            let member = format!("{prefix}{}", (rng.below(range) as i64 - 50).pow(3)).into_bytes();
            assert_eq!(set.contains(&member), model.contains(&member));
            if rng.below(3) == 0 {
                assert_eq!(set.remove(&member), model.remove(&member));
            } else {
                assert_eq!(set.insert(&member, &tuning), model.insert(member));
            }
            assert_eq!(set.len(), model.len());
            assert!(set.random(&rng).is_none_or(|member| model.contains(member)));
        }
        let (mut scanned, mut cursor) = (Vec::new(), 0);
        while {
            cursor = set.scan(cursor, 10, &mut |member| scanned.push(member));
            cursor != 0
        } {}
        scanned.sort();
        assert!(scanned.into_iter().eq(&model));
        assert_eq!(set.clone().iter().map(<[u8]>::to_vec).collect::<BTreeSet<_>>(), model);
    }
}

#[test]
fn popping_gives_each_member_once() {
    for count in [5, 300, 3000] {
        let (mut store, mut popped) = (Store::default(), Vec::new());
        fill(&mut store, "set", count);
        while store.run("EXISTS set") == "1" {
            for line in ["SPOP set", "SPOP set 37"] {
                popped.extend(store.run(line).split(' ').filter_map(|word| word.parse::<usize>().ok()));
            }
        }
        popped.sort();
        assert!(popped.into_iter().eq(0..count));
        assert_eq!(store.stats().used_bytes, 0);
    }
}

#[test]
fn a_large_set_is_freed_in_slices() {
    let mut store = Store::default();
    fill(&mut store, "set", 50_000);
    store.run("DEL set");
    assert!(store.stats().freeing_bytes > MB / 2);
    assert!(store.settle() > 1);
    assert_eq!((store.stats().used_bytes, store.stats().freeing_bytes), (0, 0));
}

#[test]
fn a_result_that_does_not_fit_leaves_the_destination_alone() {
    let mut store = Store::new(MB, "noeviction");
    store.run("SADD kept a");
    for batch in 0.. {
        let members: String = (0..100).map(|at| format!(" {batch}-{at}")).collect();
        if store.run(&format!("SADD large{members}")).starts_with("OOM") {
            break;
        }
    }
    for line in ["SUNIONSTORE kept large", "SINTERSTORE kept large large", "SDIFFSTORE kept large kept"] {
        assert!(store.run(line).starts_with("OOM"), "{line}");
        assert!(store.transact(&["SADD kept b", line]).starts_with("OOM"), "{line}");
        assert_eq!(store.run("SMEMBERS kept"), "a");
    }
}
