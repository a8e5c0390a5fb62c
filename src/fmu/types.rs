//! The C types of FMI 2.0.

use std::ffi::{c_char, c_int, c_void};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub enum Status {
    Ok,
    Warning,
    Discard,
    Error,
    Fatal,
    Pending,
}

pub const CO_SIMULATION: c_int = 1;

/// Takes the environment, the instance's name, a status, a category and a printf format.
pub type LogFunction = unsafe extern "C" fn(*mut c_void, *const c_char, Status, *const c_char, *const c_char, ...);

#[repr(C)]
pub struct Callbacks {
    pub logger: Option<LogFunction>,
    pub allocate_memory: *const c_void,
    pub free_memory: *const c_void,
    pub step_finished: *const c_void,
    pub environment: *mut c_void,
}
