//! Deadlines of hash fields.

use std::collections::BTreeMap;

use brinkdb::base::Rng;
use brinkdb::base::limits::UPKEEP_PER_TICK;

use crate::store::{KB, Store};

/// Gives the fields from [`Store::fill_hash`] ten milliseconds.
fn expire_all(store: &mut Store, key: &str, count: usize) {
    let fields: String = (0..count).map(|at| format!(" f{at}")).collect();
    store.run(&format!("HPEXPIRE {key} 10 FIELDS {count}{fields}"));
}

#[test]
fn due_fields_are_hidden_before_they_are_reclaimed() {
    let mut store = Store::default();
    store.fill_hash("h", 5000, "7");
    expire_all(&mut store, "h", 5000);
    store.run("HSET h lasting v");
    let total = store.stats().used_bytes;
    store.now += 10;
    let lines =
        ["HLEN h", "HGETALL h", "HSCAN h 0 COUNT 9999", "HRANDFIELD h", "HRANDFIELD h -2", "HGET h f1"];
    assert_eq!(store.transact(&lines), "1 lasting v 0 lasting v lasting lasting lasting nil");
    let lines =
        ["HDEL h f2", "HSET h f3 x", "HINCRBY h f4 1", "HTTL h FIELDS 3 f2 f3 f4", "COPY h c", "HLEN c"];
    assert_eq!(store.transact(&lines), "0 1 1 -2 -1 -1 1 3");
    assert_eq!(store.transact(&["DEL c", "HDEL h lasting f3 f4", "EXISTS h"]), "1 3 0");
    assert!(store.stats().freeing_bytes > total / 2);
}

#[test]
fn a_hash_whose_fields_are_all_due_is_a_missing_key() {
    let mut store = Store::default();
    (0..500).for_each(|at| _ = store.run(&format!("HSETEX h{at} PX 10 FIELDS 1 f v")));
    store.now += 10;
    assert_eq!(store.transact(&["KEYS *", "TYPE h1", "GET h2", "INCR h3", "DEL h4"]), "none nil 1 0");
    assert!(store.stats().keys > 400);
    store.run("DEL h3");
    store.settle();
    assert_eq!((store.stats().keys, store.stats().used_bytes, store.engine.poll_deadline()), (0, 0, None));
}

#[test]
fn a_tick_reclaims_a_bounded_number_of_fields() {
    let mut store = Store::default();
    store.fill_hash("h", 20_000, "v");
    expire_all(&mut store, "h", 20_000);
    store.run("HSET h lasting v");
    store.now += 10;
    assert!(store.settle() >= 20_000 * 4 / UPKEEP_PER_TICK);
    assert!(store.stats().used_bytes < KB);
    assert_eq!(store.engine.poll_deadline(), None);
}

#[test]
fn no_trace_of_deadlines_stays_however_they_go() {
    let lines = ["HPERSIST h FIELDS 1 f", "HSET h f v", "HDEL h f", "SET h v", "RENAME other h", "FLUSHALL"];
    for line in lines {
        let (mut timed, mut plain) = (Store::default(), Store::default());
        timed.run("HSETEX h EX 1000 FIELDS 1 f v");
        plain.run("HSET h f v");
        for store in [&mut timed, &mut plain] {
            ["SET other v", "EXPIRE h 5000", "PERSIST h", line].iter().for_each(|line| _ = store.run(line));
            store.settle();
        }
        assert_eq!(timed.stats().used_bytes, plain.stats().used_bytes, "{line}");
    }
}

#[test]
fn a_field_that_falls_due_breaks_a_watch() {
    let mut store = Store::default();
    store.set_many("k", 1000, "v PX 5");
    ["HSET h a 1", "HSETEX h PX 10 FIELDS 1 b 2", "WATCH h"].iter().for_each(|line| _ = store.run(line));
    store.now += 10;
    assert_eq!(store.transact(&["HLEN h"]), "nil");
}

#[test]
fn first_deadlines_need_room_but_renewals_do_not() {
    let mut store = Store::new(256 * KB, "noeviction");
    store.fill_hash("h", 2000, "v");
    store.run("HEXPIRE h 10 FIELDS 1 f0");
    (0..).map(|at| store.run(&format!("SET {at} v"))).find(|reply| reply != "OK");
    let refused = (1..2000).find(|at| store.run(&format!("HEXPIRE h 10 FIELDS 1 f{at}")).starts_with("OOM"));
    assert!(refused.is_some() && store.stats().used_bytes <= 256 * KB);
    assert_eq!(store.run("HEXPIRE h 20 FIELDS 1 f0"), "1");
}

#[test]
fn fields_follow_a_model_while_time_passes() {
    for (keys, fields, span) in [(40, 4, 200), (2, 700, 4000)] {
        let (rng, mut store, mut model) = (Rng::new(9), Store::default(), BTreeMap::new());
        for _ in 0..8000 {
            let (key, field, ms) = (rng.below(keys), rng.below(fields), 1 + rng.below(span) as i64);
            let (line, deadline) = match rng.below(8) {
                0 => (format!("HGETEX {key} PERSIST FIELDS 1 {field}"), i64::MAX),
                1 => (format!("HGETDEL {key} FIELDS 1 {field}"), 0),
                2 | 3 => (format!("HGETEX {key} PX {ms} FIELDS 1 {field}"), store.now + ms),
                _ => (format!("HSETEX {key} PX {ms} FIELDS 1 {field} v"), store.now + ms),
            };
            let applies = line.starts_with("HSETEX") || model.contains_key(&(key, field));
            assert_eq!(store.run(&line) != "nil", applies, "{line}");
            if applies {
                model.insert((key, field), deadline);
            }
            store.now += if rng.below(1000) == 0 { span as i64 / 2 } else { rng.below(2) as i64 };
            model.retain(|_, deadline| *deadline > store.now);
            assert_eq!(
                store.run(&format!("HLEN {key}")),
                model.range((key, 0)..(key + 1, 0)).count().to_string()
            );
        }
        store.now += span as i64;
        store.settle();
        assert_eq!(store.engine.poll_deadline(), None);
        for ((key, field), _) in model.iter().filter(|(_, deadline)| **deadline == i64::MAX) {
            assert_eq!(store.run(&format!("HDEL {key} {field}")), "1");
        }
        assert_eq!((store.stats().keys, store.stats().used_bytes), (0, 0));
    }
}
