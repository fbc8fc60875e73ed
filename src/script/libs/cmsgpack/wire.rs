//! MessagePack's bytes. Redis knows neither its binary nor its extension types.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    Nil,
    Bool(bool),
    Number(f64),
    /// That many bytes follow, and the input has them.
    String(usize),
    /// That many values follow.
    Array(u32),
    /// That many keys follow, each with its value.
    Map(u32),
}

const MISSING: &str = "Missing bytes in input.";

/// Reads the head of the value at `at`, and moves past it.
pub fn read(input: &[u8], at: &mut usize) -> Result<Head, &'static str> {
    let tag = *input.get(*at).ok_or(MISSING)?;
    let width = match tag {
        0xca => 4,
        0xcb => 8,
        0xcc..=0xd3 => 1 << (tag & 3),
        0xd9..=0xdb => 1 << (tag - 0xd9),
        0xdc..=0xdf => 2 << (tag & 1),
        _ => 0,
    };
    let operand = input[*at + 1..].get(..width).ok_or(MISSING)?;
    let bits = operand.iter().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    *at += 1 + width;
    let head = match tag {
        0x00..=0x7f | 0xe0..=0xff => Head::Number((tag as i8).into()),
        0x80..=0x8f => Head::Map((tag & 15).into()),
        0x90..=0x9f => Head::Array((tag & 15).into()),
        0xa0..=0xbf => Head::String((tag & 31).into()),
        0xc0 => Head::Nil,
        0xc2 | 0xc3 => Head::Bool(tag == 0xc3),
        0xca => Head::Number(f32::from_bits(bits as u32).into()),
        0xcb => Head::Number(f64::from_bits(bits)),
        // As in Redis, an unsigned number from 2^63 on comes out negative.
        0xcc..=0xcf => Head::Number(bits as i64 as f64),
        0xd0..=0xd3 => Head::Number(((bits << (64 - 8 * width)) as i64 >> (64 - 8 * width)) as f64),
        0xd9..=0xdb => Head::String(bits as usize),
        0xdc | 0xdd => Head::Array(bits as u32),
        0xde | 0xdf => Head::Map(bits as u32),
        _ => return Err("Bad data format in input."),
    };
    match head {
        Head::String(len) if len > input.len() - *at => Err(MISSING),
        _ => Ok(head),
    }
}

/// Writes a head in its shortest form.
pub fn write(out: &mut Vec<u8>, head: Head) {
    let (tag, width, bits) = match head {
        Head::Nil => (0xc0, 0, 0),
        Head::Bool(value) => (0xc2 + u8::from(value), 0, 0),
        Head::Number(number) => number_form(number),
        Head::String(len @ ..32) => (0xa0 | len as u8, 0, 0),
        Head::String(len @ ..256) => (0xd9, 1, len as u64),
        Head::String(len) => long_form(0xda, len as u32),
        Head::Array(len @ ..16) => (0x90 | len as u8, 0, 0),
        Head::Array(len) => long_form(0xdc, len),
        Head::Map(len @ ..16) => (0x80 | len as u8, 0, 0),
        Head::Map(len) => long_form(0xde, len),
    };
    out.push(tag);
    out.extend_from_slice(&bits.to_be_bytes()[8 - width..]);
}

fn long_form(tag: u8, len: u32) -> (u8, usize, u64) {
    if len <= 0xffff { (tag, 2, len.into()) } else { (tag + 1, 4, len.into()) }
}

fn number_form(number: f64) -> (u8, usize, u64) {
    let whole = crate::script::libs::numbers::to_signed(number);
    if whole as f64 != number {
        let single = number as f32;
        return if f64::from(single) == number {
            (0xca, 4, single.to_bits().into())
        } else {
            (0xcb, 8, number.to_bits())
        };
    }
    if (-32..128).contains(&whole) {
        return (whole as u8, 0, 0);
    }
    let (tag, bits) =
        if whole < 0 { (0xd0, 65 - whole.leading_ones()) } else { (0xcc, 64 - whole.leading_zeros()) };
    let width = bits.div_ceil(8).next_power_of_two();
    (tag + width.ilog2() as u8, width as usize, whole as u64)
}
