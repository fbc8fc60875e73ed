//! The globals that a script sees: Lua's own, less all that reaches the host, and read-only.

use rilua::stdlib::{self, StdLib, base};
use rilua::vm::state::LuaState;
use rilua::{LuaError, LuaResult, Val, runtime_error};

use super::compile::compile;
use super::values::{
    self, TableRef, argument, arguments, bytes, field, give, put_field, put_functions, string,
};
use super::{budget, coroutines, libs, tables};

const REMOVED: [&str; 6] = ["print", "dofile", "loadfile", "getfenv", "setfenv", "newproxy"];
/// Lua shows no more of a chunk's name, and each of its functions holds a copy.
const NAME_BYTES: usize = 80;
/// Raising and catching an error takes about this much work.
const ERROR_WORK: usize = 64;

pub fn install(state: &mut LuaState) -> LuaResult<()> {
    stdlib::open_libs_selective(state, StdLib::BASE)?;
    libs::install(state)?;
    budget::install(state);
    coroutines::install(state);
    let globals = state.global;
    REMOVED.iter().for_each(|name| put_field(state, globals, name, Val::Nil));
    put_functions(
        state,
        globals,
        &[
            ("pcall", pcall),
            ("xpcall", xpcall),
            ("rawset", rawset),
            ("setmetatable", setmetatable),
            ("loadstring", loadstring),
            ("load", load),
            ("collectgarbage", collectgarbage),
            ("gcinfo", |state| give(state, Val::Num((budget::used() / 1024) as f64))),
        ],
    );
    make_strict(state, globals);
    Ok(())
}

pub fn freeze(state: &LuaState) {
    tables::freeze(state, state.global);
    state.gc.type_metatables.iter().flatten().for_each(|&meta| tables::freeze(state, meta));
}

/// Makes reading a missing field an error.
pub fn make_strict(state: &mut LuaState, table: TableRef) {
    let meta = values::new_table(state, 0, 1);
    put_functions(state, meta, &[("__index", missing_global)]);
    if let Some(table) = state.gc.tables.get_mut(table) {
        table.set_metatable(Some(meta));
    }
}

fn missing_global(state: &mut LuaState) -> LuaResult<u32> {
    let name = values::text(state, argument(state, 1)).ok_or_else(|| {
        runtime_error("Second argument to luaProtectedTableError must be a string or number")
    })?;
    let name = String::from_utf8_lossy(&name);
    Err(runtime_error(["Script attempted to access nonexistent global variable '", &name, "'"].concat()))
}

/// Charges for an error that was caught, and passes on one that stops the script.
pub fn caught(state: &mut LuaState, error: Val) -> LuaResult<()> {
    budget::spend(state, ERROR_WORK + bytes(state, error).map_or(0, <[u8]>::len) / 4)?;
    budget::room(state, 0)
}

/// As in Redis, the error of a command is caught as its text.
fn pcall(state: &mut LuaState) -> LuaResult<u32> {
    let results = base::lua_pcall(state)?;
    if argument(state, 0) == Val::Bool(false) {
        if let message @ (Val::Str(_) | Val::Num(_)) = field(state, argument(state, 1), "err") {
            state.stack_set(state.base + 1, message);
        }
        caught(state, argument(state, 1))?;
    }
    Ok(results)
}

fn xpcall(state: &mut LuaState) -> LuaResult<u32> {
    let results = base::lua_xpcall(state)?;
    if argument(state, 0) == Val::Bool(false) {
        // A handler that failed leaves its own error and its variables behind.
        state.error_object = None;
        state.close_upvalues(state.base);
        caught(state, argument(state, 1))?;
    }
    Ok(results)
}

fn rawset(state: &mut LuaState) -> LuaResult<u32> {
    match *arguments(state) {
        [Val::Table(table), key, value, ..] => {
            tables::set(state, table, key, value).map_err(|error| unplaced(state, &error))?;
            give(state, Val::Table(table))
        }
        [Val::Table(_), ..] => Err(state.arg_error(arguments(state).len() + 1, "value expected")),
        _ => Err(state.type_error(1, "table")),
    }
}

fn setmetatable(state: &mut LuaState) -> LuaResult<u32> {
    let Val::Table(table) = argument(state, 0) else { return Err(state.type_error(1, "table")) };
    tables::check_writable(table).map_err(|error| unplaced(state, &error))?;
    base::lua_setmetatable(state)
}

/// Keeps rilua from putting the caller's line before an error.
pub fn unplaced(state: &mut LuaState, error: &LuaError) -> LuaError {
    let message = string(state, error.to_string().as_bytes());
    raise(state, message)
}

/// An error that is this value.
pub fn raise(state: &mut LuaState, value: Val) -> LuaError {
    state.error_object = Some(value);
    runtime_error("")
}

fn loadstring(state: &mut LuaState) -> LuaResult<u32> {
    let code = state.check_string(1)?;
    load_text(state, &code, &code)
}

fn load(state: &mut LuaState) -> LuaResult<u32> {
    let reader @ Val::Function(_) = argument(state, 0) else { return Err(state.type_error(1, "function")) };
    let mut code = Vec::new();
    loop {
        state.push(reader);
        state.call_function(state.top - 1, 1)?;
        let piece = state.pop();
        match values::text(state, piece) {
            Some(piece) if !piece.is_empty() => {
                budget::spend(state, 8 + piece.len())?;
                budget::room(state, code.len() + piece.len())?;
                code.extend(piece);
            }
            None if !piece.is_nil() => return refuse(state, b"reader function must return a string"),
            _ => return load_text(state, &code, b"=(load)"),
        }
    }
}

fn load_text(state: &mut LuaState, code: &[u8], default_name: &[u8]) -> LuaResult<u32> {
    let name = state.opt_string(2)?;
    let name = name.as_deref().unwrap_or(default_name);
    match compile(state, code, &String::from_utf8_lossy(&name[..name.len().min(NAME_BYTES)])) {
        Ok(function) => give(state, function),
        Err(error) => refuse(state, &super::message(&error)),
    }
}

fn refuse(state: &mut LuaState, message: &[u8]) -> LuaResult<u32> {
    let message = string(state, message);
    caught(state, message)?;
    state.push(Val::Nil);
    state.push(message);
    Ok(2)
}

/// The collector cannot be stopped or tuned, since all scripts share it.
fn collectgarbage(state: &mut LuaState) -> LuaResult<u32> {
    let result = match state.opt_string(1)?.as_deref().unwrap_or(b"collect") {
        b"collect" => budget::collect(state).map(|()| Val::Num(0.0))?,
        b"step" => budget::collect(state).map(|()| Val::Bool(true))?,
        b"count" => Val::Num(budget::used() as f64 / 1024.0),
        b"stop" | b"restart" => Val::Num(0.0),
        b"setpause" | b"setstepmul" => Val::Num(200.0),
        other => {
            return Err(
                state.arg_error(1, &["invalid option '", &String::from_utf8_lossy(other), "'"].concat())
            );
        }
    };
    give(state, result)
}
