//! Numbers as C's `strtod` reads them, exactly enough to be rounded once to any precision up to 64 bits. One
//! reader serves doubles and long doubles; the standard library's would add a table of ten kilobytes.

use super::natural::Natural;
use super::number::split_sign;

/// Redis refuses a longer number.
const MAX_TEXT: usize = 5119;
/// An exponent far outside every format.
const BEYOND: i32 = 1 << 20;

/// `bits` times two to the `exponent`. If that is not the exact value, `bits` has at least 66 bits and is odd.
#[derive(Clone, Copy)]
pub struct Decimal {
    pub negative: bool,
    /// Whether the text said "inf".
    pub infinite: bool,
    pub bits: u128,
    pub exponent: i32,
}

impl Decimal {
    /// Takes decimal and hexadecimal numbers and infinity, but no NaN and no spaces.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (negative, body) = split_sign(text);
        let number = |bits: u128, exponent: i32| Some(Self { negative, infinite: false, bits, exponent });
        if body.eq_ignore_ascii_case(b"inf") || body.eq_ignore_ascii_case(b"infinity") {
            return Some(Self { negative, infinite: true, bits: 1, exponent: BEYOND });
        }
        let (radix, marker, body) = match body {
            _ if text.len() > MAX_TEXT => return None,
            [b'0', b'x' | b'X', rest @ ..] => (16, b'p', rest),
            _ => (10, b'e', body),
        };
        let end = body.iter().position(|byte| byte | 0x20 == marker).unwrap_or(body.len());
        let (mut digits, decimals) = read_digits(&body[..end], radix)?;
        let power = body.get(end + 1..).map_or(Some(0), read_power)?;
        let (tens, twos) = if radix == 10 { (power - decimals, 0) } else { (0, power - 4 * decimals) };
        if digits.is_zero() {
            return number(0, 0);
        } else if tens.abs() > 12_000 {
            return number(1, BEYOND * tens.signum());
        }
        // Ten is five times two. Shift first, so that dividing by fives leaves enough bits.
        if digits.bits() <= 64 && (-25..=0).contains(&tens) {
            let shift = 128 - digits.bits();
            let (wide, fives) = (digits.low_bits() << shift, u128::from(5u64.pow(-tens as u32)));
            let quotient = wide / fives;
            return number(quotient | u128::from(quotient * fives != wide), tens + twos - shift as i32);
        }
        let shift = 70 + 3 * (-tens).max(0);
        digits.scale(2, shift);
        let mut inexact = digits.scale(5, tens);
        let excess = (digits.bits() as i32 - 100).max(0);
        inexact |= digits.scale(2, -excess);
        number(digits.low_bits() | u128::from(inexact), tens + twos - shift + excess)
    }

    /// The nearest double, which may be zero or infinity.
    pub fn to_f64(self) -> f64 {
        let zeros = self.bits.leading_zeros();
        // The biased exponent of the top bit. Below one, the double has fewer than 53 bits.
        let biased = self.exponent + 127 - zeros as i32 + 1023;
        let kept = (52 + biased).min(53);
        let size = if self.bits == 0 || kept < 0 {
            0
        } else {
            let top = self.bits << zeros;
            let mantissa = top.unbounded_shr(128 - kept as u32) as u64;
            let rounded = mantissa + u64::from(rounds_up(top << kept, mantissa));
            // The mantissa's top bit adds one to the exponent, and so does a carry out of it.
            (((biased.clamp(1, 2047) as u64 - 1) << 52) + rounded).min(f64::INFINITY.to_bits())
        };
        f64::from_bits(size | u64::from(self.negative) << 63)
    }
}

/// Whether the `fraction` behind a `mantissa` rounds it up. A tie goes to the even one.
pub(super) fn rounds_up(fraction: u128, mantissa: u64) -> bool {
    fraction > 1 << 127 || (fraction == 1 << 127 && mantissa & 1 == 1)
}

/// All the digits as one number, and how many stood behind the point.
fn read_digits(text: &[u8], radix: u32) -> Option<(Natural, i32)> {
    let (mut digits, mut point) = (Natural::default(), None);
    // Digits are gathered in a word for as long as one holds them.
    let (mut group, mut scale) = (0, 1);
    for (at, &byte) in text.iter().enumerate() {
        if byte == b'.' && point.replace(at + 1).is_none() {
            continue;
        }
        (group, scale) = (group * radix + char::from(byte).to_digit(radix)?, scale * radix);
        if scale >= 1 << 28 {
            digits.multiply_add(core::mem::replace(&mut scale, 1), core::mem::take(&mut group));
        }
    }
    digits.multiply_add(scale, group);
    (text.len() > usize::from(point.is_some()))
        .then(|| (digits, point.map_or(0, |at| (text.len() - at) as i32)))
}

fn read_power(text: &[u8]) -> Option<i32> {
    let (negative, digits) = split_sign(text);
    let size = digits.iter().try_fold(0, |size: i32, &byte| {
        Some((size * 10 + char::from(byte).to_digit(10)? as i32).min(100_000))
    })?;
    (!digits.is_empty()).then_some(if negative { -size } else { size })
}
