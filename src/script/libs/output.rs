//! A string under construction, whose growth is charged to the budget.

use core::ops::Range;

use super::numbers;
use super::values::{self, BYTES_PER_UNIT, LuaResult, LuaState, Str, Val};
use crate::script::budget;

/// The most that may be pushed straight onto `bytes` for each call of `reserve`.
const SLACK: usize = 128;

#[derive(Default)]
pub struct Output {
    pub bytes: Vec<u8>,
}

impl Output {
    pub fn reserve(&mut self, state: &mut LuaState, len: usize) -> LuaResult<()> {
        let needed = self.bytes.len().saturating_add(len).saturating_add(SLACK);
        if needed > self.bytes.capacity() {
            let capacity = needed.saturating_add(self.bytes.len() / 2 + SLACK);
            budget::room(state, capacity)?;
            self.bytes.reserve_exact(capacity - self.bytes.len());
        }
        values::spend(state, 2 + len / BYTES_PER_UNIT)
    }

    pub fn part(&mut self, state: &mut LuaState, of: Str, range: Range<usize>) -> LuaResult<()> {
        self.reserve(state, range.len())?;
        self.bytes.extend_from_slice(&values::bytes(state, of)[range]);
        Ok(())
    }

    pub fn string(&mut self, state: &mut LuaState, string: Str) -> LuaResult<()> {
        self.part(state, string, 0..values::bytes(state, string).len())
    }

    pub fn number(&mut self, state: &mut LuaState, number: f64, precision: usize) -> LuaResult<()> {
        self.reserve(state, 0)?;
        numbers::write(&mut self.bytes, number, precision);
        values::spend(state, numbers::writing_units(number))
    }

    /// Adds a string or a number, and tells whether the value was one.
    pub fn value(&mut self, state: &mut LuaState, value: Val) -> LuaResult<bool> {
        match value {
            Val::Str(string) => self.string(state, string)?,
            Val::Num(number) => self.number(state, number, numbers::PRECISION)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn give(self, state: &mut LuaState) -> LuaResult<u32> {
        values::afford(state, self.bytes.len())?;
        let string = values::string(state, &self.bytes);
        values::give(state, string)
    }
}
