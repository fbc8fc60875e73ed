//! The bytes that are allocated, which is how a script's memory is measured. The wasm's allocator keeps the count.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn allocated() -> usize {
    ALLOCATED.load(Relaxed)
}

/// Does nothing in the build without Lua.
#[inline(always)]
pub fn count(added: usize, removed: usize) {
    if cfg!(feature = "lua") {
        ALLOCATED.store(allocated().wrapping_add(added).wrapping_sub(removed), Relaxed);
    }
}
