//! The arguments of the running function, counted from 1.
//!
//! rilua's own checks copy every string, and read numbers from strings differently from C.

use super::numbers;
use super::values::{self, LuaResult, LuaState, Str, TableRef, Val};

pub fn count(state: &LuaState) -> usize {
    state.top - state.base
}

pub fn get(state: &LuaState, n: usize) -> Val {
    if n <= count(state) { state.stack_get(state.base + n - 1) } else { Val::Nil }
}

pub fn check(state: &LuaState, holds: bool, n: usize, problem: &str) -> LuaResult<()> {
    if holds { Ok(()) } else { Err(state.arg_error(n, problem)) }
}

pub fn any(state: &LuaState, n: usize) -> LuaResult<Val> {
    check(state, n <= count(state), n, "value expected")?;
    Ok(get(state, n))
}

/// A number, or the one that a string spells.
pub fn coerce(state: &mut LuaState, value: Val) -> LuaResult<Option<f64>> {
    let Val::Str(text) = value else { return Ok(value.as_number()) };
    values::spend(state, numbers::reading_units(values::bytes(state, text)))?;
    Ok(numbers::parse(values::bytes(state, text)))
}

pub fn number(state: &mut LuaState, n: usize) -> LuaResult<f64> {
    match get(state, n) {
        Val::Num(number) => Ok(number),
        other => coerce(state, other)?.ok_or_else(|| state.type_error(n, "number")),
    }
}

pub fn long(state: &mut LuaState, n: usize) -> LuaResult<i64> {
    number(state, n).map(numbers::to_signed)
}

pub fn long_or(state: &mut LuaState, n: usize, default: i64) -> LuaResult<i64> {
    if get(state, n).is_nil() { Ok(default) } else { long(state, n) }
}

/// The low 32 bits, where Lua takes a C `int`.
pub fn int(state: &mut LuaState, n: usize) -> LuaResult<i64> {
    Ok(i64::from(long(state, n)? as i32))
}

pub fn int_or(state: &mut LuaState, n: usize, default: i64) -> LuaResult<i64> {
    if get(state, n).is_nil() { Ok(default) } else { int(state, n) }
}

/// A number becomes a string in its place, where the collector sees it.
pub fn string(state: &mut LuaState, n: usize) -> LuaResult<Str> {
    match get(state, n) {
        Val::Str(string) => Ok(string),
        Val::Num(number) => {
            values::spend(state, numbers::writing_units(number))?;
            let mut text = Vec::new();
            numbers::write(&mut text, number, numbers::PRECISION);
            let string = state.gc.intern_string(&text);
            state.stack_set(state.base + n - 1, Val::Str(string));
            Ok(string)
        }
        _ => Err(state.type_error(n, "string")),
    }
}

/// A string's bytes, for a function that reads them all while it makes values.
pub fn copy(state: &mut LuaState, n: usize) -> LuaResult<Vec<u8>> {
    let string = string(state, n)?;
    let len = values::bytes(state, string).len();
    values::afford(state, len)?;
    values::spend(state, len / 4)?;
    Ok(values::bytes(state, string).to_vec())
}

pub fn table(state: &LuaState, n: usize) -> LuaResult<TableRef> {
    match get(state, n) {
        Val::Table(table) => Ok(table),
        _ => Err(state.type_error(n, "table")),
    }
}
