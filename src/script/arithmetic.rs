//! Arithmetic that may meet a string. On wasm32 rilua reads a numeral in quadratic time, and panics on any
//! character beyond ASCII, so it must never see a string where it wants a number.

use rilua::vm::debug_info::getobjname;
use rilua::vm::instructions::{Instruction, OpCode, is_k};
use rilua::vm::metatable::TMS;
use rilua::vm::state::LuaState;
use rilua::{LuaError, LuaResult, Val, runtime_error};

use super::budget;
use super::libs::coerce;
use super::values::{Frame, get};

/// The guard's call takes about this long.
const GUARD_WORK: usize = 2;

/// Makes the three bounds of a `for` numbers. One that is none becomes nil, for rilua to refuse.
pub fn prepare_loop(state: &mut LuaState, first: usize) -> LuaResult<()> {
    for slot in first..first + 3 {
        let bound = coerce(state, state.stack_get(slot))?;
        state.stack_set(slot, bound.map_or(Val::Nil, Val::Num));
    }
    Ok(())
}

/// The result of an arithmetic instruction, or `None` if it has no string and needs a metamethod.
#[inline]
pub fn compute(state: &mut LuaState, instruction: Instruction, operands: [Val; 2]) -> LuaResult<Option<Val>> {
    budget::spend(state, GUARD_WORK)?;
    let (x, y) = match operands {
        [Val::Num(x), Val::Num(y)] => (x, y),
        [x @ Val::Str(_), y] | [x, y @ Val::Str(_)] => match (coerce(state, x)?, coerce(state, y)?) {
            (Some(x), Some(y)) => (x, y),
            (x, _) => {
                return with_metamethod(state, instruction, operands, usize::from(x.is_some())).map(Some);
            }
        },
        _ => return Ok(None),
    };
    Ok(Some(Val::Num(match instruction.opcode() {
        OpCode::Add => x + y,
        OpCode::Sub => x - y,
        OpCode::Mul => x * y,
        OpCode::Div => x / y,
        // rilua would fuse the multiplication and the subtraction, which rounds differently.
        OpCode::Mod => x - (x / y).floor() * y,
        OpCode::Pow => x.powf(y),
        _ => -x,
    })))
}

/// `culprit` is the first operand that is no number.
#[cold]
fn with_metamethod(
    state: &mut LuaState,
    instruction: Instruction,
    operands: [Val; 2],
    culprit: usize,
) -> LuaResult<Val> {
    let event = match instruction.opcode() {
        OpCode::Add => TMS::Add,
        OpCode::Sub => TMS::Sub,
        OpCode::Mul => TMS::Mul,
        OpCode::Div => TMS::Div,
        OpCode::Mod => TMS::Mod,
        OpCode::Pow => TMS::Pow,
        _ => TMS::Unm,
    };
    let handler = operands.iter().find_map(|&operand| {
        let Val::Table(table) = operand else { return None };
        let meta = state.gc.tables.get(table)?.metatable()?;
        Some(get(state, Val::Table(meta), Val::Str(state.gc.tm_name(event)?)))
    });
    let Some(handler) = handler.filter(|handler| !handler.is_nil()) else {
        return Err(refusal(state, [instruction.b(), instruction.c()][culprit], operands[culprit]));
    };
    let slot = state.top;
    for value in [handler, operands[0], operands[1]] {
        state.push(value);
    }
    state.call_function(slot, 1)?;
    Ok(state.stack_get(slot))
}

fn refusal(state: &LuaState, field: u32, value: Val) -> LuaError {
    let Some(frame) = Frame::at(state, state.ci - 1) else { return runtime_error("") };
    let name =
        if is_k(field) { None } else { getobjname(frame.proto, frame.pc, field, &state.gc.string_arena) };
    let what = match name {
        Some((kind, name)) => [kind, " '", &name, "' (a ", value.type_name(), " value)"].concat(),
        None => ["a ", value.type_name(), " value"].concat(),
    };
    let (source, mut digits) = (rilua::error::chunkid(&frame.proto.source), itoa::Buffer::new());
    runtime_error(
        [&source, ":", digits.format(frame.line()), ": attempt to perform arithmetic on ", &what].concat(),
    )
}
