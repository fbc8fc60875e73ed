//! Numbers as Lua reads, writes and casts them with the C library of x86-64 Linux.

use std::io::Write;

use crate::base::float;

/// Lua writes numbers as `%.14g`.
pub const PRECISION: usize = 14;
const TWO_TO_63: f64 = (1u64 << 63) as f64;

/// A cast to `long`, which gives the least one for whatever is out of range.
pub fn to_signed(number: f64) -> i64 {
    if number < TWO_TO_63 { number as i64 } else { i64::MIN }
}

/// A cast to `unsigned long`.
pub fn to_unsigned(number: f64) -> u64 {
    if number >= TWO_TO_63 {
        to_signed(number - TWO_TO_63) as u64 ^ 1 << 63
    } else {
        to_signed(number) as u64
    }
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// What C sees of a string.
pub fn before_nul(text: &[u8]) -> &[u8] {
    &text[..run(text, |byte| byte != 0)]
}

/// How many bytes at the start pass the test.
pub fn run(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| test(byte)).count()
}

pub fn starts_with_word(text: &[u8], word: &[u8]) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

fn sign_len(text: &[u8]) -> usize {
    usize::from(matches!(text.first(), Some(b'-' | b'+')))
}

/// The length of the digits, point and exponent at the start, or zero if there is no digit.
fn numeral_len(text: &[u8], radix: u32, marker: u8) -> usize {
    let digits = |from: usize, radix| run(&text[from..], |byte| char::from(byte).is_digit(radix));
    let whole = digits(0, radix);
    let end = if text.get(whole) == Some(&b'.') { whole + 1 + digits(whole + 1, radix) } else { whole };
    if whole == 0 && end <= 1 {
        return 0;
    }
    if text.get(end).is_none_or(|byte| byte | 0x20 != marker) {
        return end;
    }
    let power = end + 1 + sign_len(&text[end + 1..]);
    match digits(power, 10) {
        0 => end,
        len => power + len,
    }
}

/// The number at the start of `text` and its length, as `strtod` finds them.
pub fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let sign = sign_len(text);
    let body = &text[sign..];
    if starts_with_word(body, b"nan") {
        let name =
            run(body.get(4..).unwrap_or_default(), |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let named = body.get(3) == Some(&b'(') && body.get(4 + name) == Some(&b')');
        let nan = if text[0] == b'-' { -f64::NAN } else { f64::NAN };
        return Some((nan, sign + if named { 5 + name } else { 3 }));
    }
    let hex = if starts_with_word(body, b"0x") { numeral_len(&body[2..], 16, b'p') } else { 0 };
    let len = if hex > 0 {
        2 + hex
    } else if starts_with_word(body, b"inf") {
        if starts_with_word(body, b"infinity") { 8 } else { 3 }
    } else {
        numeral_len(body, 10, b'e')
    };
    let numeral = &text[..sign + len];
    let whole = crate::base::number::parse_i64(numeral).map(|whole| whole as f64);
    Some((whole.or_else(|| float::nearest(numeral))?, numeral.len()))
}

fn trim(text: &[u8]) -> &[u8] {
    let text = before_nul(&text[run(text, is_space)..]);
    &text[..text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)]
}

/// `tonumber(text)`.
pub fn parse(text: &[u8]) -> Option<f64> {
    let text = trim(text);
    parse_prefix(text).and_then(|(number, len)| (len == text.len()).then_some(number))
}

/// `tonumber(text, radix)`, which is `strtoul`: it saturates, and a negative number wraps around.
pub fn parse_radix(text: &[u8], radix: u32) -> Option<f64> {
    let text = trim(text);
    let mut digits = &text[sign_len(text)..];
    if radix == 16 && starts_with_word(digits, b"0x") {
        digits = &digits[2..];
    }
    digits.first()?;
    let mut size = Some(0u64);
    for &byte in digits {
        let digit = char::from(byte).to_digit(radix)?;
        size = size.and_then(|size| size.checked_mul(radix.into())?.checked_add(digit.into()));
    }
    Some(size.map_or(u64::MAX, |size| if text[0] == b'-' { size.wrapping_neg() } else { size }) as f64)
}

/// The work of reading a numeral. Exact rounding takes long arithmetic for many digits or a large exponent.
pub fn reading_units(text: &[u8]) -> usize {
    const MOST: usize = 12_000;
    let power = text.get(run(text, |byte| byte | 0x20 != b'e') + 1..).unwrap_or_default();
    let power = power[sign_len(power)..].iter().take_while(|byte| byte.is_ascii_digit());
    let power = power.fold(0, |power, digit| (power * 10 + usize::from(digit - b'0')).min(MOST));
    let digits = (text.len() + power).min(MOST);
    4 + text.len() + digits * digits / 256
}

/// The work of writing a number.
pub fn writing_units(number: f64) -> usize {
    if number.abs() < 1e14 && number.trunc() == number { 8 } else { 64 }
}

/// `%.{precision}g`.
pub fn write(out: &mut Vec<u8>, number: f64, precision: usize) {
    if number.is_sign_negative() {
        out.push(b'-');
    }
    write_size(out, number.abs(), b'g', precision, false);
}

/// `%e`, `%f` or `%g` of a number without its sign. `alternate` is the flag `#`.
pub fn write_size(out: &mut Vec<u8>, size: f64, style: u8, precision: usize, alternate: bool) {
    if !size.is_finite() {
        return out.extend_from_slice(if size.is_nan() { b"nan" } else { b"inf" });
    }
    let trims = style == b'g' && !alternate;
    if trims && precision >= PRECISION && size < 1e14 && size.trunc() == size {
        return out.extend_from_slice(itoa::Buffer::new().format(size as i64).as_bytes());
    }
    let start = out.len();
    let mut decimals = if style == b'g' { precision.max(1) - 1 } else { precision };
    let mut power = None;
    // Writing to a `Vec` cannot fail.
    if style != b'f' {
        let _ = write!(out, "{size:.decimals$e}");
        let marker = start + run(&out[start..], |byte| byte != b'e');
        let exponent = crate::base::number::parse_i64(&out[marker + 1..]).unwrap_or(0);
        if style == b'g' && (-4..=decimals as i64).contains(&exponent) {
            decimals = (decimals as i64 - exponent) as usize;
            out.truncate(start);
        } else {
            power = Some(exponent);
            out.truncate(marker);
        }
    }
    if power.is_none() {
        let _ = write!(out, "{size:.decimals$}");
    }
    if trims && decimals > 0 {
        while out.pop_if(|byte| *byte == b'0').is_some() {}
        out.pop_if(|byte| *byte == b'.');
    } else if alternate && decimals == 0 {
        out.push(b'.');
    }
    if let Some(power) = power {
        out.extend_from_slice(if power < 0 { b"e-" } else { b"e+" });
        if power.abs() < 10 {
            out.push(b'0');
        }
        out.extend_from_slice(itoa::Buffer::new().format(power.abs()).as_bytes());
    }
}
