//! The arithmetic of INCRBYFLOAT. Redis on x86 adds in `long double`, with 64 bits of mantissa, and prints 17
//! decimals, so 0.1 + 0.2 is "0.3". An `f64` would store other digits than Redis does.

use super::natural::Natural;
use super::number::split_sign;

/// Redis refuses a longer number.
const MAX_TEXT: usize = 5119;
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
        let (negative, body) = split_sign(text);
        if body.eq_ignore_ascii_case(b"inf") || body.eq_ignore_ascii_case(b"infinity") {
            return Some(Self { negative, ..Self::INFINITY });
        }
        let (radix, marker, body) = match body {
            _ if text.len() > MAX_TEXT => return None,
            [b'0', b'x' | b'X', rest @ ..] => (16, b'p', rest),
            _ => (10, b'e', body),
        };
        let mut parts = body.splitn(2, |byte| byte.to_ascii_lowercase() == marker);
        let (mut digits, decimals) = read_digits(parts.next()?, radix)?;
        let power = parts.next().map_or(Some(0), read_power)?;
        if digits.is_zero() {
            return Some(Self::default());
        }
        let (tens, twos) = if radix == 10 { (power - decimals, 0) } else { (0, power - 4 * decimals) };
        if tens.abs() > 12_000 {
            return None;
        }
        // Ten is five times two. Shift first, so that dividing by fives leaves over 64 bits.
        let shift = 70 + 3 * (-tens).max(0);
        digits.scale(2, shift);
        let mut inexact = digits.scale(5, tens);
        let excess = (digits.bits() as i32 - 100).max(0);
        inexact |= digits.scale(2, -excess);
        let value =
            Self::round(negative, digits.low_bits() | u128::from(inexact), tens + twos - shift + excess);
        EXPONENTS.contains(&value.exponent).then_some(value)
    }

    pub fn is_finite(self) -> bool {
        self.exponent <= *EXPONENTS.end()
    }

    pub fn is_zero(self) -> bool {
        self.mantissa == 0
    }

    pub fn to_f64(self) -> f64 {
        // In two steps, because one power of two cannot span the whole range.
        let power = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << 52);
        let exponent = self.exponent.clamp(-2000, 2000);
        let size = self.mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2);
        if self.negative { -size } else { size }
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
        let (mantissa, fraction) = ((bits << zeros >> 64) as u64, (bits << zeros) as u64);
        let up = fraction > 1 << 63 || (fraction == 1 << 63 && mantissa & 1 == 1);
        let exponent = exponent + 64 - zeros as i32;
        match mantissa.checked_add(u64::from(up)) {
            Some(mantissa) => Self { negative, mantissa, exponent },
            None => Self { negative, mantissa: 1 << 63, exponent: exponent + 1 },
        }
    }
}

/// All the digits as one number, and how many stood behind the point.
fn read_digits(text: &[u8], radix: u32) -> Option<(Natural, i32)> {
    let mut parts = text.splitn(2, |&byte| byte == b'.');
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    let mut digits = Natural::default();
    for &byte in whole.iter().chain(fraction) {
        digits.multiply_add(radix, char::from(byte).to_digit(radix)?);
    }
    (whole.len() + fraction.len() > 0).then_some((digits, fraction.len() as i32))
}

fn read_power(text: &[u8]) -> Option<i32> {
    let (negative, digits) = split_sign(text);
    let size = digits.iter().try_fold(0, |size: i32, &byte| {
        Some((size * 10 + char::from(byte).to_digit(10)? as i32).min(100_000))
    })?;
    (!digits.is_empty()).then_some(if negative { -size } else { size })
}
