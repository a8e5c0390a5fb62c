//! Messages to the master.

use std::ffi::{CStr, CString, c_void};

use super::types::{LogFunction, Status};

pub const WARNING_CATEGORY: &CStr = c"logStatusWarning";
pub const ERROR_CATEGORY: &CStr = c"logStatusError";

#[derive(Clone)]
pub struct Logger {
    pub function: Option<LogFunction>,
    pub environment: *mut c_void,
    pub instance_name: CString,
}

impl Logger {
    /// Warnings and errors are not debug output, so they are given whether or not the master has logging on.
    pub fn log(&self, status: Status, message: &str) {
        let Some(function) = self.function else { return };
        let category = if status == Status::Warning { WARNING_CATEGORY } else { ERROR_CATEGORY };
        // The message is a printf format, in which FMI also gives `#` a meaning.
        let format = message.replace('%', "%%").replace('#', "##").replace(char::is_control, " ");
        let format = CString::new(format).unwrap_or_default();
        // SAFETY: the master gave us this function and environment, and the format takes no arguments.
        unsafe { function(self.environment, self.instance_name.as_ptr(), status, category.as_ptr(), format.as_ptr()) };
    }
}
