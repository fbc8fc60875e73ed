//! The `redis` table.

use rilua::vm::state::LuaState;
use rilua::{LuaError, LuaResult, Val};
use smallvec::SmallVec;

use super::budget::{self, BYTES_PER_UNIT};
use super::libs;
use super::sandbox::raise;
use super::values::{self, TableRef, arguments, bytes, give, put_field, put_functions, string, wrapped};
use super::{convert, host, sha1_hex};
use crate::base::float;
use crate::protocol::Format;
use crate::protocol::frame::ArgList;

/// What a quick command takes.
const CALL_WORK: usize = 64;
const NUMBERS: [(&str, u32); 5] = [
    ("LOG_DEBUG", 0),
    ("LOG_VERBOSE", 1),
    ("LOG_NOTICE", 2),
    ("LOG_WARNING", 3),
    ("REDIS_VERSION_NUM", 0x07_02_00),
];
const REPLICATION: [(&str, u32); 5] =
    [("REPL_NONE", 0), ("REPL_AOF", 1), ("REPL_SLAVE", 2), ("REPL_REPLICA", 2), ("REPL_ALL", 3)];

/// The part that a library has while it loads.
pub fn base_table(state: &mut LuaState) -> TableRef {
    let table = values::new_table(state, 0, 32);
    NUMBERS.iter().for_each(|&(name, number)| put_field(state, table, name, Val::Num(number.into())));
    let version = string(state, b"7.2.0");
    put_field(state, table, "REDIS_VERSION", version);
    put_functions(state, table, &[("log", log), ("setresp", setresp)]);
    table
}

pub fn full_table(state: &mut LuaState) -> TableRef {
    let table = base_table(state);
    REPLICATION.iter().for_each(|&(name, number)| put_field(state, table, name, Val::Num(number.into())));
    put_functions(
        state,
        table,
        &[
            ("call", call),
            ("pcall", |state| run_command(state).and_then(|(reply, _)| give(state, reply))),
            ("sha1hex", sha1hex),
            ("error_reply", error_reply),
            ("status_reply", status_reply),
            ("set_repl", set_repl),
            ("acl_check_cmd", acl_check_cmd),
            ("replicate_commands", |state| give(state, Val::Bool(true))),
            ("breakpoint", |state| give(state, Val::Bool(false))),
            ("debug", |_| Ok(0)),
        ],
    );
    table
}

fn error_table(state: &mut LuaState, message: &[u8]) -> Val {
    let message = string(state, message);
    wrapped(state, "err", message)
}

/// Raises an error as a command would.
pub fn fail(state: &mut LuaState, message: &str) -> LuaError {
    let error = error_table(state, ["ERR ", message].concat().as_bytes());
    raise(state, error)
}

/// Calls `action` with the arguments as a command's words. Strings are not copied.
#[inline]
fn with_words<T>(state: &LuaState, action: impl FnOnce(&[&[u8]]) -> T) -> Result<T, &'static str> {
    let mut numbers = SmallVec::<[float::Text; 8]>::new();
    for argument in arguments(state) {
        match *argument {
            Val::Num(number) => numbers.push(float::Text::new(number)),
            Val::Str(_) => {}
            _ => return Err("Lua redis lib command arguments must be strings or integers"),
        }
    }
    let (mut numbers, mut words) = (numbers.iter(), ArgList::new());
    for &argument in arguments(state) {
        words.push(bytes(state, argument).or_else(|| Some(numbers.next()?.as_bytes())).unwrap_or_default());
    }
    if words.is_empty() {
        return Err("Please specify at least one argument for this redis lib call");
    }
    Ok(action(&words))
}

/// The reply, and whether it is an error.
fn run_command(state: &mut LuaState) -> LuaResult<(Val, bool)> {
    budget::checkpoint(state)?;
    let outcome = host::with(|session| {
        let ran = with_words(state, |words| {
            let sent: u64 = words.iter().map(|word| (word.len() / BYTES_PER_UNIT + 4) as u64).sum();
            let work = budget::outside(|| {
                session.replies.clear();
                session.host.call(words, session.replies)
            });
            work.map(|work| work.saturating_add(usize::try_from(sent).unwrap_or(usize::MAX)))
        });
        let mut reply = session.replies.as_bytes();
        match ran {
            Ok(Ok(work)) => {
                budget::spend(state, work.saturating_add(CALL_WORK + reply.len() / BYTES_PER_UNIT))?
            }
            Ok(Err(reason)) => budget::stop(state, reason)?,
            Err(message) => return Ok((error_table(state, ["ERR ", message].concat().as_bytes()), true)),
        }
        let is_error = reply.first() == Some(&b'-');
        Ok((convert::to_lua(state, &mut reply)?, is_error))
    });
    outcome.unwrap_or_else(|| Err(fail(state, "commands can only be called inside a script invocation")))
}

fn call(state: &mut LuaState) -> LuaResult<u32> {
    match run_command(state)? {
        (error, true) => Err(raise(state, error)),
        (reply, false) => give(state, reply),
    }
}

/// There are no users, so every command that exists is allowed.
fn acl_check_cmd(state: &mut LuaState) -> LuaResult<u32> {
    match with_words(state, |words| host::with(|session| session.host.has_command(words))) {
        Ok(Some(true)) => give(state, Val::Bool(true)),
        Ok(_) => Err(fail(state, "Invalid command passed to redis.acl_check_cmd()")),
        Err(message) => Err(fail(state, message)),
    }
}

fn sha1hex(state: &mut LuaState) -> LuaResult<u32> {
    let [value] = *arguments(state) else { return Err(fail(state, "wrong number of arguments")) };
    let text = values::text(state, value).unwrap_or_default();
    budget::spend(state, CALL_WORK + text.len() / 2)?;
    let digest = string(state, &sha1_hex(&text));
    give(state, digest)
}

const WRONG_ARGUMENTS: &[u8] = b"ERR wrong number or type of arguments";

fn error_reply(state: &mut LuaState) -> LuaResult<u32> {
    let text = if let [value] = *arguments(state) { bytes(state, value) } else { None };
    let text = crate::base::Error::excerpt(text.unwrap_or(WRONG_ARGUMENTS), usize::MAX);
    let text = text.strip_prefix(b"-").unwrap_or(text);
    let (code, mut rest) = match text.iter().position(|&byte| byte == b' ') {
        Some(space) => (&text[..space], &text[space + 1..]),
        None => (&b"ERR"[..], text),
    };
    while let [b'\r' | b'\n', inner @ ..] | [inner @ .., b'\r' | b'\n'] = rest {
        rest = inner;
    }
    let message = [code, rest].join(&b' ');
    budget::spend(state, message.len() / 4)?;
    budget::room(state, message.len())?;
    let error = error_table(state, &message);
    give(state, error)
}

fn status_reply(state: &mut LuaState) -> LuaResult<u32> {
    let reply = match *arguments(state) {
        [status @ Val::Str(_)] => wrapped(state, "ok", status),
        _ => error_table(state, WRONG_ARGUMENTS),
    };
    give(state, reply)
}

fn setresp(state: &mut LuaState) -> LuaResult<u32> {
    let format = match (arguments(state).len(), libs::integer(state, 1)) {
        (1, Ok(2)) => Format::Resp2,
        (1, Ok(3)) => Format::Resp3,
        (1, _) => return Err(fail(state, "RESP version must be 2 or 3.")),
        _ => return Err(fail(state, "redis.setresp() requires one argument.")),
    };
    host::with(|session| session.replies.format = format);
    Ok(0)
}

/// Every write goes to the store's log, whatever is chosen.
fn set_repl(state: &mut LuaState) -> LuaResult<u32> {
    match (arguments(state).len(), libs::integer(state, 1).unwrap_or(0)) {
        (1, 0..=3) => Ok(0),
        (1, _) => {
            Err(fail(state, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE."))
        }
        _ => Err(fail(state, "redis.set_repl() requires one argument.")),
    }
}

/// The engine has no log of text, so this only checks its arguments.
fn log(state: &mut LuaState) -> LuaResult<u32> {
    match (arguments(state).len(), libs::integer(state, 1)) {
        (..2, _) => Err(fail(state, "redis.log() requires two arguments or more.")),
        (_, Ok(0..=3)) => Ok(0),
        (_, Ok(_)) => Err(fail(state, "Invalid log level.")),
        _ => Err(fail(state, "First argument must be a number (log level).")),
    }
}
