//! What the libraries need to read and make values, with the interpreter's own helpers in one place.

use core::ops::Range;

pub use rilua::LuaResult;
use rilua::vm::closure::{Closure, RustClosure, RustFn};
use rilua::vm::gc::arena::GcRef;
pub use rilua::vm::state::LuaState;
use rilua::vm::string::LuaString;
pub use rilua::vm::value::Val;
use rilua::{LuaError, RuntimeError};

use crate::base::limits::MAX_LUA_RESULTS;
use crate::script::budget;
pub use crate::script::budget::{BYTES_PER_UNIT, spend};
pub use crate::script::values::{TableRef, field, give, new_table, put_field, put_functions, string};
use crate::script::{sandbox, tables};

pub type Str = GcRef<LuaString>;
pub type Functions = [(&'static str, RustFn)];

/// What making a table or a string, or converting a number, costs.
pub const VALUE_UNITS: usize = 8;

#[cold]
pub fn error(parts: &[&str]) -> LuaError {
    LuaError::Runtime(RuntimeError::new(parts.concat()))
}

#[cold]
pub fn error_with(before: &str, number: i64, after: &str) -> LuaError {
    error(&[before, itoa::Buffer::new().format(number), after])
}

pub fn bytes(state: &LuaState, string: Str) -> &[u8] {
    state.gc.string_arena.get(string).map_or(&[], LuaString::data)
}

/// Charges for a new string of `len` bytes.
pub fn afford(state: &mut LuaState, len: usize) -> LuaResult<()> {
    budget::room(state, len)?;
    spend(state, VALUE_UNITS + len / BYTES_PER_UNIT)
}

pub fn substring(state: &mut LuaState, of: Str, range: Range<usize>) -> LuaResult<Val> {
    afford(state, range.len())?;
    let part = bytes(state, of)[range].to_vec();
    Ok(string(state, &part))
}

pub fn give_number(state: &mut LuaState, number: f64) -> LuaResult<u32> {
    give(state, Val::Num(number))
}

/// Whether the running function may put `count` more values on the stack.
pub fn fits(state: &LuaState, count: i64) -> bool {
    count <= MAX_LUA_RESULTS as i64 - (state.top - state.base) as i64
}

pub fn length(state: &LuaState, table: TableRef) -> usize {
    state.gc.tables.get(table).map_or(0, |table| table.len(&state.gc.string_arena))
}

/// The slots that a walk over the table passes, empty ones included.
pub fn slots(state: &LuaState, table: TableRef) -> usize {
    state.gc.tables.get(table).map_or(0, |table| table.array_len() + table.hash_node_count() as usize)
}

/// The first entry at or after the slot `cursor`, in the order of `next`.
pub fn next_entry(state: &LuaState, table: TableRef, cursor: &mut usize) -> Option<(Val, Val)> {
    let table = state.gc.tables.get(table)?;
    let array = table.array_slice();
    while *cursor < array.len() + table.hash_node_count() as usize {
        let entry = match array.get(*cursor) {
            Some(&value) => Some((Val::Num((*cursor + 1) as f64), value)),
            None => table.hash_node_kv((*cursor - array.len()) as u32),
        };
        *cursor += 1;
        if entry.is_some_and(|(_, value)| !value.is_nil()) {
            return entry;
        }
    }
    None
}

pub fn item(state: &LuaState, table: TableRef, index: i64) -> Val {
    state.gc.tables.get(table).map_or(Val::Nil, |table| table.get_int(index))
}

pub fn closure(state: &mut LuaState, function: RustFn, upvalues: &[Val]) -> Val {
    let closure = RustClosure { upvalues: upvalues.to_vec(), ..RustClosure::new(function, "") };
    Val::Function(state.gc.alloc_closure(Closure::Rust(closure)))
}

/// The upvalues of the running function.
pub fn upvalues(state: &mut LuaState) -> &mut [Val] {
    let Val::Function(running) = state.stack_get(state.ci().func) else { return &mut [] };
    match state.gc.closures.get_mut(running) {
        Some(Closure::Rust(closure)) => &mut closure.upvalues,
        _ => &mut [],
    }
}

/// Calls the function at the stack index `at` with the values above it, and takes its first result.
pub fn call(state: &mut LuaState, at: usize) -> LuaResult<Val> {
    state.call_function(at, 1)?;
    state.top = at;
    Ok(state.stack_get(at))
}

/// A new table, which is left on the stack.
pub fn push_table(state: &mut LuaState) -> LuaResult<TableRef> {
    afford(state, 0)?;
    let table = new_table(state, 0, 0);
    state.push(Val::Table(table));
    Ok(table)
}

/// Writes without metamethods.
#[inline]
pub fn set(state: &mut LuaState, table: TableRef, key: Val, value: Val) -> LuaResult<()> {
    tables::set(state, table, key, value).map_err(|error| sandbox::unplaced(state, &error))
}

/// Makes the global table `name`.
pub fn library(state: &mut LuaState, name: &str, functions: &Functions) -> TableRef {
    let table = new_table(state, 0, 0);
    put_field(state, state.global, name, Val::Table(table));
    put_functions(state, table, functions);
    table
}

pub fn put_name(state: &mut LuaState, library: TableRef, name: &str, version: &str) {
    for (key, text) in [("_NAME", name), ("_VERSION", version)] {
        let text = string(state, text.as_bytes());
        put_field(state, library, key, text);
    }
}
