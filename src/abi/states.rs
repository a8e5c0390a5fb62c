//! The handles of saved states. Each is null or a boxed [`Snapshot`] that the master owns.

use std::ptr;

use super::{array, check_array, store};
use osiray_fmi::instance::Instance;
use osiray_fmi::state::Snapshot;
use osiray_fmi::types::{Outcome, Status};

const HANDLE: &str = "the place for the state";

pub unsafe fn snapshot<'a>(state: *const Snapshot) -> Result<&'a Snapshot, String> {
    // SAFETY: see the module.
    unsafe { state.as_ref() }.ok_or_else(|| "the state is null".into())
}

/// A handle that is not null is reused, and keeps its value.
pub unsafe fn get(instance: &Instance, handle: *mut *mut Snapshot) -> Outcome {
    check_array(handle, 1, HANDLE)?;
    // SAFETY: see the module.
    unsafe {
        match (*handle).as_mut() {
            Some(earlier) => *earlier = instance.snapshot(),
            None => *handle = Box::into_raw(Box::new(instance.snapshot())),
        }
    }
    Ok(Status::Ok)
}

pub unsafe fn free(handle: *mut *mut Snapshot) -> Outcome {
    // SAFETY: see the module.
    if let Some(handle) = unsafe { handle.as_mut() }.filter(|handle| !handle.is_null()) {
        // SAFETY: the master gives the box up.
        drop(unsafe { Box::from_raw(std::mem::replace(handle, ptr::null_mut())) });
    }
    Ok(Status::Ok)
}

pub unsafe fn size(state: *const Snapshot, size: *mut usize) -> Outcome {
    // SAFETY: see the module; `size` points to one element.
    unsafe { store(size, snapshot(state)?.serialise().len(), "the place for the size") }
}

pub unsafe fn serialise(state: *const Snapshot, buffer: *mut u8, size: usize) -> Outcome {
    // SAFETY: see the module.
    let bytes = unsafe { snapshot(state) }?.serialise();
    check_array(buffer, size, "the buffer")?;
    if size < bytes.len() {
        return Err(format!("the buffer has {size} bytes, and the state needs {}", bytes.len()));
    }
    // SAFETY: the master's buffer has `size` bytes.
    unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(Status::Ok)
}

/// Always makes a new state, since the handle may be uninitialised.
pub unsafe fn deserialise(instance: &Instance, bytes: *const u8, size: usize, handle: *mut *mut Snapshot) -> Outcome {
    check_array(handle, 1, HANDLE)?;
    // SAFETY: the master states the length of its buffer, and `handle` points to one element.
    unsafe {
        let snapshot = instance.deserialise(array(bytes, size, "the buffer")?)?;
        store(handle, Box::into_raw(Box::new(snapshot)), HANDLE)
    }
}
