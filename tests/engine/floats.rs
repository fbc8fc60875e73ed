//! Our reading and spelling of doubles, against the standard library's.

use brinkdb::base::{Rng, float};

#[test]
fn every_decimal_reads_as_the_nearest_double() {
    let rng = Rng::new(1);
    let edges = [
        "2.4703282292062327e-324",
        "2.4703282292062328e-324",
        "2.2250738585072011e-308",
        "1.7976931348623158e308",
        "1.7976931348623159e308",
        "9007199254740993",
        "9007199254740993.0000000000000000001",
        "-0.0",
        "1e-99999",
        "1e99999",
        ".5",
        "5.",
    ];
    let random = (0..100_000).map(|_| {
        let digits: String = (0..=rng.below(24)).map(|_| char::from(b'0' + rng.below(10) as u8)).collect();
        let (whole, fraction) = digits.split_at(rng.below(digits.len()));
        format!("{whole}.{fraction}e{}", [0, rng.below(700) as i32 - 350][rng.below(2)])
    });
    for text in edges.map(String::from).into_iter().chain(random) {
        let expected = text.parse::<f64>().unwrap();
        assert_eq!(float::nearest(text.as_bytes()).map(f64::to_bits), Some(expected.to_bits()), "{text}");
    }
}

#[test]
fn every_double_reads_back_from_its_spelling() {
    let rng = Rng::new(2);
    for value in (0..20_000).map(|_| f64::from_bits(rng.next())).filter(|value| !value.is_nan()) {
        assert_eq!(float::parse(float::Text::new(value).as_bytes()), Some(value));
    }
}
