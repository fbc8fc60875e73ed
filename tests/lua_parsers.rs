//! The parsers of the Lua libraries end, and stay inside their input, whatever it is.
#![cfg(feature = "lua")]

use brinkdb::script::libs::cjson::lexer::{Lexer, Token};
use brinkdb::script::libs::cmsgpack::wire::{self, Head};
use brinkdb::script::libs::numbers;
use brinkdb::script::libs::string::pattern::{Capture, Matcher, Mode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn text_of(alphabet: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
    vec(proptest::sample::select(alphabet), 0..16)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_json_token_moves_on(text in text_of(b"{}[]:,\"\"\\\\ud80c1-+.exnaif( \0\xff"), lenient: bool) {
        let (mut lexer, mut end) = (Lexer::new(&text, lenient), 0);
        while !matches!(lexer.token(), Token::End | Token::Invalid(_)) {
            prop_assert!(end < lexer.end && lexer.end <= text.len());
            end = lexer.end;
        }
    }

    #[test]
    fn a_messagepack_head_reads_back(input in vec(any::<u8>(), 0..12)) {
        let mut at = 0;
        if let Ok(head) = wire::read(&input, &mut at) {
            let mut written = Vec::new();
            wire::write(&mut written, head);
            written.extend_from_slice(&input[at..]);
            let is_nan = matches!(head, Head::Number(number) if number.is_nan());
            prop_assert!(is_nan || wire::read(&written, &mut 0) == Ok(head));
        }
    }

    #[test]
    fn captures_lie_inside_their_match(text in text_of(b"aab()\0"), pattern in text_of(b"aab.*+-?()()%%[]^$1f")) {
        let mut matcher = Matcher::default();
        matcher.fuel = 10_000;
        if let Ok(Some(whole)) = matcher.search(&text, &pattern, Mode::Anywhere) {
            prop_assert!(whole.start <= whole.end && whole.end <= text.len());
            for index in 0..matcher.capture_count() {
                if let Ok(Capture::Text(part)) = matcher.capture(index, &whole) {
                    prop_assert!(whole.start <= part.start && part.start <= part.end && part.end <= whole.end);
                }
            }
        }
    }

    #[test]
    fn seventeen_digits_read_back_as_the_same_number(bits: u64) {
        let (number, mut text) = (f64::from_bits(bits), Vec::new());
        numbers::write(&mut text, number, 17);
        prop_assert!(numbers::parse(&text).is_some_and(|read| read.to_bits() == bits || read.is_nan() && number.is_nan()));
    }
}
