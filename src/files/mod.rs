//! Traces and point clouds on disk. The sensor itself never uses this.

pub mod clouds;
mod detect;
mod formats;
mod output;
mod replay;
mod trace;

use std::{fmt::Display, path::Path};

pub use detect::{TraceKind, detect_kind};
pub use formats::Format;
pub use output::{Output, create_file};
pub use replay::{Event, Replay, Summary};
pub use trace::{TraceReader, write_frame};

/// A file that cannot be read or written, or whose content is of no use. The message names the file.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct FileError(pub String);

impl FileError {
    pub fn new(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }

    pub fn no_frame(path: &Path, scans: u64, frame: u64) -> Self {
        Self::new(path, format_args!("has {scans} scans, counted from 0, so there is no --frame {frame}"))
    }
}

/// Names the file in any error.
pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError::new(path, cause))
    }
}
