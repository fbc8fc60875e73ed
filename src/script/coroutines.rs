//! rilua's coroutines, made to share their resumer's budget and depth of calls.

use rilua::error::chunkid;
use rilua::stdlib::coroutine::{co_create, co_resume, co_running, co_status, co_yield};
use rilua::vm::closure::{Closure, RustClosure};
use rilua::vm::state::{LuaState, MAXCCALLS};
use rilua::{LuaResult, Val, runtime_error};

use super::budget;
use super::sandbox::{caught, raise};
use super::values::{Frame, argument, arguments, bytes, give, new_table, put_field, put_functions, string};

const RESUME_WORK: usize = 32;

pub fn install(state: &mut LuaState) {
    let library = new_table(state, 0, 8);
    put_functions(
        state,
        library,
        &[
            ("create", co_create),
            ("resume", resume),
            ("running", co_running),
            ("status", co_status),
            ("wrap", wrap),
            ("yield", co_yield),
        ],
    );
    put_field(state, state.global, "coroutine", Val::Table(library));
}

fn resume(state: &mut LuaState) -> LuaResult<u32> {
    let Val::Thread(thread) = argument(state, 0) else { return co_resume(state) };
    if state.call_depth + 2 >= MAXCCALLS {
        return Err(runtime_error("C stack overflow"));
    }
    // Switching closes and reopens each open variable, with a search for each.
    let open = state.open_upvalues.len();
    budget::spend(state, (RESUME_WORK + arguments(state).len()).saturating_add(open.saturating_mul(open)))?;
    if let Some(thread) = state.gc.threads.get_mut(thread) {
        (thread.hook, thread.call_depth) = (state.hook.clone(), state.call_depth + 2);
    }
    let results = co_resume(state)?;
    if let Some(thread) = state.gc.threads.get(thread) {
        state.hook = thread.hook.clone();
    }
    if argument(state, 0) == Val::Bool(false) {
        caught(state, argument(state, 1))?;
    }
    Ok(results)
}

fn wrap(state: &mut LuaState) -> LuaResult<u32> {
    co_create(state)?;
    let mut wrapper = RustClosure::new(resume_wrapped, "");
    wrapper.upvalues.push(state.pop());
    let wrapper = state.gc.alloc_closure(Closure::Rust(wrapper));
    give(state, Val::Function(wrapper))
}

fn resume_wrapped(state: &mut LuaState) -> LuaResult<u32> {
    let Val::Function(wrapper) = state.stack_get(state.base - 1) else { return Ok(0) };
    let Some(Closure::Rust(wrapper)) = state.gc.closures.get(wrapper) else { return Ok(0) };
    state.push(wrapper.upvalues[0]);
    state.stack[state.base..state.top].rotate_right(1);
    let results = resume(state)?;
    if argument(state, 0).is_truthy() {
        return Ok(results - 1);
    }
    let mut error = argument(state, 1);
    if let (Some(text), Some(caller)) = (bytes(state, error), Frame::at(state, state.ci - 1)) {
        let (source, mut digits) = (chunkid(&caller.proto.source), itoa::Buffer::new());
        let placed = [source.as_bytes(), b":", digits.format(caller.line()).as_bytes(), b": ", text].concat();
        error = string(state, &placed);
    }
    Err(raise(state, error))
}
