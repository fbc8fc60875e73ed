//! `bit`: operations on signed 32-bit integers.

use super::args;
use super::values::{self, LuaResult, LuaState, give, give_number};

pub fn install(state: &mut LuaState) {
    let functions: &values::Functions = &[
        ("tobit", |state| unary(state, |x| x)),
        ("bnot", |state| unary(state, |x| !x)),
        ("bswap", |state| unary(state, u32::swap_bytes)),
        ("band", |state| fold(state, args::count(state), |x, y| x & y)),
        ("bor", |state| fold(state, args::count(state), |x, y| x | y)),
        ("bxor", |state| fold(state, args::count(state), |x, y| x ^ y)),
        ("lshift", |state| fold(state, 2, u32::wrapping_shl)),
        ("rshift", |state| fold(state, 2, u32::wrapping_shr)),
        ("arshift", |state| fold(state, 2, |x, by| (x as i32).wrapping_shr(by) as u32)),
        ("rol", |state| fold(state, 2, u32::rotate_left)),
        ("ror", |state| fold(state, 2, u32::rotate_right)),
        ("tohex", tohex),
    ];
    values::library(state, "bit", functions);
}

/// Adding 1.5 times 2^52 rounds a number and leaves its low bits at the end of the mantissa.
fn bits(state: &mut LuaState, n: usize) -> LuaResult<u32> {
    Ok((args::number(state, n)? + (3u64 << 51) as f64).to_bits() as u32)
}

#[inline(never)]
fn unary(state: &mut LuaState, function: fn(u32) -> u32) -> LuaResult<u32> {
    let result = function(bits(state, 1)?);
    give_number(state, f64::from(result as i32))
}

#[inline(never)]
fn fold(state: &mut LuaState, count: usize, function: fn(u32, u32) -> u32) -> LuaResult<u32> {
    values::spend(state, count)?;
    let mut result = bits(state, 1)?;
    for n in 1..count {
        result = function(result, bits(state, n + 1)?);
    }
    give_number(state, f64::from(result as i32))
}

fn tohex(state: &mut LuaState) -> LuaResult<u32> {
    let number = bits(state, 1)?;
    let width = if args::count(state) < 2 { 8 } else { bits(state, 2)? as i32 };
    let digits = if width < 0 { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let text: [u8; 8] = core::array::from_fn(|at| digits[(number >> (28 - 4 * at)) as usize & 15]);
    let text = values::string(state, &text[8 - width.unsigned_abs().min(8) as usize..]);
    give(state, text)
}
