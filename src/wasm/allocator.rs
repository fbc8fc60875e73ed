//! The global allocator: small blocks in pages of one size each, and the rest in talc.
//!
//! talc alone rounds a 47-byte entry up to 64 bytes. A page gives it 48, and goes back to talc once it is
//! empty, so memory can pass from one size to another.

use core::alloc::{GlobalAlloc, Layout};
use core::arch::wasm32::{memory_grow, memory_size};
use core::cell::Cell;
use core::ptr::{NonNull, null_mut};

use talc::base::Talc;
use talc::base::binning::{Binning, linear_extent_then_linearly_divided_exponential_binning};
use talc::cell::TalcSyncCell;
use talc::source::Source;

use crate::base::{SMALL_BLOCK, heap};

const WASM_PAGE: usize = 65536;
const LARGE_MEMORY: usize = 96 * 1024 * 1024;
const PAGE: usize = 4096;
const STEP: usize = 8;
/// Four bytes short, for talc's tag, so that pages lie edge to edge.
const PAGE_LAYOUT: Layout = match Layout::from_size_align(PAGE - 4, PAGE) {
    Ok(layout) => layout,
    Err(_) => panic!(),
};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    large: TalcSyncCell::new_wasm(Growth { end: None }),
    open: [const { Cell::new(null_mut()) }; SMALL_BLOCK / STEP],
};

/// The start of a page. Its blocks follow.
#[repr(C, align(8))]
struct Page {
    /// Each free block starts with a pointer to the next.
    free: *mut u8,
    used: usize,
    previous: *mut Page,
    next: *mut Page,
}

struct Allocator {
    large: TalcSyncCell<Growth, FineBins>,
    /// For each block size, the list of pages that have a free block.
    open: [Cell<*mut Page>; SMALL_BLOCK / STEP],
}

// SAFETY: the module is built without atomics, so it has one thread.
unsafe impl Sync for Allocator {}

impl Allocator {
    #[inline]
    fn list_for(&self, layout: Layout) -> Option<&Cell<*mut Page>> {
        if layout.align() <= STEP { self.open.get((layout.size() - 1) / STEP) } else { None }
    }

    #[cold]
    fn new_page(&self, block: usize) -> *mut Page {
        // SAFETY: the layout is not empty, and the header and every block lie inside it.
        unsafe {
            let page = self.large.alloc(PAGE_LAYOUT);
            if !page.is_null() {
                let mut free = null_mut();
                for index in (0..(PAGE_LAYOUT.size() - size_of::<Page>()) / block).rev() {
                    let at = page.add(size_of::<Page>() + index * block);
                    at.cast::<*mut u8>().write(free);
                    free = at;
                }
                page.cast::<Page>().write(Page { free, used: 0, previous: null_mut(), next: null_mut() });
            }
            page.cast()
        }
    }
}

/// # Safety
/// `page` is on `list`.
unsafe fn unlink(list: &Cell<*mut Page>, page: &Page) {
    // SAFETY: the neighbours of a page on a list are null or on that list.
    unsafe {
        match page.previous.as_mut() {
            Some(previous) => previous.next = page.next,
            None => list.set(page.next),
        }
        if let Some(next) = page.next.as_mut() {
            next.previous = page.previous;
        }
    }
}

// SAFETY: a layout always picks the same list, or talc, so a block goes back where it came from. A page is
// on its list exactly while it has a free block, and is found from a block by its alignment.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        heap::count(layout.size(), 0);
        // SAFETY: see above.
        unsafe {
            let Some(list) = self.list_for(layout) else { return self.large.alloc(layout) };
            if list.get().is_null() {
                list.set(self.new_page(layout.size().next_multiple_of(STEP)));
            }
            let Some(page) = list.get().as_mut() else { return null_mut() };
            let block = page.free;
            page.free = block.cast::<*mut u8>().read();
            page.used += 1;
            if page.free.is_null() {
                unlink(list, page);
            }
            block
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        heap::count(0, layout.size());
        // SAFETY: see above.
        unsafe {
            let Some(list) = self.list_for(layout) else { return self.large.dealloc(block, layout) };
            let start = block.map_addr(|address| address & !(PAGE - 1)).cast::<Page>();
            let page = &mut *start;
            if page.free.is_null() {
                (page.previous, page.next) = (null_mut(), list.replace(start));
                if let Some(next) = page.next.as_mut() {
                    next.previous = start;
                }
            }
            block.cast::<*mut u8>().write(page.free);
            page.free = block;
            page.used -= 1;
            // The last page of a size stays, so that one block coming and going does not build it each time.
            if page.used == 0 && !(page.previous.is_null() && page.next.is_null()) {
                unlink(list, page);
                self.large.dealloc(start.cast(), PAGE_LAYOUT);
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the new size, and the copy fits both blocks.
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            if self.list_for(layout).is_none() && self.list_for(resized).is_none() {
                heap::count(size, layout.size());
                return self.large.realloc(block, layout, size);
            }
            let moved = self.alloc(resized);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// Eight free lists for each doubling of size. A request passes over the list of its own size, so with talc's
/// two, churn left holes of two fifths of the data.
struct FineBins;

impl Binning for FineBins {
    type AvailabilityBitField = [u32; 6];

    fn size_to_bin(size: usize) -> u32 {
        linear_extent_then_linearly_divided_exponential_binning::<8, 2>(size)
    }
}

/// Grows the memory in steps. What is grown is never given back, so they are small at first. In a large memory
/// each one makes V8 collect its whole heap, so there they are few.
#[derive(Debug)]
struct Growth {
    end: Option<NonNull<u8>>,
}

// SAFETY: `acquire` does not allocate.
unsafe impl Source for Growth {
    fn acquire<B: Binning>(talc: &mut Talc<Self, B>, layout: Layout) -> Result<(), ()> {
        let step = memory_size::<0>() / if memory_size::<0>() < LARGE_MEMORY / WASM_PAGE { 64 } else { 8 };
        let pages = (layout.size() + layout.align() + 1024).div_ceil(WASM_PAGE).max(step);
        let first = memory_grow::<0>(pages);
        let end = first.checked_add(pages).and_then(|last| last.checked_mul(WASM_PAGE)).ok_or(())?;
        // SAFETY: nothing else grows the memory, so the new pages are ours and follow the old ones.
        talc.source.end = unsafe {
            match talc.source.end {
                Some(old_end) => Some(talc.extend(old_end, end as *mut u8)),
                None => talc.claim((first * WASM_PAGE) as *mut u8, pages * WASM_PAGE),
            }
        };
        talc.source.end.map(drop).ok_or(())
    }
}
