//! `string`. rilua's functions copy their whole argument, so that even `sub` costs as much as the string is long.

mod format;
pub mod pattern;
mod search;

use core::ops::Range;

use rilua::vm::metatable::type_tag;

use super::args;
use super::output::Output;
use super::values::{self, LuaResult, LuaState, Val, give, give_number};

pub fn install(state: &mut LuaState) {
    let functions: &values::Functions = &[
        ("byte", byte),
        ("char", char),
        ("find", |state| search::find(state, true)),
        ("format", format::format),
        ("gfind", search::gmatch),
        ("gmatch", search::gmatch),
        ("gsub", search::gsub),
        ("len", len),
        ("lower", |state| change(state, <[u8]>::make_ascii_lowercase)),
        ("match", |state| search::find(state, false)),
        ("rep", rep),
        ("reverse", |state| change(state, <[u8]>::reverse)),
        ("sub", sub),
        ("upper", |state| change(state, <[u8]>::make_ascii_uppercase)),
    ];
    let library = values::library(state, "string", functions);
    let metatable = values::new_table(state, 0, 1);
    let tag = type_tag(values::string(state, b""));
    state.gc.type_metatables[tag] = Some(metatable);
    values::put_field(state, metatable, "__index", Val::Table(library));
}

/// A position from 1, where a negative one counts from the end.
fn absolute(position: i64, len: usize) -> i64 {
    if position < 0 { (position + len as i64 + 1).max(0) } else { position }
}

fn span(first: i64, last: i64, len: usize) -> Range<usize> {
    let end = absolute(last, len).min(len as i64);
    (absolute(first, len) - 1).clamp(0, end) as usize..end as usize
}

fn len(state: &mut LuaState) -> LuaResult<u32> {
    let string = args::string(state, 1)?;
    give_number(state, values::bytes(state, string).len() as f64)
}

fn sub(state: &mut LuaState) -> LuaResult<u32> {
    let string = args::string(state, 1)?;
    let range = span(args::long(state, 2)?, args::long_or(state, 3, -1)?, values::bytes(state, string).len());
    let part = values::substring(state, string, range)?;
    give(state, part)
}

fn byte(state: &mut LuaState) -> LuaResult<u32> {
    let string = args::string(state, 1)?;
    let first = args::long_or(state, 2, 1)?;
    let range = span(first, args::long_or(state, 3, first)?, values::bytes(state, string).len());
    if !values::fits(state, range.len() as i64) {
        return Err(values::error(&["stack overflow (string slice too long)"]));
    }
    values::spend(state, range.len())?;
    for at in range.clone() {
        state.push_number(values::bytes(state, string)[at].into());
    }
    Ok(range.len() as u32)
}

fn char(state: &mut LuaState) -> LuaResult<u32> {
    let mut out = Output::default();
    for n in 1..args::count(state) + 1 {
        let code = args::int(state, n)?;
        args::check(state, (0..256).contains(&code), n, "invalid value")?;
        out.reserve(state, 1)?;
        out.bytes.push(code as u8);
    }
    out.give(state)
}

fn change(state: &mut LuaState, edit: fn(&mut [u8])) -> LuaResult<u32> {
    let mut bytes = args::copy(state, 1)?;
    edit(&mut bytes);
    Output { bytes }.give(state)
}

fn rep(state: &mut LuaState) -> LuaResult<u32> {
    let string = args::string(state, 1)?;
    let total = (args::int(state, 2)?.max(0) as usize).saturating_mul(values::bytes(state, string).len());
    let mut out = Output::default();
    out.reserve(state, total)?;
    if total > 0 {
        out.bytes.extend_from_slice(values::bytes(state, string));
    }
    while out.bytes.len() < total {
        out.bytes.extend_from_within(..out.bytes.len().min(total - out.bytes.len()));
    }
    out.give(state)
}
