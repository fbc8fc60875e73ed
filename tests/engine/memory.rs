//! The ledger, and what a full store does under the default policy.

use brinkdb::base::Rng;
use brinkdb::keyspace::{Entry, Policy};

use crate::store::{KB, MB, Store};

const OOM: &str = "OOM command not allowed when used memory > 'maxmemory'.";

fn random_command(rng: &Rng) -> String {
    let (key, other, field, ms) = (rng.below(40), rng.below(40), rng.below(200), 1 + rng.below(400));
    let longest = if rng.below(40) == 0 { 70_000 } else { [8, 100, 600][rng.below(3)] };
    let value = "7".repeat(1 + rng.below(longest));
    match rng.below(20) {
        0 => format!("SET {key} {value}"),
        1 => format!("SET {key} {value} PX {ms}"),
        2 => format!("SET {key} {value} KEEPTTL"),
        3 => format!("APPEND {key} {value}"),
        4 => format!("SETRANGE {key} {ms} {value}"),
        5 => format!("INCRBY {key} {ms}"),
        6 => format!("MSET {key} {value} {other} {value}"),
        7 | 8 => format!("HSET {key} {field} {value}"),
        9 => (0..field).fold(format!("HSET {key} a b"), |line, at| line + &format!(" {at} v")),
        10 => (0..field).fold(format!("HDEL {key} a"), |line, at| line + &format!(" {at}")),
        11 => format!("HINCRBYFLOAT {key} {field} {}", ["1.5", "bad"][ms % 2]),
        12 | 13 => format!("PEXPIRE {key} {ms}"),
        14 => format!("PERSIST {key}"),
        15 => format!("RENAME {key} {other}"),
        16 => format!("COPY {key} {other} DB {} REPLACE", ms % 2),
        17 => (0..ms).fold(format!("PFADD {key}"), |line, _| line + &format!(" {}", rng.next())),
        18 if field == 0 => "FLUSHDB".into(),
        _ => format!("DEL {key}"),
    }
}

#[test]
fn the_ledger_matches_a_recount_and_returns_to_zero() {
    for (seed, policy) in Policy::ALL.iter().enumerate() {
        let (rng, mut store) = (Rng::new(seed as u64), Store::new(128 * KB, policy.name));
        for _ in 0..2500 {
            store.now += rng.below(3) as i64;
            store.run(&random_command(&rng));
            let all = || store.engine.keyspace().databases().iter().flat_map(|db| db.entries().iter());
            let stats = store.stats();
            assert_eq!(stats.used_bytes, all().map(Entry::bytes).sum());
            assert_eq!(stats.expiring, all().filter_map(Entry::deadline).count());
            assert!(stats.used_bytes <= stats.max_memory);
        }
        store.run("FLUSHALL");
        store.settle();
        assert_eq!((store.stats().used_bytes, store.stats().freeing_bytes), (0, 0));
        assert_eq!(store.engine.poll_deadline(), None);
    }
}

/// A store with `free` bytes left for new keys, give or take one key.
fn nearly_full(free: usize) -> Store {
    let mut store = Store::new(MB, "noeviction");
    store.run(&format!("SET spacer {}", "s".repeat(free)));
    store.run(&format!("SET big {}", "b".repeat(300 * KB)));
    store.run("SET small hello EX 100");
    store.fill_hash("hash", 3, "v");
    let value = "v".repeat(100);
    assert!((0..MB).any(|at| store.run(&format!("SET key{at} {value}")) == OOM));
    store.run("DEL spacer");
    store
}

fn contents(store: &mut Store) -> (usize, [String; 4]) {
    (
        store.stats().used_bytes,
        ["DBSIZE", "MGET big small a b", "PTTL small", "HGETALL hash"].map(|line| store.run(line)),
    )
}

#[test]
fn a_write_that_does_not_fit_is_refused_and_changes_nothing() {
    let (mut store, large) = (nearly_full(2 * KB), "x".repeat(40 * KB));
    let before = contents(&mut store);
    let elements: String = (0..5000).map(|at| format!(" {at}")).collect();
    for line in [
        format!("SET a {large}"),
        format!("SET small {large} GET"),
        format!("GETSET small {large}"),
        format!("MSET small changed a 1 b {large}"),
        format!("MSETNX a 1 b {large}"),
        format!("APPEND small {large}"),
        format!("APPEND big {large}"),
        format!("HSET hash f0 changed f9 {large}"),
        format!("HSET a field {large}"),
        format!("RENAME small {large}"),
        format!("PFADD a{elements}"),
        "SETRANGE small 40000 x".into(),
        "SETRANGE a 500000000 x".into(),
        "COPY big small REPLACE".into(),
    ] {
        assert_eq!(store.run(&line), OOM, "{line:.30}");
        assert!(contents(&mut store) == before, "{line:.30}");
    }
    assert_eq!(store.stats().evicted, 0.0);
}

#[test]
fn a_transaction_that_does_not_fit_is_refused_whole() {
    let mut store = nearly_full(100 * KB);
    let before = contents(&mut store);
    let set = format!("SET a {}", "x".repeat(60 * KB));
    for lines in [
        &[&set, &set.replace(" a ", " b ")[..]][..],
        &["SETRANGE a 500000 x"],
        &["SETRANGE a 60000 x", "SETRANGE b 60000 x"],
        &["COPY big a"],
        &[&set, "COPY a b"],
    ] {
        let reply = store.transact(&[&["SET small changed"], lines].concat());
        assert_eq!(reply, OOM, "{:.30}", lines[0]);
        assert!(contents(&mut store) == before, "{:.30}", lines[0]);
    }
    assert_eq!(store.transact(&["SETRANGE a 60000 x", "SETRANGE a 60001 x"]), "60001 60002");
}

#[test]
fn a_transaction_that_has_begun_is_not_cut_short() {
    // Appending takes spare capacity, which the arguments do not show.
    let mut store = nearly_full(2 * KB);
    let reply = store.transact(&["SET a 1", "APPEND big x", "SET b 2"]);
    assert_eq!(reply, format!("OK {} OK", 300 * KB + 1));
    assert_eq!(store.transact(&["SET c 3"]), OOM);
    assert_eq!(store.run("SET c 3"), OOM);
}

#[test]
fn a_full_store_still_reads_deletes_and_updates_what_it_has() {
    let mut store = nearly_full(0);
    let new_key = format!("SET a {}", "x".repeat(500));
    assert_eq!(store.run(&new_key), OOM);
    assert_eq!(store.run("GET small"), "hello");
    assert_eq!(store.run("APPEND small ,-world"), "12");
    assert_eq!(store.run("EXPIRE key1 10"), "1");
    assert_eq!(store.run("HDEL hash f0"), "1");
    assert_eq!(store.transact(&["HGET hash f1", "DEL big"]), "v 1");
    assert_eq!(store.run(&new_key), "OK");
}

#[test]
fn due_keys_and_garbage_give_way_to_a_write() {
    let (mut store, value) = (Store::new(MB, "noeviction"), "x".repeat(900 * KB));
    store.set_many("brief", 8000, "v PX 10");
    store.fill_hash("hash", 4000, "v");
    assert_eq!(store.run(&format!("SET a {value}")), OOM);
    store.run("DEL hash");
    store.now += 10;
    assert_eq!(store.run(&format!("SET a {value}")), "OK");
}
