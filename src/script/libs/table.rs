//! `table`.

use rilua::LuaError;
use rilua::stdlib::table as builtin;

use super::args;
use super::output::Output;
use super::values::{self, BYTES_PER_UNIT, LuaResult, LuaState, TableRef, Val, give, item, length};

pub fn install(state: &mut LuaState) {
    let functions: &values::Functions = &[
        ("concat", concat),
        ("insert", insert),
        ("remove", remove),
        ("sort", sort),
        ("getn", |state| args::table(state, 1).and_then(|_| builtin::tab_getn(state))),
        ("setn", |state| args::table(state, 1).and_then(|_| builtin::tab_setn(state))),
        ("maxn", |state| walk(state).and_then(|()| builtin::tab_maxn(state))),
        ("foreach", |state| visit(state).and_then(|()| builtin::tab_foreach(state))),
        ("foreachi", |state| visit(state).and_then(|()| builtin::tab_foreachi(state))),
    ];
    values::library(state, "table", functions);
}

/// Charges for a pass over the table. One with holes can be far longer than it has slots.
fn walk(state: &mut LuaState) -> LuaResult<()> {
    let table = args::table(state, 1)?;
    values::spend(state, values::slots(state, table).max(length(state, table)).saturating_mul(4))
}

fn visit(state: &mut LuaState) -> LuaResult<()> {
    walk(state)?;
    check_function(state)
}

fn check_function(state: &LuaState) -> LuaResult<()> {
    match args::get(state, 2) {
        Val::Function(_) => Ok(()),
        _ => Err(state.type_error(2, "function")),
    }
}

fn set_item(state: &mut LuaState, table: TableRef, index: i64, value: Val) -> LuaResult<()> {
    values::set(state, table, Val::Num(index as f64), value)
}

fn charge_moves(state: &mut LuaState, count: i64) -> LuaResult<()> {
    values::spend(state, crate::base::number::saturate(count))
}

fn concat(state: &mut LuaState) -> LuaResult<u32> {
    let separator = if args::get(state, 2).is_nil() { None } else { Some(args::string(state, 2)?) };
    let table = args::table(state, 1)?;
    let first = args::int_or(state, 3, 1)?;
    let last = args::int_or(state, 4, length(state, table) as i64)?;
    let mut out = Output::default();
    for index in first..last + 1 {
        let value = item(state, table, index);
        if !out.value(state, value)? {
            let before = ["invalid value (", value.type_name(), ") at index "].concat();
            return Err(values::error_with(&before, index, " in table for 'concat'"));
        }
        if let Some(separator) = separator.filter(|_| index < last) {
            out.string(state, separator)?;
        }
    }
    out.give(state)
}

fn insert(state: &mut LuaState) -> LuaResult<u32> {
    let table = args::table(state, 1)?;
    let end = length(state, table) as i64 + 1;
    let position = match args::count(state) {
        2 => end,
        3 => args::int(state, 2)?,
        _ => return Err(values::error(&["wrong number of arguments to 'insert'"])),
    };
    charge_moves(state, end - position)?;
    for index in (position..end).rev() {
        set_item(state, table, index + 1, item(state, table, index))?;
    }
    set_item(state, table, position, args::get(state, args::count(state)))?;
    Ok(0)
}

fn remove(state: &mut LuaState) -> LuaResult<u32> {
    let table = args::table(state, 1)?;
    let last = length(state, table) as i64;
    let position = args::int_or(state, 2, last)?;
    if !(1..=last).contains(&position) {
        return Ok(0);
    }
    charge_moves(state, last - position)?;
    state.push(item(state, table, position));
    for index in position..last {
        set_item(state, table, index, item(state, table, index + 1))?;
    }
    set_item(state, table, last, Val::Nil)?;
    Ok(1)
}

/// rilua's quicksort leaves equal items where Lua's does. It is given an order that pays for each comparison,
/// since some inputs take quadratically many.
fn sort(state: &mut LuaState) -> LuaResult<u32> {
    args::table(state, 1)?;
    let order = args::get(state, 2);
    let charged = if order.is_nil() {
        values::closure(state, natural_order, &[])
    } else {
        check_function(state)?;
        let in_lua = matches!(order, Val::Function(order) if state.gc.closures.get(order).is_some_and(|order| order.is_lua()));
        if in_lua { order } else { values::closure(state, library_order, &[order]) }
    };
    state.top = state.base + 1;
    state.push(charged);
    builtin::tab_sort(state)
}

const COMPARISON_UNITS: usize = 4;

fn natural_order(state: &mut LuaState) -> LuaResult<u32> {
    let (less, compared) = match (args::get(state, 1), args::get(state, 2)) {
        (Val::Num(a), Val::Num(b)) => (a < b, 0),
        (Val::Str(a), Val::Str(b)) => {
            let (a, b) = (values::bytes(state, a), values::bytes(state, b));
            (a < b, a.len().min(b.len()))
        }
        (a, b) => (state.api_lessthan(a, b).map_err(|error| reworded(error, a))?, 0),
    };
    values::spend(state, COMPARISON_UNITS + compared / BYTES_PER_UNIT)?;
    give(state, Val::Bool(less))
}

fn library_order(state: &mut LuaState) -> LuaResult<u32> {
    values::spend(state, COMPARISON_UNITS)?;
    let at = state.top;
    for value in [values::upvalues(state)[0], args::get(state, 1), args::get(state, 2)] {
        state.push(value);
    }
    let less = values::call(state, at)?;
    give(state, less)
}

/// Lua has other words than rilua for two values of one type.
fn reworded(error: LuaError, value: Val) -> LuaError {
    let name = value.type_name();
    let is_alike = error.to_string() == ["attempt to compare ", name, " with ", name].concat();
    if is_alike { values::error(&["attempt to compare two ", name, " values"]) } else { error }
}
