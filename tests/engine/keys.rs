//! Moving keys between databases, and what OBJECT and MEMORY say of them.

use crate::store::{MB, Store};

#[test]
fn swapdb_breaks_the_watch_on_a_key_that_either_database_has() {
    for (setup, reply) in [("SET k v", "nil"), ("COPY other k DB 1", "nil"), ("SET unwatched v", "0")] {
        let mut store = Store::default();
        for line in ["SET other v", setup, "WATCH k", "SWAPDB 0 1"] {
            store.run(line);
        }
        assert_eq!(store.transact(&["EXISTS k"]), reply, "{setup}");
    }
}

#[test]
fn deadlines_follow_keys_into_other_databases() {
    let mut store = Store::default();
    for line in ["SET k v PX 10", "HSETEX h PX 10 FIELDS 1 f v", "MOVE k 3", "MOVE h 3", "SWAPDB 3 9"] {
        store.run(line);
    }
    assert_eq!(store.stats().keys, 2);
    store.now += 10;
    store.settle();
    assert_eq!((store.stats().keys, store.stats().used_bytes), (0, 0));
}

#[test]
fn object_tells_idle_time_or_frequency_without_using_the_key() {
    let mut store = Store::default();
    store.run("SET k v");
    store.now += 8000;
    assert_eq!(
        store.transact(&["OBJECT IDLETIME k", "OBJECT IDLETIME k", "GET k", "OBJECT IDLETIME k"]),
        "8 8 v 0"
    );
    let mut store = Store::new(MB, "allkeys-lfu");
    assert_eq!(store.transact(&["SET k v", "OBJECT FREQ k", "GET k", "OBJECT FREQ k"]), "OK 5 v 6");
    assert!(store.run("OBJECT IDLETIME k").starts_with("ERR An LFU maxmemory policy is selected"));
}

#[test]
fn encodings_have_the_names_that_redis_gives_them() {
    let long = "v".repeat(65);
    for (line, encoding) in [
        ("SET k 12", "int"),
        ("SET k twelve", "embstr"),
        (&format!("SET k {long}"), "raw"),
        ("HSET k f v", "listpack"),
        ("HSETEX k EX 9 FIELDS 1 f v", "listpackex"),
        (&format!("HSET k f {long}"), "hashtable"),
    ] {
        let mut store = Store::default();
        store.run(line);
        assert_eq!(store.run("OBJECT ENCODING k"), encoding);
    }
}

#[test]
fn memory_usage_is_the_keys_share_of_the_ledger() {
    let mut store = Store::default();
    store.fill_hash("h", 1000, "v");
    assert_eq!(store.run("MEMORY USAGE h"), store.stats().used_bytes.to_string());
}
