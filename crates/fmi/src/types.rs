//! The versions of FMI, and their C types.

use std::ffi::{c_char, c_int, c_void};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fmi {
    V2 = 2,
    V3 = 3,
}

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

/// The error is a message for the log.
pub type Outcome = Result<Status, String>;

pub type Text = *const c_char;

pub const CO_SIMULATION: c_int = 1;

/// FMI 2's: takes the environment, the instance's name, a status, a category and a printf format.
pub type LogFormat = unsafe extern "C" fn(*mut c_void, Text, Status, Text, Text, ...);

/// FMI 3's: takes the environment, a status, a category and a message.
pub type LogMessage = unsafe extern "C" fn(*mut c_void, Status, Text, Text);

/// Of FMI 2.
#[repr(C)]
pub struct Callbacks {
    pub logger: Option<LogFormat>,
    pub allocate_memory: *const c_void,
    pub free_memory: *const c_void,
    pub step_finished: *const c_void,
    pub environment: *mut c_void,
}
