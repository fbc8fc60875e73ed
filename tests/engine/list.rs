//! Lists against a model, and what their commands do when memory or the reply runs out.

use std::collections::VecDeque;

use brinkdb::base::Rng;
use brinkdb::protocol::Reply;
use brinkdb::value::List;
use brinkdb::value::list::End::{Left, Right};

use crate::store::{KB, MB, Store};

fn element(rng: &Rng) -> Vec<u8> {
    let len = if rng.below(60) == 0 { 8170 + rng.below(30) } else { [0, 1, 9, 254, 255, 900][rng.below(6)] };
    vec![[b'a', 255][rng.below(2)]; len]
}

#[test]
fn a_list_behaves_like_a_deque() {
    let (rng, mut list, mut model) = (Rng::new(1), List::default(), VecDeque::<Vec<u8>>::new());
    for step in 0..12_000 {
        let (end, element, index) = ([Left, Right][rng.below(2)], element(&rng), rng.below(model.len()));
        let grows = step % 3000 < 2000;
        match rng.below(8) {
            0 if !model.is_empty() => {
                list.set(index, &element);
                model[index] = element;
            }
            1 => {
                list.insert(index, &element);
                model.insert(index, element);
            }
            2 => {
                let count = rng.below(if grows { 3 } else { 40 });
                list.trim(end, count);
                (0..count).for_each(|_| _ = if end == Left { model.pop_front() } else { model.pop_back() });
            }
            3 => {
                let most = rng.below(if grows { 3 } else { 40 });
                let mut found: Vec<_> = (0..model.len()).filter(|&at| model[at] == element).collect();
                found.drain(if end == Left {
                    most.min(found.len())..found.len()
                } else {
                    0..found.len().saturating_sub(most)
                });
                assert_eq!(list.remove(end, &element, most), found.len());
                found.iter().rev().for_each(|&at| _ = model.remove(at));
            }
            _ => {
                list.push(end, &element);
                if end == Left { model.push_front(element) } else { model.push_back(element) }
            }
        }
        assert_eq!(list.len(), model.len());
        assert!(list.walk(Left, index).take(20).eq(model.iter().skip(index).take(20)));
        assert!(list.walk(Right, index).take(20).eq(model.iter().rev().skip(index).take(20)));
        if step % 100 == 0 {
            assert!(list.iter().eq(&model) && list.clone().iter().eq(&model));
            let data: usize = model.iter().map(|element| element.len() + 2).sum();
            assert!((data..data * 5 / 2 + KB).contains(&list.heap_bytes()));
        }
    }
    list.trim(Left, usize::MAX);
    assert_eq!(list.heap_bytes(), List::default().heap_bytes());
}

#[test]
fn a_queue_costs_little_more_than_its_elements() {
    let mut list = List::default();
    (0..100).for_each(|_| list.push(Right, b"0123456789"));
    for _ in 0..10_000 {
        list.push(Right, b"0123456789");
        list.trim(Left, 1);
    }
    assert_eq!((list.encoding(), list.heap_bytes() < 2 * KB), ("listpack", true));
    (0..100_000).for_each(|_| list.push(Left, b"0123456789"));
    assert_eq!((list.encoding(), list.heap_bytes() / list.len()), ("quicklist", 12));
}

#[test]
fn a_long_list_is_freed_in_slices() {
    let mut store = Store::default();
    let push = format!("RPUSH list {}", "x".repeat(5 * KB));
    (0..4000).for_each(|_| _ = store.run(&push));
    store.run("DEL list");
    assert!(store.stats().freeing_bytes > 10 * MB);
    assert!(store.settle() > 1);
    assert_eq!((store.stats().used_bytes, store.stats().freeing_bytes), (0, 0));
}

#[test]
fn a_move_that_is_refused_loses_nothing() {
    let mut store = Store::new(MB, "noeviction");
    store.run("RPUSH jobs a b");
    store.run("SET text x");
    while !store.run(&format!("APPEND text {}", "x".repeat(KB))).starts_with("OOM") {}
    for command in ["LMOVE jobs _ LEFT LEFT", "BLMOVE jobs _ RIGHT LEFT 0", "RPOPLPUSH jobs _"] {
        assert!(store.run(&command.replace('_', "text")).starts_with("WRONGTYPE"));
        assert!(store.run(&command.replace('_', &"k".repeat(300 * KB))).starts_with("OOM"));
        assert_eq!(store.run("LRANGE jobs 0 -1"), "a b");
    }
}

#[test]
fn a_full_store_lets_workers_move_jobs() {
    let mut store = Store::new(MB, "noeviction");
    while !store.run("RPUSH jobs resize-the-picture").starts_with("OOM") {}
    assert_eq!(store.run("LMOVE jobs running LEFT RIGHT"), "resize-the-picture");
}

#[test]
fn a_list_that_rotates_keeps_its_deadline() {
    let mut store = Store::default();
    store.run("RPUSH list only");
    store.run("PEXPIRE list 500");
    assert_eq!([store.run("RPOPLPUSH list list"), store.run("PTTL list")], ["only", "500"]);
}

#[test]
fn what_the_reply_cannot_carry_is_not_popped() {
    let (mut store, long) = (Store::default(), "x".repeat(4 * KB));
    store.run(&format!("RPUSH list {long}"));
    store.run(&format!("SADD set {long}"));
    for line in ["LPOP list", "RPOP list 5", "BLPOP list 0", "RPOPLPUSH list other", "SPOP set", "SPOP set 5"]
    {
        let words: Vec<_> = line.split(' ').map(str::as_bytes).collect();
        store.engine.execute(store.client, &words, store.now, &mut Reply::new(2 * KB));
        assert_eq!(store.run("EXISTS list set"), "2", "{line}");
    }
}

#[test]
fn writes_that_multiply_their_arguments_are_refused_before_they_begin() {
    let mut store = Store::new(MB, "noeviction");
    store.run(&format!("SET w1 {}", "x".repeat(600 * KB)));
    store.run(&format!("RPUSH ones{}", " 1".repeat(5000)));
    let used = store.stats().used_bytes;
    for line in [
        "SORT ones GET w* STORE new",
        "BITOP NOT new w1",
        "SETBIT new 4294967295 1",
        "BITFIELD new SET u8 0 1 SET u8 #500000000 1",
    ] {
        assert!(store.run(line).starts_with("OOM"), "{line}");
        assert!(store.transact(&["SET first 1", line]).starts_with("OOM"), "{line}");
        assert_eq!(store.stats().used_bytes, used, "{line}");
    }
    assert!(store.run(&format!("SORT ones{}", " GET #".repeat(8000))).starts_with("TOOLARGE"));
}
