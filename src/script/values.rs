//! Short ways to read and make Lua's values.

use std::io::Write;

use rilua::vm::closure::{Closure, RustClosure};
use rilua::vm::gc::arena::GcRef;
use rilua::vm::instructions::{Instruction, index_k, is_k};
use rilua::vm::proto::Proto;
use rilua::vm::state::LuaState;
use rilua::vm::table::Table;
use rilua::{LuaResult, RustFn, Val};

pub type TableRef = GcRef<Table>;

/// A running Lua function.
pub struct Frame<'a> {
    pub proto: &'a Proto,
    pub base: usize,
    /// The instruction after the one that is running.
    pub pc: usize,
}

impl<'a> Frame<'a> {
    /// `None` for a native function.
    #[inline]
    pub fn at(state: &'a LuaState, depth: usize) -> Option<Self> {
        let call = state.call_stack.get(depth)?;
        let Val::Function(closure) = state.stack_get(call.func) else { return None };
        let proto = &state.gc.closures.get(closure)?.as_lua()?.proto;
        Some(Self { proto, base: call.base, pc: call.saved_pc })
    }

    #[inline]
    pub fn instruction(&self, pc: usize) -> Option<Instruction> {
        self.proto.code.get(pc).copied().map(Instruction::from_raw)
    }

    /// A register or a constant.
    #[inline]
    pub fn operand(&self, state: &LuaState, field: u32) -> Val {
        match is_k(field) {
            true => self.proto.constants[index_k(field) as usize],
            false => state.stack_get(self.base + field as usize),
        }
    }

    pub fn line(&self) -> u32 {
        self.proto.line_info.get(self.pc.saturating_sub(1)).copied().unwrap_or(0)
    }
}

/// The running native function's arguments.
#[inline]
pub fn arguments(state: &LuaState) -> &[Val] {
    &state.stack[state.base..state.top]
}

/// Counted from zero. A missing one is nil.
#[inline]
pub fn argument(state: &LuaState, index: usize) -> Val {
    arguments(state).get(index).copied().unwrap_or(Val::Nil)
}

#[inline]
pub fn bytes(state: &LuaState, value: Val) -> Option<&[u8]> {
    let Val::Str(text) = value else { return None };
    Some(state.gc.string_arena.get(text)?.data())
}

/// Adds what `tostring` gives for a value without a metatable.
pub fn spell(state: &LuaState, value: Val, text: &mut Vec<u8>) {
    match (value, bytes(state, value)) {
        (_, Some(bytes)) => text.extend_from_slice(bytes),
        (Val::Num(number), _)
            if number.abs() < 1e14 && (number as i64 as f64).to_bits() == number.to_bits() =>
        {
            text.extend_from_slice(itoa::Buffer::new().format(number as i64).as_bytes());
        }
        _ => drop(write!(text, "{value}")),
    }
}

/// A string, or a number as one.
pub fn text(state: &LuaState, value: Val) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    matches!(value, Val::Str(_) | Val::Num(_)).then(|| spell(state, value, &mut text))?;
    Some(text)
}

pub fn string(state: &mut LuaState, bytes: &[u8]) -> Val {
    Val::Str(state.gc.intern_string(bytes))
}

pub fn function(state: &mut LuaState, run: RustFn) -> Val {
    Val::Function(state.gc.alloc_closure(Closure::Rust(RustClosure::new(run, ""))))
}

pub fn new_table(state: &mut LuaState, items: usize, fields: usize) -> TableRef {
    state.gc.alloc_table(Table::with_sizes(items, fields))
}

/// Reads without metamethods. What is no table has only nils.
#[inline]
pub fn get(state: &LuaState, table: Val, key: Val) -> Val {
    let Val::Table(table) = table else { return Val::Nil };
    state.gc.tables.get(table).map_or(Val::Nil, |table| table.get(key, &state.gc.string_arena))
}

pub fn field(state: &mut LuaState, table: Val, name: &str) -> Val {
    let key = string(state, name.as_bytes());
    get(state, table, key)
}

/// The entry after `key`, which starts as nil.
pub fn next(state: &LuaState, table: TableRef, key: Val) -> Option<(Val, Val)> {
    state.gc.tables.get(table)?.next(key, &state.gc.string_arena).ok()?
}

/// Writes without any check, for a name or a small index in a table that no script has chosen.
pub fn put(state: &mut LuaState, table: TableRef, key: Val, value: Val) {
    if let Some(table) = state.gc.tables.get_mut(table) {
        let outcome = table.raw_set(key, value, &state.gc.string_arena);
        debug_assert!(outcome.is_ok());
    }
}

pub fn put_field(state: &mut LuaState, table: TableRef, name: &str, value: Val) {
    let key = string(state, name.as_bytes());
    put(state, table, key, value);
}

pub fn put_functions(state: &mut LuaState, table: TableRef, functions: &[(&str, RustFn)]) {
    for &(name, run) in functions {
        let value = function(state, run);
        put_field(state, table, name, value);
    }
}

/// A table with one field.
pub fn wrapped(state: &mut LuaState, name: &str, value: Val) -> Val {
    let table = new_table(state, 0, 1);
    put_field(state, table, name, value);
    Val::Table(table)
}

pub fn list(state: &mut LuaState, items: &[&[u8]]) -> Val {
    let table = new_table(state, items.len(), 0);
    for (index, item) in items.iter().enumerate() {
        let item = string(state, item);
        put(state, table, Val::Num((index + 1) as f64), item);
    }
    Val::Table(table)
}

/// Ends a native function with one result.
#[inline]
pub fn give(state: &mut LuaState, value: Val) -> LuaResult<u32> {
    state.push(value);
    Ok(1)
}
