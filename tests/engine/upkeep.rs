//! Expiry, and freeing in slices.

use std::collections::BTreeMap;

use brinkdb::base::Rng;
use brinkdb::base::limits::{FREE_AT_ONCE, UPKEEP_PER_TICK};

use crate::store::Store;

#[test]
fn a_key_lives_until_exactly_its_deadline_even_if_the_clock_then_goes_back() {
    let mut store = Store::default();
    store.run("SET k v PX 100");
    store.now += 99;
    assert_eq!(store.run("PTTL k"), "1");
    store.now += 1;
    assert_eq!(store.run("GET k"), "nil");
    store.now -= 50;
    assert_eq!(store.run("GET k"), "nil");
}

#[test]
fn due_keys_are_hidden_before_they_are_reclaimed() {
    let mut store = Store::default();
    store.set_many("brief", 3000, "5 PX 10");
    store.run("SET lasting v");
    store.now += 10;
    assert_eq!(store.run("KEYS *"), "lasting");
    assert_eq!(store.run("SCAN 0 COUNT 5000"), "0 lasting");
    assert_eq!(store.run("RANDOMKEY"), "lasting");
    assert_eq!(store.transact(&["INCR brief1500", "TTL brief1500", "DEL brief1501"]), "1 -1 0");
    assert_eq!(store.run("RENAME brief1502 other"), "ERR no such key");
    assert!(store.stats().keys > 2500);
}

#[test]
fn ticks_reclaim_exactly_the_due_keys_however_deadlines_move() {
    let (rng, mut store, mut model) = (Rng::new(4), Store::default(), BTreeMap::new());
    for _ in 0..10_000 {
        let (key, ms) = (rng.below(200), 1 + rng.below(500) as i64);
        let (line, deadline) = match rng.below(4) {
            0 => (format!("SET {key} {ms} PX {ms}"), store.now + ms),
            1 => (format!("GETEX {key} PERSIST"), i64::MAX),
            _ => (format!("GETEX {key} PX {ms}"), store.now + ms),
        };
        if store.run(&line) != "nil" {
            model.insert(key, deadline);
        }
        store.now += rng.below(3) as i64;
        store.settle();
        model.retain(|_, deadline| *deadline > store.now);
        assert_eq!(store.stats().keys, model.len());
        assert!(model.values().all(|&deadline| store.engine.poll_deadline().unwrap_or(i64::MAX) <= deadline));
    }
}

#[test]
fn a_tick_reclaims_a_bounded_number_of_keys() {
    let mut store = Store::default();
    store.set_many("k", 20_000, "v PX 10");
    store.now += 10;
    store.tick();
    assert!((1.0..=UPKEEP_PER_TICK as f64).contains(&store.stats().expired));
    store.settle();
    assert_eq!((store.stats().keys, store.stats().used_bytes, store.engine.poll_deadline()), (0, 0, None));
}

#[test]
fn commands_alone_finish_the_upkeep_on_a_frozen_clock() {
    let mut store = Store::default();
    store.set_many("k", 10_000, "v PX 10");
    store.fill_hash("hash", 10_000, "v");
    store.run("PEXPIRE hash 10");
    store.now += 10;
    for _ in 0..2000 {
        let before = store.stats().keys;
        store.run("GET other");
        assert!(before - store.stats().keys <= 32);
    }
    assert_eq!((store.stats().keys, store.stats().freeing_bytes, store.engine.poll_deadline()), (0, 0, None));
}

/// Ticks until all is freed, and checks that no tick frees more than a quarter.
fn assert_freed_in_slices(store: &mut Store, total: usize) {
    let mut held = total;
    while held > 0 {
        store.tick();
        let left = store.stats().used_bytes + store.stats().freeing_bytes;
        assert!(left < held && held - left <= total / 4, "from {held} to {left} of {total} bytes");
        held = left;
    }
    assert!(store.settle() <= 1);
}

#[test]
fn a_large_value_is_freed_in_slices_however_it_goes() {
    for line in ["DEL hash", "UNLINK hash", "SET hash v PX 1", "PEXPIRE hash 1", "FLUSHALL"] {
        let mut store = Store::default();
        store.fill_hash("hash", 30_000, "v");
        let total = store.stats().used_bytes;
        store.run(line);
        store.now += 1;
        assert_freed_in_slices(&mut store, total);
    }
}

#[test]
fn flushall_empties_the_store_at_once_and_frees_in_slices() {
    let mut store = Store::default();
    store.set_many("k", 30_000, "v EX 100");
    let total = store.stats().used_bytes;
    store.run("FLUSHALL");
    assert_eq!((store.stats().keys, store.stats().freeing_bytes), (0, total));
    assert_freed_in_slices(&mut store, total);
    assert_eq!(store.engine.poll_deadline(), None);
}

#[test]
fn many_middling_values_count_as_the_work_that_they_are() {
    for flush in [false, true] {
        let mut store = Store::default();
        store.fill_hash("h", FREE_AT_ONCE, &"v".repeat(70));
        store.run("PEXPIRE h 10");
        (0..1500).for_each(|at| _ = store.run(&format!("COPY h h{at}")));
        let total = store.stats().used_bytes;
        if flush {
            store.run("FLUSHALL");
        }
        store.now += 10;
        assert_freed_in_slices(&mut store, total);
    }
}
