//! From source to a function: rilua's compiler, with [`source`] before it and calls of [`guard`] added after it.
//! Bytecode is never loaded.

use rilua::vm::closure::{Closure, LuaClosure};
use rilua::vm::instructions::{Instruction, MAXARG_BX, MAXARG_SBX, OpCode, index_k, is_k};
use rilua::vm::proto::Proto;
use rilua::vm::state::LuaState;
use rilua::{LuaError, LuaResult, ProtoRef, Val, runtime_error};

use super::guard::guard;
use super::values::{argument, function, give, put_field, string};
use super::{budget, inference, source, values};

/// What the syntax tree takes for a token, at most.
const TOKEN_BYTES: usize = 128;
const TOKEN_WORK: usize = 64;
/// A hook's call takes this many registers.
const HOOK_REGISTERS: u8 = 3;

struct Unit {
    guard: Val,
    was_split: bool,
    may_yield: bool,
}

pub fn compile(state: &mut LuaState, code: &[u8], name: &str) -> LuaResult<Val> {
    budget::room(state, code.len().saturating_mul(4))?;
    budget::spend(state, code.len())?;
    let prepared = source::prepare(code).map_err(|line| {
        let (message, source) = ("chunk has too many syntax levels".into(), name.into());
        rilua::error::SyntaxError { message, source, line, raw_message: None }
    })?;
    budget::room(state, prepared.tokens.saturating_mul(TOKEN_BYTES))?;
    budget::spend(state, prepared.tokens.saturating_mul(TOKEN_WORK))?;
    let mut proto = rilua::compiler::compile(&prepared.text, name).map_err(|mut error| {
        if let LuaError::Syntax(error) = &mut error {
            source::requote(code, error.line, &mut error.message);
        }
        error
    })?;
    let unit =
        Unit { guard: function(state, guard), was_split: prepared.was_split, may_yield: prepared.may_yield };
    finish(state, ProtoRef::make_mut(&mut proto), &unit)?;
    Ok(Val::Function(state.gc.alloc_closure(Closure::Lua(LuaClosure::new(proto, state.global)))))
}

fn finish(state: &mut LuaState, proto: &mut Proto, unit: &Unit) -> LuaResult<()> {
    for (index, text) in core::mem::take(&mut proto.string_pool) {
        proto.constants[index as usize] = match &text[..] {
            source::KEEP if unit.was_split => function(state, keep),
            source::PASS if unit.was_split => {
                function(state, |state| Ok(values::arguments(state).len() as u32))
            }
            text => string(state, text),
        };
    }
    add_guards(proto, unit).ok_or_else(|| runtime_error("function or control structure too long"))?;
    proto.protos.iter_mut().try_for_each(|inner| finish(state, ProtoRef::make_mut(inner), unit))
}

/// With a value, keeps it and returns itself. Without, returns what it kept.
fn keep(state: &mut LuaState) -> LuaResult<u32> {
    let kept = values::field(state, Val::Table(state.registry), "kept");
    put_field(state, state.registry, "kept", argument(state, 0));
    give(state, if values::arguments(state).is_empty() { kept } else { state.stack_get(state.base - 1) })
}

/// Each instruction with its place. The word after a long SETLIST is a number, and is left out.
pub fn instructions(code: &[u32]) -> impl Iterator<Item = (usize, Instruction)> {
    let mut next = 0;
    core::iter::from_fn(move || {
        let (pc, instruction) = (next, Instruction::from_raw(*code.get(next)?));
        next += 1 + usize::from(instruction.opcode() == OpCode::SetList && instruction.c() == 0);
        Some((pc, instruction))
    })
}

fn jump_target(pc: usize, instruction: Instruction) -> Option<usize> {
    matches!(instruction.opcode(), OpCode::Jmp | OpCode::ForLoop | OpCode::ForPrep)
        .then(|| (pc + 1).wrapping_add_signed(instruction.sbx() as isize))
}

/// Which instructions need the guard before them.
fn guarded(proto: &Proto, may_yield: bool) -> Vec<bool> {
    let mut is_target = vec![false; proto.code.len() + 1];
    instructions(&proto.code).filter_map(|(pc, it)| jump_target(pc, it)).for_each(|to| is_target[to] = true);
    let mut guarded = vec![false; proto.code.len() + 1];
    // A register whose table was just made and has only names for keys: it needs no guard to take another.
    let mut fresh = None;
    let numbers = inference::numbers(proto);
    for (pc, instruction) in instructions(&proto.code) {
        let (op, a, b) = (instruction.opcode(), instruction.a(), instruction.b());
        if is_target[pc] || op == OpCode::Closure {
            fresh = None;
        }
        guarded[pc] |= match op {
            OpCode::SetTable => {
                let is_name = is_k(b) && matches!(proto.constants[index_k(b) as usize], Val::Str(_));
                fresh = fresh.filter(|_| is_name);
                fresh != Some(a)
            }
            OpCode::Concat | OpCode::SetGlobal | OpCode::ForPrep | OpCode::Mod => true,
            OpCode::Add | OpCode::Sub | OpCode::Mul | OpCode::Div | OpCode::Pow | OpCode::Unm => {
                !inference::has_numbers(proto, numbers[pc], instruction)
            }
            OpCode::VarArg => b == 0,
            _ => false,
        };
        // In a resumed coroutine rilua forgets a frame's extent when a call returns. Any native call restores it.
        guarded[pc + 1] |= may_yield && op == OpCode::Call && instruction.c() != 0;
        fresh = match op {
            OpCode::NewTable => Some(a),
            OpCode::SetTable => fresh,
            _ => fresh.filter(|&register| register < a),
        };
    }
    guarded
}

/// `None` if a jump or the constants no longer fit an instruction.
fn add_guards(proto: &mut Proto, unit: &Unit) -> Option<()> {
    let guarded = guarded(proto, unit.may_yield);
    let register = proto.max_stack_size + if unit.may_yield { HOOK_REGISTERS } else { 0 };
    let constant = Some(proto.constants.len() as u32).filter(|&index| index <= MAXARG_BX)?;
    let call = [
        Instruction::a_bx(OpCode::LoadK, register.into(), constant).raw(),
        Instruction::abc(OpCode::Call, register.into(), 1, 1).raw(),
    ];
    let (mut code, mut lines, mut moved) = (Vec::new(), Vec::new(), Vec::new());
    for (pc, &word) in proto.code.iter().enumerate() {
        moved.push(code.len());
        if guarded[pc] {
            code.extend(call);
        }
        code.push(word);
        lines.resize(code.len(), proto.line_info.get(pc).copied().unwrap_or(0));
    }
    moved.push(code.len());
    for (pc, mut instruction) in instructions(&proto.code) {
        if let Some(target) = jump_target(pc, instruction) {
            let offset = moved[target] as i32 - moved[pc + 1] as i32;
            instruction.set_sbx(Some(offset).filter(|offset| offset.abs() <= MAXARG_SBX)?);
            code[moved[pc + 1] - 1] = instruction.raw();
        }
    }
    for local in &mut proto.local_vars {
        for pc in [&mut local.start_pc, &mut local.end_pc] {
            *pc = moved.get(*pc as usize).map_or(code.len(), |&to| to) as u32;
        }
    }
    proto.constants.push(unit.guard);
    (proto.code, proto.line_info, proto.max_stack_size) = (code, lines, register + 1);
    Some(())
}
