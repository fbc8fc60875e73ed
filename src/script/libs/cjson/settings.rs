//! The settings of one `cjson` table. Its functions share them as their upvalue.

use rilua::vm::value::Userdata;

use crate::base::limits::MAX_LUA_DATA_DEPTH;
use crate::script::libs::values::{self, Functions, LuaResult, LuaState, Val};
use crate::script::libs::{args, numbers};

#[derive(Clone, Copy)]
enum Setting {
    SparseConvert,
    SparseRatio,
    SparseSafe,
    EncodeDepth,
    DecodeDepth,
    Precision,
    /// Scripts may set it, but no buffer is kept.
    KeepBuffer,
    EncodeInvalid,
    DecodeInvalid,
    MarkArrays,
}
use Setting::*;

enum Domain {
    /// The place of a word in the list. Booleans stand for the first two.
    Words(&'static [&'static str]),
    Between(i32, i32),
}

impl Setting {
    fn domain(self) -> Domain {
        match self {
            SparseRatio | SparseSafe => Domain::Between(0, i32::MAX),
            EncodeDepth | DecodeDepth => Domain::Between(1, i32::MAX),
            Precision => Domain::Between(1, numbers::PRECISION as i32),
            EncodeInvalid => Domain::Words(&["off", "on", "null"]),
            _ => Domain::Words(&["off", "on"]),
        }
    }
}

pub const FUNCTIONS: &Functions = &[
    ("encode_sparse_array", |state| configure(state, &[SparseConvert, SparseRatio, SparseSafe])),
    ("encode_max_depth", |state| configure(state, &[EncodeDepth])),
    ("decode_max_depth", |state| configure(state, &[DecodeDepth])),
    ("encode_number_precision", |state| configure(state, &[Precision])),
    ("encode_keep_buffer", |state| configure(state, &[KeepBuffer])),
    ("encode_invalid_numbers", |state| configure(state, &[EncodeInvalid])),
    ("decode_invalid_numbers", |state| configure(state, &[DecodeInvalid])),
    ("decode_array_with_array_mt", |state| configure(state, &[MarkArrays])),
];

pub enum InvalidNumbers {
    Refuse,
    Write,
    Null,
}

/// In the order of [`Setting`].
#[derive(Clone, Copy)]
pub struct Settings([i32; 10]);

impl Settings {
    const DEFAULT: Self = Self([0, 2, 10, 1000, 1000, numbers::PRECISION as i32, 1, 0, 1, 0]);

    pub fn create(state: &mut LuaState) -> Val {
        Val::Userdata(state.gc.alloc_userdata(Userdata::new(Box::new(Self::DEFAULT))))
    }

    fn shared(state: &mut LuaState) -> Option<&mut Self> {
        let Val::Userdata(settings) = *values::upvalues(state).first()? else { return None };
        state.gc.userdata.get_mut(settings)?.downcast_mut()
    }

    pub fn read(state: &mut LuaState) -> Self {
        Self::shared(state).map_or(Self::DEFAULT, |settings| *settings)
    }

    fn get(&self, setting: Setting) -> usize {
        self.0[setting as usize] as usize
    }

    pub fn is_too_sparse(&self, count: i64, length: i64) -> bool {
        let ratio = self.get(SparseRatio) as i64;
        ratio > 0 && length > count * ratio && length > self.get(SparseSafe) as i64
    }

    pub fn converts_sparse(&self) -> bool {
        self.get(SparseConvert) != 0
    }

    pub fn encode_depth(&self) -> usize {
        self.get(EncodeDepth).min(MAX_LUA_DATA_DEPTH)
    }

    pub fn decode_depth(&self) -> usize {
        self.get(DecodeDepth).min(MAX_LUA_DATA_DEPTH)
    }

    pub fn precision(&self) -> usize {
        self.get(Precision)
    }

    pub fn invalid_numbers(&self) -> InvalidNumbers {
        match self.get(EncodeInvalid) {
            0 => InvalidNumbers::Refuse,
            1 => InvalidNumbers::Write,
            _ => InvalidNumbers::Null,
        }
    }

    pub fn decodes_invalid_numbers(&self) -> bool {
        self.get(DecodeInvalid) != 0
    }

    pub fn marks_arrays(&self) -> bool {
        self.get(MarkArrays) != 0
    }
}

/// Sets each setting whose argument is not nil, and returns them all.
#[inline(never)]
fn configure(state: &mut LuaState, settings: &[Setting]) -> LuaResult<u32> {
    args::check(state, args::count(state) <= settings.len(), settings.len() + 1, "found too many arguments")?;
    while args::count(state) < settings.len() {
        state.push(Val::Nil);
    }
    for (at, &setting) in settings.iter().enumerate() {
        if let Some(chosen) = choice(state, at + 1, setting)?
            && let Some(shared) = Settings::shared(state)
        {
            shared.0[setting as usize] = chosen;
        }
        let shown = match (setting.domain(), Settings::read(state).get(setting)) {
            (Domain::Between(..), number) => Val::Num(number as f64),
            (Domain::Words(_), word @ ..2) => Val::Bool(word == 1),
            (Domain::Words(words), word) => values::string(state, words[word].as_bytes()),
        };
        state.push(shown);
    }
    Ok(settings.len() as u32)
}

fn choice(state: &mut LuaState, n: usize, setting: Setting) -> LuaResult<Option<i32>> {
    let problem = match (args::get(state, n), setting.domain()) {
        (Val::Nil, _) => return Ok(None),
        (Val::Bool(on), Domain::Words(_)) => return Ok(Some(on.into())),
        (_, Domain::Words(words)) => {
            let given = args::copy(state, n)?;
            if let Some(word) = words.iter().position(|word| word.as_bytes() == given) {
                return Ok(Some(word as i32));
            }
            return Err(
                state.arg_error(n, &["invalid option '", &String::from_utf8_lossy(&given), "'"].concat())
            );
        }
        (_, Domain::Between(least, most)) => {
            let given = args::int(state, n)? as i32;
            if (least..=most).contains(&given) {
                return Ok(Some(given));
            }
            let (mut from, mut to) = (itoa::Buffer::new(), itoa::Buffer::new());
            ["expected integer between ", from.format(i64::from(least)), " and ", to.format(i64::from(most))]
                .concat()
        }
    };
    // Redis blames the first argument, whichever is out of range.
    Err(state.arg_error(1, &problem))
}
