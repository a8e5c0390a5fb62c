//! Messages to the master.

use std::ffi::{CStr, CString, c_void};

use super::types::{LogFormat, LogMessage, Status};

pub const WARNING_CATEGORY: &CStr = c"logStatusWarning";
pub const ERROR_CATEGORY: &CStr = c"logStatusError";

#[derive(Clone)]
pub enum Callback {
    /// With the instance's name.
    Format(LogFormat, CString),
    Message(LogMessage),
}

#[derive(Clone)]
pub struct Logger {
    pub callback: Option<Callback>,
    pub environment: *mut c_void,
}

impl Logger {
    /// Warnings and errors are not debug output, so they are given whether or not the master has logging on.
    pub fn log(&self, status: Status, message: &str) {
        let category = if status == Status::Warning { WARNING_CATEGORY } else { ERROR_CATEGORY }.as_ptr();
        // FMI takes `#r1#` for the name of a variable.
        let message = message.replace('#', "##").replace(char::is_control, " ");
        let c_string = |text| CString::new(text).unwrap_or_default();
        match &self.callback {
            None => {}
            // SAFETY: the master gave us this function and environment, and the format takes no arguments.
            Some(Callback::Format(log, name)) => unsafe {
                log(self.environment, name.as_ptr(), status, category, c_string(message.replace('%', "%%")).as_ptr());
            },
            // SAFETY: the master gave us this function and environment.
            Some(Callback::Message(log)) => unsafe {
                log(self.environment, status, category, c_string(message).as_ptr());
            },
        }
    }
}
