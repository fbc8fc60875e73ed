//! How `redis.call` reaches the store. rilua's native functions carry no context, so it is lent for each run.

use core::cell::Cell;
use core::ptr::NonNull;

use crate::protocol::{Format, Reply};

/// The store, as a running script sees it.
pub trait Host {
    /// Runs a command and writes its reply. Returns the work that it took beyond its bytes, or why the script
    /// must stop.
    fn call(&mut self, words: &[&[u8]], out: &mut Reply) -> Result<usize, &'static str>;

    fn has_command(&self, words: &[&[u8]]) -> bool;
}

pub struct Session<'a> {
    pub host: &'a mut dyn Host,
    /// For commands' replies, in the protocol that the script has chosen.
    pub replies: &'a mut Reply,
}

thread_local! {
    static CURRENT: Cell<Option<NonNull<Session<'static>>>> = const { Cell::new(None) };
}

/// Makes `session` what [`with`] finds while `run` runs.
pub fn lend<T>(session: &mut Session, run: impl FnOnce() -> T) -> T {
    struct Loan;
    impl Drop for Loan {
        fn drop(&mut self) {
            CURRENT.set(None);
        }
    }
    session.replies.format = Format::Resp2;
    let _loan = Loan;
    CURRENT.set(Some(NonNull::from(session).cast()));
    run()
}

/// `None` outside a script, as when a library loads.
#[inline]
pub fn with<T>(action: impl FnOnce(&mut Session) -> T) -> Option<T> {
    let mut session = CURRENT.take()?;
    // SAFETY: `lend` holds the only other borrow, and clears the pointer before that ends. It is taken out while
    // in use, so there is never a second reference, and `action` works for any lifetime, so it can keep none.
    let result = action(unsafe { session.as_mut() });
    CURRENT.set(Some(session));
    Some(result)
}
