//! `struct`: binary records, with the sizes and byte order of x86-64.

use super::output::Output;
use super::values::{self, LuaResult, LuaState, Val, error, error_with, give_number};
use super::{args, numbers};

const MAX_INTEGER_SIZE: usize = 32;
const NATIVE_ALIGNMENT: usize = 8;

pub fn install(state: &mut LuaState) {
    values::library(state, "struct", &[("pack", pack), ("unpack", unpack), ("size", size)]);
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
    Padding,
    /// `c`. Without a size, it is as long as the string or as the number before it says.
    Chars,
    /// `s`, which ends with a zero byte.
    Terminated,
}

struct Field {
    kind: Kind,
    size: usize,
    /// The bytes that align it.
    gap: usize,
}

struct Format {
    text: Vec<u8>,
    at: usize,
    big_endian: bool,
    alignment: usize,
}

impl Format {
    fn new(state: &mut LuaState) -> LuaResult<Self> {
        let text = args::copy(state, 1)?;
        values::spend(state, text.len())?;
        Ok(Self { text, at: 0, big_endian: false, alignment: 1 })
    }

    fn number_or(&mut self, default: usize) -> LuaResult<usize> {
        let digits = &self.text[self.at..];
        let digits = &digits[..numbers::run(digits, |byte| byte.is_ascii_digit())];
        self.at += digits.len();
        let number = digits
            .iter()
            .try_fold(0i32, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()))
            .ok_or_else(|| error(&["integral size overflow"]))?;
        Ok(if digits.is_empty() { default } else { number as usize })
    }

    /// The next field, for a record that has `offset` bytes so far.
    fn next(&mut self, state: &LuaState, offset: u64) -> LuaResult<Option<Field>> {
        while let Some(&option @ 1..) = self.text.get(self.at) {
            self.at += 1;
            let integer = if option.is_ascii_lowercase() { Kind::Signed } else { Kind::Unsigned };
            let (kind, size) = match option {
                b'b' | b'B' => (integer, 1),
                b'h' | b'H' => (integer, 2),
                b'l' | b'L' | b'T' => (integer, 8),
                b'i' | b'I' => match self.number_or(4)? {
                    size @ ..=MAX_INTEGER_SIZE => (integer, size),
                    size => {
                        return Err(error_with("integral size ", size as i64, " is larger than limit of 32"));
                    }
                },
                b'f' => (Kind::Float, 4),
                b'd' => (Kind::Float, 8),
                b'x' => (Kind::Padding, 1),
                b'c' => (Kind::Chars, self.number_or(1)?),
                b's' => (Kind::Terminated, 0),
                _ => {
                    self.control(state, option)?;
                    continue;
                }
            };
            let step = if kind == Kind::Chars { 1 } else { size.clamp(1, self.alignment) };
            let gap = (step - (offset as usize & (step - 1))) & (step - 1);
            return Ok(Some(Field { kind, size, gap }));
        }
        Ok(None)
    }

    fn control(&mut self, state: &LuaState, option: u8) -> LuaResult<()> {
        match option {
            b' ' => {}
            b'<' | b'>' => self.big_endian = option == b'>',
            b'!' => {
                self.alignment = self.number_or(NATIVE_ALIGNMENT)?;
                if !self.alignment.is_power_of_two() {
                    return Err(error_with("alignment ", self.alignment as i64, " is not a power of 2"));
                }
            }
            _ => {
                let problem = ["invalid format option '", &String::from_utf8_lossy(&[option]), "'"].concat();
                return Err(state.arg_error(1, &problem));
            }
        }
        Ok(())
    }

    /// Turns little-endian bytes into the record's order, or back.
    fn order(&self, bytes: &mut [u8]) {
        if self.big_endian {
            bytes.reverse();
        }
    }
}

fn pack(state: &mut LuaState) -> LuaResult<u32> {
    let mut format = Format::new(state)?;
    let (mut out, mut n) = (Output::default(), 1);
    // Redis calls the first missing value nil.
    state.push(Val::Nil);
    while let Some(Field { kind, size, gap }) = format.next(state, out.bytes.len() as u64)? {
        out.reserve(state, 0)?;
        let start = out.bytes.len() + gap;
        out.bytes.resize(start, 0);
        n += usize::from(kind != Kind::Padding);
        match kind {
            Kind::Padding => out.bytes.push(0),
            Kind::Chars | Kind::Terminated => {
                let string = args::string(state, n)?;
                let len = values::bytes(state, string).len();
                args::check(state, len >= size, n + 1, "string too short")?;
                out.part(state, string, 0..if size == 0 { len } else { size })?;
                if kind == Kind::Terminated {
                    out.bytes.push(0);
                }
            }
            _ => {
                let number = args::number(state, n)?;
                let bits = match (kind, size) {
                    (Kind::Float, 4) => (number as f32).to_bits().into(),
                    (Kind::Float, _) => number.to_bits(),
                    _ => numbers::to_unsigned(number),
                };
                out.bytes.extend_from_slice(&bits.to_le_bytes());
                out.bytes.resize(start + size, 0);
                format.order(&mut out.bytes[start..]);
            }
        }
    }
    out.give(state)
}

fn read_number(format: &Format, kind: Kind, bytes: &[u8]) -> f64 {
    let mut wide = [0; MAX_INTEGER_SIZE];
    wide[..bytes.len()].copy_from_slice(bytes);
    format.order(&mut wide[..bytes.len()]);
    let bits = u64::from_le_bytes(core::array::from_fn(|at| wide[at]));
    match (kind, bytes.len() as u32) {
        (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
        (Kind::Float, _) => f64::from_bits(bits),
        (Kind::Signed, size @ 1..) => {
            let spare = 64 - 8 * size.min(8);
            ((bits << spare) as i64 >> spare) as f64
        }
        _ => bits as f64,
    }
}

fn unpack(state: &mut LuaState) -> LuaResult<u32> {
    let mut format = Format::new(state)?;
    let data = args::string(state, 2)?;
    let len = values::bytes(state, data).len() as u64;
    let offset = args::long_or(state, 3, 1)?;
    args::check(state, offset != 0, 3, "offset must be 1 or greater")?;
    let (mut at, results) = (offset as u64 - 1, state.top);
    while let Some(Field { kind, mut size, gap }) = format.next(state, at)? {
        at = at.saturating_add(gap as u64);
        args::check(state, at.saturating_add(size as u64) <= len, 2, "data string too short")?;
        if !values::fits(state, 2) {
            return Err(error(&["stack overflow (too many results)"]));
        }
        let start = at as usize;
        if kind == Kind::Terminated {
            size = numbers::before_nul(&values::bytes(state, data)[start..]).len();
            values::spend(state, size / 4)?;
            if at + size as u64 == len {
                return Err(error(&["unfinished string in data"]));
            }
            at += 1;
        } else if kind == Kind::Chars && size == 0 {
            let previous = if state.top > results { state.stack_get(state.top - 1) } else { Val::Nil };
            let previous = args::coerce(state, previous)?
                .ok_or_else(|| error(&["format 'c0' needs a previous size"]))?;
            state.pop();
            args::check(state, numbers::to_unsigned(previous) <= len - at, 2, "data string too short")?;
            size = numbers::to_unsigned(previous) as usize;
        }
        at += size as u64;
        let value = match kind {
            Kind::Padding => continue,
            Kind::Chars | Kind::Terminated => values::substring(state, data, start..start + size)?,
            _ => Val::Num(read_number(&format, kind, &values::bytes(state, data)[start..start + size])),
        };
        state.push(value);
    }
    state.push_number((at + 1) as f64);
    Ok((state.top - results) as u32)
}

fn size(state: &mut LuaState) -> LuaResult<u32> {
    let mut format = Format::new(state)?;
    let mut total = 0;
    while let Some(Field { kind, size, gap }) = format.next(state, total)? {
        args::check(state, kind != Kind::Terminated, 1, "option 's' has no fixed size")?;
        args::check(state, kind != Kind::Chars || size > 0, 1, "option 'c0' has no fixed size")?;
        total += (gap + size) as u64;
    }
    give_number(state, total as f64)
}
