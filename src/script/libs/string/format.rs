//! `string.format`.

use crate::script::libs::output::Output;
use crate::script::libs::values::{self, LuaResult, LuaState, error};
use crate::script::libs::{args, numbers};

const FLAGS: &[u8] = b"-+ #0";
/// `%s` takes a string this long whole. A shorter one ends at its first zero byte.
const LONG_STRING: usize = 100;

/// What stands between a `%` and its letter.
struct Spec<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
}

pub fn format(state: &mut LuaState) -> LuaResult<u32> {
    let template = args::copy(state, 1)?;
    let (mut rest, mut out, mut n) = (&template[..], Output::default(), 1);
    loop {
        let plain = numbers::run(rest, |byte| byte != b'%');
        out.reserve(state, plain)?;
        out.bytes.extend_from_slice(&rest[..plain]);
        match &rest[plain..] {
            [] => return out.give(state),
            [_, b'%', after @ ..] => {
                out.bytes.push(b'%');
                rest = after;
            }
            [_, after @ ..] => {
                n += 1;
                args::check(state, n <= args::count(state), n, "no value")?;
                rest = after;
                let spec = Spec::read(&mut rest)?;
                spec.write(state, &mut out, rest.split_off_first().map_or(0, |letter| *letter), n)?;
            }
        }
    }
}

impl<'a> Spec<'a> {
    fn read(text: &mut &'a [u8]) -> LuaResult<Self> {
        let flags;
        (flags, *text) = text.split_at(numbers::run(text, |byte| FLAGS.contains(&byte)));
        if flags.len() > FLAGS.len() {
            return Err(error(&["invalid format (repeated flags)"]));
        }
        let width = Self::read_size(text)?;
        let mut precision = None;
        if let Some(after) = text.strip_prefix(b".") {
            *text = after;
            precision = Some(Self::read_size(text)?);
        }
        Ok(Self { flags, width, precision })
    }

    fn read_size(text: &mut &[u8]) -> LuaResult<usize> {
        let digits;
        (digits, *text) = text.split_at(numbers::run(text, |byte| byte.is_ascii_digit()));
        if digits.len() > 2 {
            return Err(error(&["invalid format (width or precision too long)"]));
        }
        Ok(digits.iter().fold(0, |size, digit| size * 10 + usize::from(digit - b'0')))
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static [u8] {
        match negative {
            true => b"-",
            false if self.has(b'+') => b"+",
            false if self.has(b' ') => b" ",
            false => b"",
        }
    }

    fn write(&self, state: &mut LuaState, out: &mut Output, letter: u8, n: usize) -> LuaResult<()> {
        let mut body = Vec::new();
        let (prefix, pads_with_zeros): (&[u8], bool) = match letter {
            b'c' => {
                // A cast to `int` gives the least one for whatever is out of range.
                body.push(i32::try_from(args::long(state, n)?).unwrap_or(i32::MIN) as u8);
                (b"", false)
            }
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                (self.integer(&mut body, letter, args::number(state, n)?), self.precision.is_none())
            }
            b'e' | b'E' | b'f' | b'g' | b'G' => {
                let (number, precision) = (args::number(state, n)?, self.precision.unwrap_or(6));
                numbers::write_size(&mut body, number.abs(), letter | 0x20, precision, self.has(b'#'));
                values::spend(state, 64 + 16 * body.len())?;
                (self.sign(number.is_sign_negative()), number.is_finite())
            }
            b's' => {
                let string = args::string(state, n)?;
                let text = values::bytes(state, string);
                if self.precision.is_none() && text.len() >= LONG_STRING {
                    return out.string(state, string);
                }
                let len = text.len().min(self.precision.unwrap_or(LONG_STRING));
                body.extend_from_slice(numbers::before_nul(&text[..len]));
                (b"", false)
            }
            b'q' => return quote(state, out, n),
            _ => {
                let letter = [letter];
                let shown = String::from_utf8_lossy(numbers::before_nul(&letter));
                return Err(error(&["invalid option '%", &shown, "' to 'format'"]));
            }
        };
        if letter.is_ascii_uppercase() {
            body.make_ascii_uppercase();
        }
        values::spend(state, values::VALUE_UNITS)?;
        out.reserve(state, self.width + body.len())?;
        self.pad(&mut out.bytes, prefix, &body, pads_with_zeros && self.has(b'0'));
        Ok(())
    }

    fn pad(&self, out: &mut Vec<u8>, prefix: &[u8], body: &[u8], with_zeros: bool) {
        let start = out.len();
        let gap = if self.has(b'-') { 0 } else { self.width.saturating_sub(prefix.len() + body.len()) };
        out.resize(start + if with_zeros { 0 } else { gap }, b' ');
        out.extend_from_slice(prefix);
        out.resize(start + gap + prefix.len(), b'0');
        out.extend_from_slice(body);
        out.resize(out.len().max(start + self.width), b' ');
        // Lua ends a field at the zero byte of `%c`.
        out.truncate(start + numbers::before_nul(&out[start..]).len());
    }

    /// Writes the digits, and returns what goes before them.
    fn integer(&self, digits: &mut Vec<u8>, letter: u8, number: f64) -> &'static [u8] {
        let (signed, unsigned) = (numbers::to_signed(number), numbers::to_unsigned(number));
        let marked = self.has(b'#') && unsigned != 0;
        let (mut size, radix, prefix): (u64, u64, &[u8]) = match letter {
            b'u' => (unsigned, 10, b""),
            b'o' => (unsigned, 8, b""),
            b'x' => (unsigned, 16, if marked { b"0x" } else { b"" }),
            b'X' => (unsigned, 16, if marked { b"0X" } else { b"" }),
            _ => (signed.unsigned_abs(), 10, self.sign(signed < 0)),
        };
        while size > 0 || digits.len() < self.precision.unwrap_or(1) {
            digits.push(b"0123456789abcdef"[(size % radix) as usize]);
            size /= radix;
        }
        if letter == b'o' && self.has(b'#') && digits.last() != Some(&b'0') {
            digits.push(b'0');
        }
        digits.reverse();
        prefix
    }
}

fn quote(state: &mut LuaState, out: &mut Output, n: usize) -> LuaResult<()> {
    let text = args::copy(state, n)?;
    out.bytes.push(b'"');
    for piece in text.chunks(1024) {
        out.reserve(state, 4 * piece.len())?;
        for &byte in piece {
            match byte {
                b'"' | b'\\' | b'\n' => out.bytes.extend_from_slice(&[b'\\', byte]),
                b'\r' => out.bytes.extend_from_slice(b"\\r"),
                0 => out.bytes.extend_from_slice(b"\\000"),
                _ => out.bytes.push(byte),
            }
        }
    }
    out.bytes.push(b'"');
    Ok(())
}
