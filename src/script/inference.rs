//! Finds the registers that surely hold a number before each instruction. Arithmetic on those needs no guard,
//! which takes ten times as long as the sum itself.

use rilua::Val;
use rilua::vm::instructions::{Instruction, OpCode, index_k, is_k};
use rilua::vm::proto::Proto;

use super::compile::instructions;

/// A bit for each of the first 64 registers. The others are never known.
type Registers = u64;

fn only(register: u32) -> Registers {
    1u64.checked_shl(register).unwrap_or(0)
}

fn from(register: u32) -> Registers {
    u64::MAX.checked_shl(register).unwrap_or(0)
}

/// Whether an arithmetic instruction's operands are all numbers.
pub fn has_numbers(proto: &Proto, known: Registers, instruction: Instruction) -> bool {
    let is_number = |field| match is_k(field) {
        true => matches!(proto.constants[index_k(field) as usize], Val::Num(_)),
        false => known & only(field) != 0,
    };
    is_number(instruction.b()) && (instruction.opcode() == OpCode::Unm || is_number(instruction.c()))
}

/// For each instruction, what holds on every way to it. Each set only shrinks, so the search ends.
pub fn numbers(proto: &Proto) -> Vec<Registers> {
    use OpCode::*;
    let mut known = vec![Registers::MAX; proto.code.len() + 1];
    let mut is_reached = vec![false; known.len()];
    // An inner function may change the variables that it captures at any time.
    let captured = instructions(&proto.code)
        .filter(|(_, instruction)| instruction.opcode() == Closure)
        .flat_map(|(pc, closure)| captures(proto, pc, closure).iter().copied().map(Instruction::from_raw))
        .filter(|source| source.opcode() == Move)
        .fold(0, |all, source| all | only(source.b()));
    let mut pending = vec![(0, 0)];
    while let Some((pc, arriving)) = pending.pop() {
        let before = known[pc] & arriving;
        if core::mem::replace(&mut is_reached[pc], true) && before == known[pc] {
            continue;
        }
        known[pc] = before;
        let Some(instruction) = proto.code.get(pc).copied().map(Instruction::from_raw) else { continue };
        let (op, a, b) = (instruction.opcode(), instruction.a(), instruction.b());
        let result = |is_number: bool| if is_number { before | only(a) } else { before & !only(a) };
        let after = match op {
            LoadK => result(matches!(proto.constants[instruction.bx() as usize], Val::Num(_))),
            Move => result(before & only(b) != 0),
            Len => result(true),
            Add | Sub | Mul | Div | Mod | Pow | Unm => result(has_numbers(proto, before, instruction)),
            ForLoop => before | only(a + 3),
            LoadBool | GetUpval | GetGlobal | GetTable | NewTable | Not | TestSet | Closure => result(false),
            SetTable | SetGlobal | SetUpval | SetList | Jmp | Eq | Lt | Le | Test | Close | Return => before,
            LoadNil => before & !(from(a) & !from(b + 1)),
            Concat => result(false) & !from(b),
            OpSelf | Call | TailCall | VarArg | ForPrep | TForLoop => before & !from(a),
        };
        let jump = (pc + 1).wrapping_add_signed(instruction.sbx() as isize);
        let successors = match op {
            Return => continue,
            Jmp | ForPrep => [jump; 2],
            ForLoop => [pc + 1, jump],
            Eq | Lt | Le | Test | TestSet | TForLoop => [pc + 1, pc + 2],
            LoadBool if instruction.c() != 0 => [pc + 2; 2],
            SetList if instruction.c() == 0 => [pc + 2; 2],
            Closure => [pc + 1 + captures(proto, pc, instruction).len(); 2],
            _ => [pc + 1; 2],
        };
        pending.extend(successors.map(|next| (next, after & !captured)));
    }
    known
}

/// The words after a CLOSURE, which name its upvalues and do not run.
fn captures(proto: &Proto, pc: usize, closure: Instruction) -> &[u32] {
    &proto.code[pc + 1..][..proto.protos[closure.bx() as usize].num_upvalues.into()]
}
