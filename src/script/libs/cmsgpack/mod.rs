//! `cmsgpack`: Lua values to MessagePack and back.

pub mod wire;

use self::wire::Head;
use super::args;
use super::output::Output;
use super::values::{self, LuaResult, LuaState, Str, TableRef, Val, error, error_with};
use crate::base::limits::MAX_LUA_DATA_DEPTH;

/// Redis packs a table this deep as nil, which also ends a cycle.
const PACKED_DEPTH: usize = 16;

pub fn install(state: &mut LuaState) {
    let functions: &values::Functions = &[
        ("pack", pack),
        ("unpack", |state| unpack(state, Some(0), None)),
        ("unpack_one", |state| unpack(state, Some(1), Some(2))),
        ("unpack_limit", |state| unpack(state, None, Some(3))),
    ];
    let library = values::library(state, "cmsgpack", functions);
    values::put_name(state, library, "cmsgpack", "lua-cmsgpack 0.4.0");
}

fn pack(state: &mut LuaState) -> LuaResult<u32> {
    args::check(state, args::count(state) > 0, 0, "MessagePack pack needs input.")?;
    let mut out = Output::default();
    for n in 0..args::count(state) {
        write(state, &mut out, args::get(state, n + 1), 0)?;
    }
    out.give(state)
}

fn write(state: &mut LuaState, out: &mut Output, value: Val, depth: usize) -> LuaResult<()> {
    out.reserve(state, 0)?;
    let head = match value {
        Val::Bool(value) => Head::Bool(value),
        Val::Num(number) => Head::Number(number),
        Val::Str(string) => {
            wire::write(&mut out.bytes, Head::String(values::bytes(state, string).len()));
            return out.string(state, string);
        }
        Val::Table(table) if depth < PACKED_DEPTH => return write_table(state, out, table, depth + 1),
        _ => Head::Nil,
    };
    wire::write(&mut out.bytes, head);
    Ok(())
}

/// A table is an array if its keys are just 1 to n.
fn write_table(state: &mut LuaState, out: &mut Output, table: TableRef, depth: usize) -> LuaResult<()> {
    values::spend(state, 4 + values::slots(state, table))?;
    let (mut cursor, mut count, mut largest) = (0, 0u32, 0.0);
    while let Some((key, _)) = values::next_entry(state, table, &mut cursor) {
        count += 1;
        largest = match key {
            Val::Num(index) if index >= 1.0 && index.trunc() == index => index.max(largest),
            _ => f64::INFINITY,
        };
    }
    if largest == f64::from(count) {
        wire::write(&mut out.bytes, Head::Array(count));
        for index in 0..i64::from(count) {
            write(state, out, values::item(state, table, index + 1), depth)?;
        }
    } else {
        wire::write(&mut out.bytes, Head::Map(count));
        cursor = 0;
        while let Some((key, value)) = values::next_entry(state, table, &mut cursor) {
            write(state, out, key, depth)?;
            write(state, out, value, depth)?;
        }
    }
    Ok(())
}

/// Without a `limit`, the second argument gives it. No limit and no offset mean all values; otherwise the
/// results start with the offset to go on from, or -1 at the end.
fn unpack(state: &mut LuaState, limit: Option<i64>, offset_argument: Option<usize>) -> LuaResult<u32> {
    let input = args::string(state, 1)?;
    let len = values::bytes(state, input).len();
    let limit = limit.map_or_else(|| args::int(state, 2), Ok)?;
    let offset = offset_argument.map_or(Ok(0), |n| args::int_or(state, n, 0))?;
    let failure = |before: &str, between: &str| {
        error_with(&[before, itoa::Buffer::new().format(offset), between].concat(), len as i64, ".")
    };
    if offset < 0 || limit < 0 {
        return Err(failure("Invalid request to unpack with offset of ", " and limit of "));
    } else if offset > len as i64 {
        return Err(failure("Start offset ", " greater than input length "));
    }
    let all = limit == 0 && offset == 0;
    let (mut at, mut count, first) = (offset as usize, 0, state.top);
    state.push(Val::Nil);
    while at < len && (all || count < limit) {
        if !values::fits(state, 0) {
            let advice = "too many return values at once; use unpack_one or unpack_limit instead.";
            return Err(error(&["stack overflow (", advice, ")"]));
        }
        read(state, input, &mut at, 0)?;
        count += 1;
    }
    state.stack_set(first, Val::Num(if at == len { -1.0 } else { at as f64 }));
    Ok(count as u32 + u32::from(!all))
}

/// Pushes the value at `at`. Tables grow entry by entry, so a declared length takes no memory, and `#` finds
/// the same end as in Redis.
fn read(state: &mut LuaState, input: Str, at: &mut usize, depth: usize) -> LuaResult<()> {
    values::spend(state, 4)?;
    let head = wire::read(values::bytes(state, input), at).map_err(|problem| error(&[problem]))?;
    let value = match head {
        Head::Nil => Val::Nil,
        Head::Bool(value) => Val::Bool(value),
        Head::Number(number) => Val::Num(number),
        Head::String(len) => {
            *at += len;
            values::substring(state, input, *at - len..*at)?
        }
        Head::Array(count) | Head::Map(count) => {
            if depth == MAX_LUA_DATA_DEPTH {
                return Err(error(&["stack overflow (MessagePack is nested too deeply)"]));
            }
            let table = values::push_table(state)?;
            for index in 0..count {
                match head {
                    Head::Map(_) => read(state, input, at, depth + 1)?,
                    _ => state.push_number(f64::from(index) + 1.0),
                }
                read(state, input, at, depth + 1)?;
                let (value, key) = (state.pop(), state.pop());
                values::set(state, table, key, value)?;
            }
            return Ok(());
        }
    };
    state.push(value);
    Ok(())
}
