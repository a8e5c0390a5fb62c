//! An allocator that counts for each thread, so that tests can run side by side.

#![allow(unsafe_code, reason = "it is an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes in use, and the most that have been.
    static BYTES: Cell<[isize; 2]> = const { Cell::new([0; 2]) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    let [now, peak] = BYTES.get();
    BYTES.set([now + change, peak.max(now + change)]);
}

// SAFETY: each call goes on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn used_bytes() -> isize {
    BYTES.get()[0]
}

/// The most that was in use during `work`, beyond what was before.
pub fn peak_bytes(work: impl FnOnce()) -> isize {
    let before = used_bytes();
    BYTES.set([before; 2]);
    work();
    BYTES.get()[1] - before
}
