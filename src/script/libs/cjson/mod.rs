//! `cjson`: Lua values to JSON and back.

mod decode;
mod encode;
pub mod lexer;
mod settings;

use super::values::{self, LuaResult, LuaState, TableRef, Val};

const NULL: Val = Val::LightUserdata(0);
/// A table whose metatable has this field is an array, even when it is empty.
const ARRAY_MARK: &str = "__is_cjson_array";
/// About the memory of one `cjson` table and its functions.
const LIBRARY_BYTES: usize = 2048;

pub fn install(state: &mut LuaState) {
    let library = values::library(state, "cjson", &[]);
    fill(state, library);
}

/// `cjson.new()`: the library again, with settings of its own.
fn new(state: &mut LuaState) -> LuaResult<u32> {
    values::afford(state, LIBRARY_BYTES)?;
    let library = values::push_table(state)?;
    fill(state, library);
    Ok(1)
}

fn fill(state: &mut LuaState, library: TableRef) {
    let shared = [settings::Settings::create(state)];
    let functions: &values::Functions =
        &[("encode", encode::encode), ("decode", decode::decode), ("new", new)];
    for &(name, function) in functions.iter().chain(settings::FUNCTIONS) {
        let function = values::closure(state, function, &shared);
        values::put_field(state, library, name, function);
    }
    values::put_field(state, library, "null", NULL);
    values::put_name(state, library, "cjson", "2.1.0");
}
