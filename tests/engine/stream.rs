//! Stream commands where the comparison with Redis cannot go: the clock, waiting, and memory.

use brinkdb::engine::ClientId;
use brinkdb::protocol::Reply;

use crate::store::{KB, MB, Store};

fn with_group(max_memory: usize, entries: usize) -> Store {
    let mut store = Store::new(max_memory, "noeviction");
    store.run("XGROUP CREATE s g 0 MKSTREAM");
    (1..=entries).for_each(|at| assert_eq!(store.run(&format!("XADD s {at} n {at}")), format!("{at}-0")));
    store
}

fn wait(store: &mut Store, line: &str) -> ClientId {
    let (home, waiter) = (store.client, store.engine.connect_listener(store.client));
    store.client = waiter;
    assert_eq!(store.run(line), "");
    store.client = home;
    waiter
}

/// Asserts that the next answer goes to `waiter`, and holds `text`.
fn answers(store: &mut Store, waiter: ClientId, text: &str) {
    let event = store.engine.poll_event().expect("an answer");
    let reply = String::from_utf8_lossy(event.replies.as_bytes());
    assert!(event.client == waiter && reply.contains(text), "{reply:?}");
}

#[test]
fn automatic_ids_follow_the_clock_and_never_fall() {
    let mut store = Store::default();
    let now = store.now;
    assert_eq!(store.run("XADD s * a 1"), format!("{now}-0"));
    assert_eq!(store.run("XADD s * a 1"), format!("{now}-1"));
    store.now += 5;
    assert_eq!(store.run("XADD s * a 1"), format!("{}-0", now + 5));
    store.run(&format!("XSETID s {}-{}", now + 100, u64::MAX));
    assert_eq!(store.run("XADD s * a 1"), format!("{}-0", now + 101));
}

#[test]
fn entries_can_be_claimed_from_the_moment_that_they_have_idled_long_enough() {
    let mut store = with_group(MB, 2);
    store.run("XREADGROUP GROUP g w1 STREAMS s >");
    store.now += 999;
    assert_eq!(store.run("XCLAIM s g w2 1000 1"), "");
    assert_eq!(store.run("XPENDING s g IDLE 1000 - + 9"), "");
    store.now += 1;
    assert_eq!(store.run("XCLAIM s g w2 1000 1 IDLE 40"), "1-0 n 1");
    assert_eq!(store.run("XPENDING s g - + 9"), "1-0 w2 40 2 2-0 w1 1000 1");
    assert_eq!(store.run("XAUTOCLAIM s g w2 1000 0 JUSTID"), "0-0 2-0");
    store.run(&format!("XCLAIM s g w2 0 1 TIME {}", store.now - 7));
    assert_eq!(store.run("XPENDING s g - + 9"), "1-0 w2 7 3 2-0 w2 0 1");
}

#[test]
fn a_consumer_is_idle_since_its_last_try_and_inactive_since_its_last_entry() {
    let mut store = with_group(MB, 1);
    for _ in 0..2 {
        store.run("XREADGROUP GROUP g w1 STREAMS s >");
        store.now += 30;
    }
    assert_eq!(store.run("XINFO CONSUMERS s g"), "name w1 pending 1 idle 30 inactive 60");
}

#[test]
fn a_blocked_read_gets_what_follows_the_last_id_at_its_start() {
    let mut store = with_group(MB, 3);
    let waiter = wait(&mut store, "XREAD BLOCK 0 STREAMS missing s $ $");
    store.run("XDEL s 1");
    assert!(!store.engine.has_events());
    store.transact(&["XADD s 4 n early", "XADD s 5 n late"]);
    answers(&mut store, waiter, "early");
    let waiter = wait(&mut store, "XREAD BLOCK 0 STREAMS missing +");
    store.run("XADD missing 1 n first");
    answers(&mut store, waiter, "first");
}

#[test]
fn blocked_consumers_get_one_entry_each_in_order_of_arrival_or_time_out() {
    let mut store = with_group(MB, 0);
    let [w1, w2, w3] = ["w1", "w2", "w3"]
        .map(|name| wait(&mut store, &format!("XREADGROUP GROUP g {name} BLOCK 50 STREAMS s >")));
    for (waiter, text) in [(w1, "one"), (w2, "two")] {
        store.run(&format!("XADD s * n {text}"));
        answers(&mut store, waiter, text);
    }
    store.now += 49;
    store.tick();
    assert!(!store.engine.has_events());
    store.now += 1;
    store.tick();
    answers(&mut store, w3, "\0");
    assert!(store.run("XPENDING s g").ends_with("w1 1 w2 1"));
}

#[test]
fn a_blocked_consumer_fails_when_its_key_or_group_goes() {
    for (change, error) in [
        ("DEL s", "NOGROUP No such key 's' or consumer group 'g' in XREADGROUP"),
        ("XGROUP DESTROY s g", "NOGROUP"),
        ("RENAME s t", "NOGROUP"),
        ("FLUSHALL", "NOGROUP"),
        ("PEXPIRE s 1", "NOGROUP"),
        ("SET s text", "WRONGTYPE"),
    ] {
        let mut store = with_group(MB, 0);
        let waiter = wait(&mut store, "XREADGROUP GROUP g w1 BLOCK 0 STREAMS s >");
        store.run(change);
        store.now += 2;
        store.settle();
        answers(&mut store, waiter, error);
    }
}

#[test]
fn pending_entries_and_consumers_count_in_the_ledger() {
    let mut store = with_group(MB, 500);
    let bare = store.stats().used_bytes;
    store.run("XGROUP CREATECONSUMER s g w1");
    let with_consumer = store.stats().used_bytes;
    store.run("XREADGROUP GROUP g w1 STREAMS s >");
    assert!(with_consumer > bare && store.stats().used_bytes > with_consumer + 500 * 48);
    assert_eq!(store.run("XGROUP DELCONSUMER s g w1"), "500");
    assert_eq!(store.stats().used_bytes, bare);
}

#[test]
fn a_read_whose_pending_entries_do_not_fit_delivers_nothing() {
    let mut store = with_group(128 * KB, 3000);
    assert!(store.run("XREADGROUP GROUP g w1 STREAMS s >").starts_with("OOM"));
    assert_eq!(store.run("XINFO CONSUMERS s g"), "");
    assert_eq!(store.run("XREADGROUP GROUP g w1 COUNT 1 STREAMS s >"), "s 1-0 n 1");
    assert!(store.run("XREADGROUP GROUP g w1 NOACK STREAMS s >").ends_with("3000-0 n 3000"));
}

#[test]
fn a_read_whose_reply_does_not_fit_delivers_nothing() {
    let mut store = with_group(MB, 3000);
    let words: Vec<_> = "XREADGROUP GROUP g w1 NOACK STREAMS s >".split(' ').map(str::as_bytes).collect();
    let mut reply = Reply::new(4 * KB);
    store.engine.execute(store.client, &words, store.now, &mut reply);
    assert!(String::from_utf8_lossy(reply.as_bytes()).contains("TOOLARGE"));
    assert_eq!(store.run("XREADGROUP GROUP g w1 COUNT 1 STREAMS s >"), "s 1-0 n 1");
}

#[test]
fn a_large_stream_or_group_is_freed_in_slices() {
    for removal in ["DEL s", "XGROUP DESTROY s g"] {
        let mut store = with_group(64 * MB, 20_000);
        store.run("XREADGROUP GROUP g w1 STREAMS s >");
        assert_eq!(store.run(removal), "1");
        assert!(store.stats().freeing_bytes > MB);
        assert!(store.settle() > 5);
        assert_eq!(store.stats().freeing_bytes, 0);
    }
}
