//! The arithmetic of INCRBYFLOAT. Redis on x86 adds in `long double`, with 64 bits of mantissa, and prints 17
//! decimals, so 0.1 + 0.2 is "0.3". An `f64` would store other digits than Redis does.

use super::decimal::{Decimal, rounds_up};
use super::natural::Natural;

const DECIMALS: usize = 17;
/// The binary exponents of the largest and the smallest `long double`, for a mantissa with its top bit set.
const EXPONENTS: core::ops::RangeInclusive<i32> = -16445 - 63..=16383 - 63;

/// `mantissa` times two to the `exponent`. The mantissa is zero or has its top bit set.
#[derive(Clone, Copy, Default)]
pub struct Extended {
    negative: bool,
    mantissa: u64,
    exponent: i32,
}

impl Extended {
    const INFINITY: Self = Self { negative: false, mantissa: 1 << 63, exponent: i32::MAX };

    /// Reads what C's `strtold` reads, but for NaN, leading space and numbers out of range.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let Decimal { negative, infinite, bits, exponent } = Decimal::parse(text)?;
        if infinite {
            return Some(Self { negative, ..Self::INFINITY });
        }
        Some(Self::round(negative, bits, exponent)).filter(|value| EXPONENTS.contains(&value.exponent))
    }

    pub fn is_finite(self) -> bool {
        self.exponent <= *EXPONENTS.end()
    }

    pub fn to_f64(self) -> f64 {
        let exponent = self.exponent.min(*EXPONENTS.end());
        Decimal { negative: self.negative, infinite: false, bits: self.mantissa.into(), exponent }.to_f64()
    }

    /// The sum, unless it is infinite.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        if !self.is_finite() || !other.is_finite() {
            return None;
        }
        let size = |value: Self| (value.mantissa != 0, value.exponent, value.mantissa);
        let (large, small) = if size(self) >= size(other) { (self, other) } else { (other, self) };
        let gap = (large.exponent - small.exponent).clamp(0, 127);
        let (wide, whole) = (u128::from(large.mantissa) << 63, u128::from(small.mantissa) << 63);
        let aligned = whole >> gap | u128::from(whole >> gap << gap != whole);
        let sum = if large.negative == small.negative { wide + aligned } else { wide - aligned };
        Some(Self::round(large.negative, sum, large.exponent - 63)).filter(|sum| sum.is_finite())
    }

    /// Seventeen decimals, without trailing zeros.
    pub fn to_text(self) -> Vec<u8> {
        let mut scaled = Natural::new(self.mantissa);
        scaled.scale(10, DECIMALS as i32);
        let inexact = scaled.scale(2, self.exponent + 1);
        if scaled.divide(2) == 1 && (inexact || scaled.low_bits() & 1 == 1) {
            scaled.multiply_add(1, 1);
        }
        let negative = self.negative && !scaled.is_zero();
        // Built backwards, from the last decimal.
        let mut text = Vec::with_capacity(40);
        while !scaled.is_zero() || text.len() <= DECIMALS {
            let mut nine = scaled.divide(1_000_000_000);
            for _ in 0..9 {
                text.push(b'0' + (nine % 10) as u8);
                nine /= 10;
            }
        }
        while text.len() > DECIMALS + 1 && text.last() == Some(&b'0') {
            text.pop();
        }
        let zeros = text[..DECIMALS].iter().take_while(|&&digit| digit == b'0').count();
        text.insert(DECIMALS, b'.');
        text.extend(negative.then_some(b'-'));
        text.reverse();
        text.truncate(text.len() - zeros - usize::from(zeros == DECIMALS));
        text
    }

    /// The nearest value to `bits` times two to the `exponent`; a tie goes to the even one.
    fn round(negative: bool, bits: u128, exponent: i32) -> Self {
        if bits == 0 {
            return Self::default();
        }
        let zeros = bits.leading_zeros();
        let mantissa = (bits << zeros >> 64) as u64;
        let up = rounds_up(bits << zeros << 64, mantissa);
        let exponent = exponent + 64 - zeros as i32;
        match mantissa.checked_add(u64::from(up)) {
            Some(mantissa) => Self { negative, mantissa, exponent },
            None => Self { negative, mantissa: 1 << 63, exponent: exponent + 1 },
        }
    }
}
