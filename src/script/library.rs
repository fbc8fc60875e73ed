//! Loading a library: its code runs once, seeing nothing but `redis.register_function` and a few constants.

use core::cell::RefCell;

use rilua::vm::state::LuaState;
use rilua::{LuaResult, Val};

use super::redis::{self, fail};
use super::shebang::{self, Flags};
use super::values::{self, TableRef, arguments, get, next, put_field, put_functions, text};
use super::{Compiled, Limits, Vm, budget, compile, message, reason, retain, sandbox, tables};
use crate::base::limits::MAX_FUNCTIONS;
use crate::base::{Error, Result};

pub struct Function {
    pub name: Vec<u8>,
    pub description: Option<Vec<u8>>,
    pub flags: Flags,
    pub compiled: Compiled,
}

thread_local! {
    /// `None` unless a library is loading.
    static REGISTERED: RefCell<Option<Vec<Function>>> = const { RefCell::new(None) };
}

impl Vm {
    pub fn for_functions(limits: Limits) -> Result<Box<Self>> {
        let mut vm = Self::new(limits)?;
        vm.metered(limits, |state| {
            let (globals, redis) = (values::new_table(state, 0, 1), redis::base_table(state));
            put_functions(state, redis, &[("register_function", register)]);
            put_field(state, globals, "redis", Val::Table(redis));
            put_field(state, state.registry, "loading", Val::Table(globals));
            sandbox::make_strict(state, redis);
            sandbox::make_strict(state, globals);
            tables::freeze(state, globals);
        });
        Ok(vm)
    }

    /// Runs a library's body, and returns the functions that it registers.
    pub fn load_library(&mut self, body: &[u8], limits: Limits) -> Result<Vec<Function>> {
        REGISTERED.set(Some(Vec::new()));
        let outcome = self.metered(limits, |state| {
            let chunk = compile::compile(state, body, "@user_function")
                .map_err(|error| Error::quoting(&[b"ERR Error compiling function: ", &message(&error)]))?;
            exchange_globals(state);
            state.push(chunk);
            let outcome = state.call_function(state.top - 1, 0);
            exchange_globals(state);
            outcome.map_err(|error| {
                Error::quoting(&[b"ERR Error registering functions: ", &reason(state, &error)])
            })
        });
        let functions = REGISTERED.take().unwrap_or_default();
        if outcome.is_err() {
            functions.iter().for_each(|function| self.release(function.compiled));
        }
        outcome?;
        crate::base::check(!functions.is_empty(), "ERR No functions registered")?;
        Ok(functions)
    }
}

/// A function keeps the table of globals that it was made with, so it is the contents that change places.
fn exchange_globals(state: &mut LuaState) {
    let Val::Table(other) = values::field(state, Val::Table(state.registry), "loading") else { return };
    let mut held = Default::default();
    for table in [state.global, other, state.global] {
        if let Some(table) = state.gc.tables.get_mut(table) {
            core::mem::swap(table, &mut held);
        }
    }
}

fn register(state: &mut LuaState) -> LuaResult<u32> {
    let Some(count) = REGISTERED.with_borrow(|functions| functions.as_ref().map(Vec::len)) else {
        return Err(fail(state, "redis.register_function can only be called on FUNCTION LOAD command"));
    };
    let function = read_arguments(state).and_then(|function| {
        let is_same = |other: &Function| other.name == function.name;
        match REGISTERED.with_borrow(|functions| functions.iter().flatten().any(is_same)) {
            _ if !shebang::is_name(&function.name) => Err(&shebang::BAD_NAME["ERR ".len()..]),
            true => Err("Function already exists in the library"),
            false if count == MAX_FUNCTIONS => Err("a store holds at most 10000 functions"),
            false => Ok(function),
        }
    });
    let function = function.map_err(|message| fail(state, message))?;
    retain(state, function.compiled.0);
    REGISTERED.with_borrow_mut(|functions| functions.get_or_insert_default().push(function));
    budget::room(state, 0).map(|()| 0)
}

type Parsed<T> = core::result::Result<T, &'static str>;

fn read_arguments(state: &LuaState) -> Parsed<Function> {
    match *arguments(state) {
        [Val::Table(named)] => read_named(state, named),
        [_] => Err(
            "calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).",
        ),
        [name, callback] => Ok(Function {
            name: text(state, name).ok_or("first argument to redis.register_function must be a string")?,
            compiled: callable(callback)
                .ok_or("second argument to redis.register_function must be a function")?,
            description: None,
            flags: Flags::default(),
        }),
        _ => Err("wrong number of arguments to redis.register_function"),
    }
}

fn callable(value: Val) -> Option<Compiled> {
    matches!(value, Val::Function(_)).then_some(Compiled(value))
}

fn read_named(state: &LuaState, named: TableRef) -> Parsed<Function> {
    let (mut name, mut description, mut compiled, mut flags) = (None, None, None, Flags::default());
    for (key, value) in core::iter::successors(next(state, named, Val::Nil), |it| next(state, named, it.0)) {
        let key =
            text(state, key).ok_or("named argument key given to redis.register_function is not a string")?;
        match &key.to_ascii_lowercase()[..] {
            b"function_name" => {
                let wrong = "function_name argument given to redis.register_function must be a string";
                name = Some(text(state, value).ok_or(wrong)?);
            }
            b"description" => {
                let wrong = "description argument given to redis.register_function must be a string";
                description = Some(text(state, value).ok_or(wrong)?);
            }
            b"callback" => {
                let wrong = "callback argument given to redis.register_function must be a function";
                compiled = Some(callable(value).ok_or(wrong)?);
            }
            b"flags" => flags = read_flags(state, value)?,
            _ => return Err("unknown argument given to redis.register_function"),
        }
    }
    Ok(Function {
        name: name.ok_or("redis.register_function must get a function name argument")?,
        compiled: compiled.ok_or("redis.register_function must get a callback argument")?,
        description,
        flags,
    })
}

fn read_flags(state: &LuaState, list: Val) -> Parsed<Flags> {
    let Val::Table(_) = list else {
        return Err("flags argument to redis.register_function must be a table representing function flags");
    };
    let mut names =
        (1..).map(|index| get(state, list, Val::Num(index.into()))).take_while(|name| !name.is_nil());
    names
        .try_fold(Flags::default(), |flags, name| flags.with(&text(state, name)?.to_ascii_lowercase()))
        .ok_or("unknown flag given")
}
