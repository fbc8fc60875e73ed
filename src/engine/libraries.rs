//! Where the libraries of FUNCTION LOAD are stored: a hash from name to code, in the database that no client can
//! select. Logs and snapshots hold it like any key, so the build without Lua keeps it too.

use super::Engine;
use crate::base::limits::DATABASES;
use crate::keyspace::Keyspace;

pub const KEY: &[u8] = b"functions";

impl Engine {
    /// Changes to the libraries are not announced.
    pub(super) fn with_libraries<T>(&mut self, action: impl FnOnce(&mut Keyspace) -> T) -> T {
        self.keyspace.select(DATABASES);
        let classes = core::mem::take(&mut self.keyspace.notices.classes);
        let result = action(&mut self.keyspace);
        self.keyspace.notices.classes = classes;
        result
    }

    pub(super) fn remove_libraries(&mut self) {
        self.with_libraries(|db| db.slot(KEY).remove());
        self.forget_functions();
    }

    /// A commit that changes the libraries holds their key. Any other that does costs only a compilation.
    pub(super) fn follow_libraries(&mut self, _commit: &[u8]) {
        #[cfg(feature = "lua")]
        if self.scripts.registry.is_some() && _commit.windows(KEY.len()).any(|bytes| bytes == KEY) {
            self.forget_functions();
        }
    }

    /// Drops what was compiled from the stored libraries, which have changed.
    pub(super) fn forget_functions(&mut self) {
        #[cfg(feature = "lua")]
        {
            self.scripts.registry = None;
        }
    }
}
