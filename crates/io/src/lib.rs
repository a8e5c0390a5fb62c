//! Traces and point clouds, on disk and live. The sensor itself never uses this.

pub mod clouds;
mod formats;
mod merge;
mod output;
mod replay;
mod sweep;
mod target;
mod trace;

use std::{fmt::Display, path::Path};

pub use formats::{BAG_FILES, Compression, Format};
pub use formats::{check_bag_is_ours, is_signed};
pub use output::{BUSY, frame_of, real_path};
pub use output::{Draft, Output, Recorder};
pub use replay::{Event, Replay, Summary};
pub use target::{MERGED, Recording, Target};
pub use trace::{Choice, Origin, Trace, TraceKind, TraceReader, decode_detections, unpacked_name, write_frame};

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

/// In any letter case.
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}
