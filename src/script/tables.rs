//! The one way that a script changes a table. It keeps the libraries read-only, and large keys safe.
//!
//! When rilua resizes a table on wasm32 it counts whole keys by their low 32 bits. It takes 2^32 + 1 for 1, leaves
//! it no place, and fails or loses entries. So a table with such a key is resized here, before rilua would.

use core::cell::RefCell;

use rilua::vm::state::LuaState;
use rilua::vm::table::Table;
use rilua::{LuaResult, Val, runtime_error};

use super::budget;
use super::values::{TableRef, get, next};

/// rilua counts no key above this towards a table's array.
const MAX_ARRAY: u32 = 1 << 26;
const NODE_BYTES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    ReadOnly,
    /// It has had a large key, and takes this many more keys before it must be resized.
    Spare(u32),
}

/// By a table's place in the arena, with the generation that the mark is for.
#[derive(Default)]
pub struct Marks(Vec<Option<(u32, Mark)>>);

thread_local! {
    static MARKS: RefCell<Marks> = const { RefCell::new(Marks(Vec::new())) };
}

/// Lends an interpreter's marks for a run, or takes them back.
pub(super) fn exchange(marks: &mut Marks) {
    MARKS.with_borrow_mut(|current| core::mem::swap(current, marks));
}

#[inline]
fn mark_of(table: TableRef) -> Option<Mark> {
    let (generation, mark) = MARKS.with_borrow(|marks| *marks.0.get(table.index() as usize)?)?;
    (generation == table.generation()).then_some(mark)
}

fn mark(table: TableRef, mark: Mark) {
    MARKS.with_borrow_mut(|Marks(marks)| {
        let index = table.index() as usize;
        marks.resize(marks.len().max(index + 1), None);
        marks[index] = Some((table.generation(), mark));
    });
}

/// Makes a table read-only, with its metatable and all tables in it.
pub(super) fn freeze(state: &LuaState, table: TableRef) {
    if mark_of(table).is_some() {
        return;
    }
    mark(table, Mark::ReadOnly);
    state.gc.tables.get(table).and_then(Table::metatable).inspect(|&meta| freeze(state, meta));
    let mut key = Val::Nil;
    while let Some((name, value)) = next(state, table, key) {
        if let Val::Table(inner) = value {
            freeze(state, inner);
        }
        key = name;
    }
}

#[inline]
pub fn check_writable(table: TableRef) -> LuaResult<()> {
    match mark_of(table) {
        Some(Mark::ReadOnly) => Err(runtime_error("Attempt to modify a readonly table")),
        _ => Ok(()),
    }
}

/// Writes without metamethods.
#[inline]
pub fn set(state: &mut LuaState, table: TableRef, key: Val, value: Val) -> LuaResult<()> {
    let is_large = matches!(key, Val::Num(key) if key > u32::MAX.into() && key as i64 as u32 <= MAX_ARRAY);
    if is_large || mark_of(table).is_some() {
        prepare(state, table, key)?;
    }
    let Some(table) = state.gc.tables.get_mut(table) else { return Ok(()) };
    let before = (table.array_len(), table.hash_size());
    table.raw_set(key, value, &state.gc.string_arena)?;
    let after = (table.array_len(), table.hash_size());
    if after != before {
        budget::spend(state, after.0 / 4 + after.1 as usize)?;
        budget::room(state, 0)?;
    }
    Ok(())
}

#[cold]
fn prepare(state: &mut LuaState, table: TableRef, key: Val) -> LuaResult<()> {
    check_writable(table)?;
    if get(state, Val::Table(table), key).is_nil() {
        let spare = match mark_of(table) {
            Some(Mark::Spare(spare @ 1..)) => spare,
            _ => resize(state, table)?,
        };
        mark(table, Mark::Spare(spare - 1));
    }
    Ok(())
}

/// Returns how many keys it has made room for.
fn resize(state: &mut LuaState, table: TableRef) -> LuaResult<u32> {
    let entries =
        |state| core::iter::successors(next(state, table, Val::Nil), move |it| next(state, table, it.0));
    let count = entries(state).count() + 1;
    budget::spend(state, 8 * count)?;
    budget::room(state, (2 * count).next_power_of_two() * NODE_BYTES)?;
    let (mut resized, mut key) = (Table::with_sizes(0, 2 * count), Val::Nil);
    while let Some((name, value)) = next(state, table, key) {
        resized.raw_set(name, value, &state.gc.string_arena)?;
        key = name;
    }
    if let Some(table) = state.gc.tables.get_mut(table) {
        resized.set_metatable(table.metatable());
        *table = resized;
    }
    Ok(count as u32)
}
