//! The native function that compiled code calls before each instruction that rilua would run without a bound, or
//! wrongly. It finds that instruction in its caller, and either checks it or does its work and skips it.

use core::cell::Cell;

use rilua::vm::instructions::OpCode::{self, Add, Div, Mod, Mul, Pow, Sub, Unm};
use rilua::vm::metatable::{MAXTAGLOOP, TMS};
use rilua::vm::state::LuaState;
use rilua::{LuaResult, Val};

use super::budget::{self, BYTES_PER_UNIT};
use super::values::{Frame, bytes, get, spell, string};
use super::{arithmetic, tables};

/// More than any number's text.
const NUMBER_BYTES: usize = 24;
const KEPT_CAPACITY: usize = 4096;

thread_local! {
    static JOINED: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub fn guard(state: &mut LuaState) -> LuaResult<u32> {
    let caller = state.ci - 1;
    let Some(frame) = Frame::at(state, caller) else { return Ok(0) };
    let Some(instruction) = frame.instruction(frame.pc) else { return Ok(0) };
    let (base, b, c) = (frame.base, instruction.b(), instruction.c());
    let a = base + instruction.a() as usize;
    let is_done = match instruction.opcode() {
        OpCode::Concat => concat(state, a, base + b as usize..base + c as usize + 1)?,
        OpCode::SetTable => {
            let (key, value) = (frame.operand(state, b), frame.operand(state, c));
            assign(state, state.stack_get(a), key, value)?
        }
        OpCode::SetGlobal => tables::check_writable(state.global).map(|()| false)?,
        op @ (Add | Sub | Mul | Div | Mod | Pow | Unm) => {
            let operands = [b, if op == Unm { b } else { c }].map(|field| frame.operand(state, field));
            let result = arithmetic::compute(state, instruction, operands)?;
            result.map(|result| state.stack_set(a, result)).is_some()
        }
        OpCode::ForPrep => arithmetic::prepare_loop(state, a).map(|()| false)?,
        OpCode::VarArg => {
            let count = base - state.call_stack[caller].func;
            budget::spend(state, count)?;
            budget::room(state, 4 * count * size_of::<Val>())?;
            false
        }
        _ => false,
    };
    state.call_stack[caller].saved_pc += usize::from(is_done);
    Ok(0)
}

/// False if a part is neither string nor number: metamethods and errors are left to rilua.
fn concat(state: &mut LuaState, target: usize, parts: core::ops::Range<usize>) -> LuaResult<bool> {
    let (mut size, mut is_plain) = (0usize, true);
    for &part in &state.stack[parts.clone()] {
        size = size.saturating_add(bytes(state, part).map_or(NUMBER_BYTES, <[u8]>::len));
        is_plain &= matches!(part, Val::Str(_) | Val::Num(_));
    }
    budget::checkpoint(state)?;
    budget::room(state, size.saturating_mul(2))?;
    budget::spend(state, 8 + size / BYTES_PER_UNIT)?;
    if is_plain {
        let mut joined = JOINED.take();
        joined.clear();
        budget::outside(|| joined.reserve_exact(size));
        state.stack[parts].iter().for_each(|&part| spell(state, part, &mut joined));
        state.stack[target] = string(state, &joined);
        if size <= KEPT_CAPACITY { JOINED.set(joined) } else { budget::outside(|| drop(joined)) }
    }
    Ok(is_plain)
}

/// False if the assignment ends in a function or an error.
fn assign(state: &mut LuaState, mut target: Val, key: Val, value: Val) -> LuaResult<bool> {
    for _ in 0..MAXTAGLOOP {
        let Val::Table(table) = target else { break };
        let meta = state.gc.tables.get(table).and_then(|table| table.metatable());
        let handler = match (meta, state.gc.tm_name(TMS::NewIndex)) {
            (Some(meta), Some(name)) if get(state, target, key).is_nil() => {
                get(state, Val::Table(meta), Val::Str(name))
            }
            _ => Val::Nil,
        };
        if handler.is_nil() {
            return tables::set(state, table, key, value).map(|()| true);
        }
        target = handler;
    }
    Ok(false)
}
