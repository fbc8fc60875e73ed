//! The libraries that Redis adds to Lua, and bounded replacements for standard functions.

use rilua::LuaResult;
use rilua::vm::state::LuaState;

pub fn install(_: &mut LuaState) -> LuaResult<()> {
    Ok(())
}
