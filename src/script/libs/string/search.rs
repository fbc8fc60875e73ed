//! `find`, `match`, `gmatch` and `gsub`.

use core::ops::Range;

use super::pattern::{Capture, Matcher, Mode, Stop};
use crate::script::libs::output::Output;
use crate::script::libs::values::{self, LuaResult, LuaState, Str, Val, error, give};
use crate::script::libs::{args, numbers};

const SPECIALS: &[u8] = b"^$*+?.([%-";
const FIRST_FUEL: usize = 1 << 18;
const STEPS_PER_UNIT: usize = 2;

struct Search {
    text: Str,
    pattern: Str,
    /// A pattern ends at its first zero byte.
    pattern_len: usize,
    mode: Mode,
    matcher: Matcher,
    found: Range<usize>,
}

impl Search {
    fn new(state: &mut LuaState, text: Str, pattern: Str) -> LuaResult<Self> {
        let bytes = values::bytes(state, pattern);
        let pattern_len = numbers::before_nul(bytes).len();
        let mode = if bytes.starts_with(b"^") { Mode::Anchored } else { Mode::Anywhere };
        values::spend(state, values::VALUE_UNITS + pattern_len)?;
        Ok(Self { text, pattern, pattern_len, mode, matcher: Matcher::default(), found: 0..0 })
    }

    fn of_arguments(state: &mut LuaState) -> LuaResult<Self> {
        let (text, pattern) = (args::string(state, 1)?, args::string(state, 2)?);
        Self::new(state, text, pattern)
    }

    /// Looks for a match at or after `start`. The matcher borrows the strings and so cannot charge as it goes.
    /// When its fuel runs out, that is paid for, and it repeats its last attempt with twice as much.
    fn run(&mut self, state: &mut LuaState, start: usize) -> LuaResult<bool> {
        self.matcher.start = start;
        let mut fuel = FIRST_FUEL;
        loop {
            self.matcher.fuel = fuel;
            let pattern = &values::bytes(state, self.pattern)[..self.pattern_len];
            let outcome = self.matcher.search(values::bytes(state, self.text), pattern, self.mode);
            let left = if outcome == Err(Stop::OutOfFuel) { 0 } else { self.matcher.fuel };
            values::spend(state, 1 + (fuel - left) / STEPS_PER_UNIT)?;
            match outcome {
                Ok(found) => return Ok(found.map(|found| self.found = found).is_some()),
                Err(Stop::OutOfFuel) => fuel = fuel.saturating_mul(2),
                Err(Stop::Invalid(problem)) => return Err(error(&[problem])),
            }
        }
    }

    /// Where the next search starts: past the match, or one byte on if it was empty.
    fn resume_at(&self) -> usize {
        self.found.end + usize::from(self.found.is_empty())
    }

    fn capture(&self, index: usize) -> LuaResult<Capture> {
        self.matcher.capture(index, &self.found).map_err(|problem| error(&[problem]))
    }

    fn push_captures(&self, state: &mut LuaState, count: usize) -> LuaResult<u32> {
        for index in 0..count {
            let value = match self.capture(index)? {
                Capture::Text(range) => values::substring(state, self.text, range)?,
                Capture::Position(at) => Val::Num((at + 1) as f64),
            };
            state.push(value);
        }
        Ok(count as u32)
    }

    /// Pushes the captures, or the whole match if there are none.
    fn push_match(&self, state: &mut LuaState) -> LuaResult<u32> {
        self.push_captures(state, self.matcher.capture_count().max(1))
    }

    /// Writes a replacement string, in which `%1` stands for a capture.
    fn expand(&self, state: &mut LuaState, out: &mut Output, template: Str) -> LuaResult<()> {
        let len = values::bytes(state, template).len();
        values::spend(state, len / 4)?;
        let mut at = 0;
        while at < len {
            let mark = at + numbers::run(&values::bytes(state, template)[at..], |byte| byte != b'%');
            out.part(state, template, at..mark)?;
            if mark == len {
                break;
            }
            match values::bytes(state, template).get(mark + 1).map_or(0, |byte| *byte) {
                b'0' => out.part(state, self.text, self.found.clone())?,
                digit @ b'1'..=b'9' => match self.capture(usize::from(digit - b'1'))? {
                    Capture::Text(range) => out.part(state, self.text, range)?,
                    Capture::Position(at) => out.number(state, (at + 1) as f64, numbers::PRECISION)?,
                },
                other => out.bytes.push(other),
            }
            at = mark + 2;
        }
        Ok(())
    }

    fn replace(&self, state: &mut LuaState, out: &mut Output, replacement: Val) -> LuaResult<()> {
        let top = state.top;
        let value = match replacement {
            Val::Str(template) => return self.expand(state, out, template),
            Val::Table(_) => {
                self.push_captures(state, 1)?;
                state.gettable(replacement, state.stack_get(top))?
            }
            _ => {
                state.push(replacement);
                self.push_match(state)?;
                values::call(state, top)?
            }
        };
        state.push(value);
        if !value.is_truthy() {
            out.part(state, self.text, self.found.clone())?;
        } else if !out.value(state, value)? {
            return Err(error(&["invalid replacement value (a ", value.type_name(), ")"]));
        }
        state.top = top;
        Ok(())
    }
}

/// `find`, which gives `positions`, or `match`.
pub fn find(state: &mut LuaState, positions: bool) -> LuaResult<u32> {
    let mut search = Search::of_arguments(state)?;
    let len = values::bytes(state, search.text).len();
    let start = (super::absolute(args::long_or(state, 3, 1)?, len) - 1).clamp(0, len as i64);
    let pattern = values::bytes(state, search.pattern);
    let is_plain = || !pattern[..search.pattern_len].iter().any(|byte| SPECIALS.contains(byte));
    if positions && (args::get(state, 4).is_truthy() || is_plain()) {
        (search.mode, search.pattern_len) = (Mode::Plain, pattern.len());
    }
    if !search.run(state, start as usize)? {
        return give(state, Val::Nil);
    }
    if !positions {
        return search.push_match(state);
    }
    state.push_number((search.found.start + 1) as f64);
    state.push_number(search.found.end as f64);
    Ok(2 + search.push_captures(state, search.matcher.capture_count())?)
}

pub fn gmatch(state: &mut LuaState) -> LuaResult<u32> {
    let (text, pattern) = (args::string(state, 1)?, args::string(state, 2)?);
    let iterator = values::closure(state, next_match, &[Val::Str(text), Val::Str(pattern), Val::Num(0.0)]);
    give(state, iterator)
}

fn next_match(state: &mut LuaState) -> LuaResult<u32> {
    let [Val::Str(text), Val::Str(pattern), Val::Num(start)] = *values::upvalues(state) else { return Ok(0) };
    // Here `^` is an ordinary character.
    let mut search = Search { mode: Mode::Anywhere, ..Search::new(state, text, pattern)? };
    if !search.run(state, start as usize)? {
        return Ok(0);
    }
    values::upvalues(state)[2] = Val::Num(search.resume_at() as f64);
    search.push_match(state)
}

pub fn gsub(state: &mut LuaState) -> LuaResult<u32> {
    let mut search = Search::of_arguments(state)?;
    let len = values::bytes(state, search.text).len();
    let most = args::int_or(state, 4, len as i64 + 1)?;
    let most = if search.mode == Mode::Anchored { most.min(1) } else { most };
    let replacement = match args::get(state, 3) {
        Val::Str(_) | Val::Num(_) => Val::Str(args::string(state, 3)?),
        other @ (Val::Table(_) | Val::Function(_)) => other,
        _ => return Err(state.arg_error(3, "string/function/table expected")),
    };
    let (mut out, mut count, mut copied, mut start) = (Output::default(), 0, 0, 0);
    while count < most && search.run(state, start)? {
        out.part(state, search.text, copied..search.found.start)?;
        search.replace(state, &mut out, replacement)?;
        (count, copied, start) = (count + 1, search.found.end, search.resume_at());
    }
    out.part(state, search.text, copied..len)?;
    out.give(state)?;
    state.push_number(count as f64);
    Ok(2)
}
