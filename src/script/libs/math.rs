//! `math`.

use core::f64::consts::PI;

use rilua::stdlib::math as builtin;

use super::args;
use super::values::{self, LuaResult, LuaState, VALUE_UNITS, Val, give_number};

const RADIANS_PER_DEGREE: f64 = PI / 180.0;

pub fn install(state: &mut LuaState) {
    let functions: &values::Functions = &[
        ("abs", |state| unary(state, f64::abs)),
        ("acos", |state| unary(state, |x| if x.abs() > 1.0 { f64::NAN } else { x.acos() })),
        ("asin", |state| unary(state, |x| if x.abs() > 1.0 { f64::NAN } else { x.asin() })),
        ("atan", |state| unary(state, f64::atan)),
        ("atan2", |state| binary(state, f64::atan2)),
        ("ceil", |state| unary(state, f64::ceil)),
        ("cos", |state| unary(state, f64::cos)),
        ("cosh", |state| unary(state, f64::cosh)),
        ("deg", |state| unary(state, |x| x / RADIANS_PER_DEGREE)),
        ("exp", |state| unary(state, f64::exp)),
        ("floor", |state| unary(state, f64::floor)),
        ("fmod", |state| binary(state, |x, y| x % y)),
        ("mod", |state| binary(state, |x, y| x % y)),
        ("frexp", frexp),
        ("ldexp", ldexp),
        ("log", |state| unary(state, f64::ln)),
        ("log10", |state| unary(state, |x| if x < 0.0 { f64::NAN } else { x.log10() })),
        ("max", |state| extreme(state, |x, best| x > best)),
        ("min", |state| extreme(state, |x, best| x < best)),
        ("modf", modf),
        ("pow", |state| binary(state, f64::powf)),
        ("rad", |state| unary(state, |x| x * RADIANS_PER_DEGREE)),
        ("random", random),
        ("randomseed", randomseed),
        ("sin", |state| unary(state, f64::sin)),
        ("sinh", |state| unary(state, f64::sinh)),
        ("sqrt", |state| unary(state, f64::sqrt)),
        ("tan", |state| unary(state, f64::tan)),
        ("tanh", |state| unary(state, f64::tanh)),
    ];
    let math = values::library(state, "math", functions);
    values::put_field(state, math, "pi", Val::Num(PI));
    values::put_field(state, math, "huge", Val::Num(f64::INFINITY));
}

#[inline(never)]
fn unary(state: &mut LuaState, function: fn(f64) -> f64) -> LuaResult<u32> {
    values::spend(state, VALUE_UNITS)?;
    let x = args::number(state, 1)?;
    give_number(state, function(x))
}

#[inline(never)]
fn binary(state: &mut LuaState, function: fn(f64, f64) -> f64) -> LuaResult<u32> {
    values::spend(state, 2 * VALUE_UNITS)?;
    let (x, y) = (args::number(state, 1)?, args::number(state, 2)?);
    give_number(state, function(x, y))
}

fn extreme(state: &mut LuaState, beats: fn(f64, f64) -> bool) -> LuaResult<u32> {
    values::spend(state, args::count(state))?;
    let mut best = args::number(state, 1)?;
    for n in 1..args::count(state) {
        let x = args::number(state, n + 1)?;
        if beats(x, best) {
            best = x;
        }
    }
    give_number(state, best)
}

fn modf(state: &mut LuaState) -> LuaResult<u32> {
    let x = args::number(state, 1)?;
    state.push_number(x.trunc());
    state.push_number(if x.is_infinite() { 0.0 } else { x - x.trunc() }.copysign(x));
    Ok(2)
}

fn frexp(state: &mut LuaState) -> LuaResult<u32> {
    let x = args::number(state, 1)?;
    state.stack_set(state.base, Val::Num(x));
    builtin::math_frexp(state)
}

fn ldexp(state: &mut LuaState) -> LuaResult<u32> {
    // rilua loops over the exponent. Past this one, every result is zero or infinite.
    const FARTHEST: i64 = 2200;
    let (x, exponent) = (args::number(state, 1)?, args::int(state, 2)?);
    state.stack_set(state.base, Val::Num(x));
    state.stack_set(state.base + 1, Val::Num(exponent.clamp(-FARTHEST, FARTHEST) as f64));
    builtin::math_ldexp(state)
}

/// POSIX's `lrand48`, so that a seed gives the numbers that it gives in Redis.
fn random(state: &mut LuaState) -> LuaResult<u32> {
    const LARGEST: u64 = i32::MAX as u64;
    state.rng_state = state.rng_state.wrapping_mul(0x5_deec_e66d).wrapping_add(11) % (1 << 48);
    let fraction = ((state.rng_state >> 17) % LARGEST) as f64 / LARGEST as f64;
    let (least, most) = match args::count(state) {
        0 => return give_number(state, fraction),
        1 => (1, args::int(state, 1)?),
        2 => (args::int(state, 1)?, args::int(state, 2)?),
        _ => return Err(values::error(&["wrong number of arguments"])),
    };
    args::check(state, least <= most, args::count(state), "interval is empty")?;
    give_number(state, (fraction * (most - least + 1) as f64).floor() + least as f64)
}

fn randomseed(state: &mut LuaState) -> LuaResult<u32> {
    state.rng_state = u64::from(args::int(state, 1)? as u32) << 16 | 0x330e;
    Ok(0)
}
