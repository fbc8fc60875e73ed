//! The counter's arithmetic. tests/redis/hyperloglog.test.js compares its bytes with a real server's.

use brinkdb::value::hll::{self, Mark, Registers};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn counter_of(elements: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut counter = hll::EMPTY.to_vec();
    for element in elements {
        hll::add(&mut counter, Mark::of(&element.to_le_bytes())).unwrap();
    }
    counter
}

fn dense(counters: &[&[u8]]) -> Vec<u8> {
    let mut registers = Registers::default();
    counters.iter().for_each(|counter| registers.merge(counter).unwrap());
    registers.dense_with_header_of(hll::EMPTY)
}

/// Any bytes behind a header that is right, so that they reach the code that reads runs.
fn any_sparse() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 0..200).prop_map(|body| [&hll::EMPTY[..16], &body].concat())
}

#[test]
fn small_sets_are_counted_exactly_until_two_elements_share_a_register() {
    for size in 0..=32 {
        assert_eq!(hll::count(&counter_of(0..size)), Ok(size));
    }
    assert_eq!(hll::count(&counter_of(0..33)), Ok(32));
}

#[test]
fn a_counter_turns_dense_rather_than_grow_past_3000_bytes() {
    let mut counter = hll::EMPTY.to_vec();
    let mut longest = 0;
    for element in 0..3000u64 {
        hll::add(&mut counter, Mark::of(&element.to_le_bytes())).unwrap();
        if hll::is_dense(&counter) == Ok(false) {
            longest = longest.max(counter.len());
        }
    }
    assert!((2997..=3000).contains(&longest));
    assert_eq!(counter.len(), hll::DENSE_LEN);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_union_equals_one_counter_that_saw_everything(a in 0..2500u64, start in 0..3000u64, b in 0..2500u64) {
        let (left, right) = (counter_of(0..a), counter_of(start..start + b));
        let whole = counter_of((0..a).chain(start..start + b));
        prop_assert!(dense(&[&left, &right]) == dense(&[&whole]));
        prop_assert_eq!(hll::count(&dense(&[&whole])), hll::count(&whole));
    }

    #[test]
    fn made_up_bytes_fail_alike_for_counting_and_merging(counters in prop::collection::vec(any_sparse(), 100)) {
        for mut counter in counters {
            let counted = hll::count(&counter).err();
            prop_assert_eq!(&counted, &Registers::default().merge(&counter).err());
            for element in 0..20u8 {
                let before = counter.clone();
                if hll::add(&mut counter, Mark::of(&[element])) != Ok(true) {
                    prop_assert_eq!(&counter, &before);
                }
            }
        }
    }
}
