//! What WATCH must see, beyond the writes of its own client that the comparison with Redis covers.

use crate::store::{KB, Store};

/// Watches `k`, lets another client act, and says whether the transaction then ran.
fn runs_after(store: &mut Store, meanwhile: impl FnOnce(&mut Store)) -> bool {
    store.run("WATCH k");
    let watcher = std::mem::replace(&mut store.client, store.engine.connect());
    meanwhile(store);
    store.engine.disconnect(std::mem::replace(&mut store.client, watcher));
    store.transact(&["EXISTS k"]) != "nil"
}

#[test]
fn watch_sees_changes_by_other_clients_and_nothing_else() {
    let changes = ["SET k v", "DEL k", "EXPIRE k 9", "RENAME k x", "COPY j k REPLACE", "FLUSHDB", "FLUSHALL"];
    let others = ["GET k", "SET j w", "SETNX k w", "PERSIST k", "INCR k", "COPY j k DB 1", "WATCH k"];
    for line in changes.into_iter().chain(others) {
        let mut store = Store::default();
        store.run("MSET k v j v");
        assert_eq!(runs_after(&mut store, |store| _ = store.run(line)), others.contains(&line), "{line}");
    }
}

#[test]
fn watch_sees_a_key_that_came_and_went_but_not_a_flush_without_it() {
    let mut store = Store::default();
    assert!(!runs_after(&mut store, |store| _ = store.transact(&["SET k v", "DEL k"])));
    assert!(runs_after(&mut store, |store| _ = store.transact(&["SET j v", "FLUSHALL"])));
}

/// Gives `k` a deadline behind so many others that commands' own upkeep does not reach it.
fn with_backlog() -> Store {
    let mut store = Store::default();
    store.set_many("earlier", 1000, "v PX 5");
    store.run("SET k v PX 10");
    store
}

#[test]
fn watch_sees_expiry_whether_or_not_the_key_was_reclaimed() {
    assert!(!runs_after(&mut with_backlog(), |store| store.now += 10));
    assert!(!runs_after(&mut with_backlog(), |store| {
        store.now += 10;
        store.settle();
    }));
    assert!(runs_after(&mut with_backlog(), |store| store.now += 9));
}

#[test]
fn reclaiming_a_key_that_was_due_before_watch_is_no_change() {
    let mut store = with_backlog();
    store.now += 10;
    assert!(runs_after(&mut store, |store| _ = store.settle()));
}

#[test]
fn watch_sees_eviction_even_when_its_own_transaction_causes_it() {
    let (mut store, value) = (Store::new(64 * KB, "allkeys-lru"), "v".repeat(40 * KB));
    store.run(&format!("SET k {value}"));
    assert!(!runs_after(&mut store, |store| _ = store.run(&format!("SET j {value}"))));
    store.run("WATCH j");
    assert_eq!(store.transact(&[&format!("SET k {value}")]), "nil");
}
