//! What can go wrong with a file.

use std::error::Error;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// A choice of the caller's that an error is about. A program can name its own option for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    /// The channel of an MCAP file.
    Channel,
    /// Whether a trace holds SensorView or GroundTruth.
    InputType,
    /// The number of a scan.
    Frame,
    /// KITTI's calibration file.
    Calibration,
    /// The Python that starts jobs on a cluster.
    Python,
    /// The name of an output.
    Output,
    /// Whether to add a merged cloud.
    Merge,
}

/// What kind of fault a [`FileError`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileErrorKind {
    /// It cannot be opened, read or written.
    Io(io::ErrorKind),
    /// What the file holds is damaged or of no use.
    Content,
    /// This parameter is missing, or does not fit the file.
    Parameter(Parameter),
}

/// A file that cannot be read or written, or whose content is of no use.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    /// The file, or the name of a stream.
    pub path: PathBuf,
    /// What kind of fault it is.
    pub kind: FileErrorKind,
    /// The fault in words.
    pub cause: String,
}

/// A parameter that is missing or wrong.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct ParameterError {
    /// Which one it is.
    pub parameter: Parameter,
    /// The fault in words.
    pub cause: String,
}

impl Parameter {
    /// An error about this parameter.
    pub fn error(self, cause: impl Display) -> ParameterError {
        ParameterError { parameter: self, cause: cause.to_string() }
    }
}

impl FileError {
    /// A fault in a file's content.
    pub fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.into(), kind: FileErrorKind::Content, cause: cause.to_string() }
    }

    /// Any error, under the name of the file that it arose in.
    pub fn of(path: &Path, cause: impl Into<Box<dyn Error>>) -> Self {
        let cause = cause.into();
        let kind = if let Some(error) = cause.downcast_ref::<io::Error>() {
            // Decoders report damage as these.
            let is_damage = matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof);
            if is_damage { FileErrorKind::Content } else { FileErrorKind::Io(error.kind()) }
        } else if let Some(error) = cause.downcast_ref::<ParameterError>() {
            FileErrorKind::Parameter(error.parameter)
        } else {
            cause.downcast_ref::<Self>().map_or(FileErrorKind::Content, |inner| inner.kind)
        };
        Self { kind, ..Self::new(path, cause) }
    }

    /// The file has fewer scans than the one that was asked for needs.
    pub fn no_frame(path: &Path, scans: u64, frame: u64) -> Self {
        Self::of(
            path,
            Parameter::Frame.error(format_args!("has {scans} scans, counted from 0, so there is no scan {frame}")),
        )
    }
}

/// Names the file in any error.
pub trait InFile<T> {
    /// See [`FileError::of`].
    fn in_file(self, path: &Path) -> Result<T, FileError>;
}

impl<T, E: Into<Box<dyn Error>>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError::of(path, cause))
    }
}
