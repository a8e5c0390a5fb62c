//! Traces and point clouds, on disk and live. The sensor itself never uses this.

#![warn(missing_docs)]
pub mod clouds;
mod error;
mod formats;
mod merge;
mod output;
mod output_scan;
mod output_spec;
mod replay;
mod trace;

use std::path::Path;

pub use error::{FileError, FileErrorKind, InFile, Parameter, ParameterError};
pub use formats::{Compression, Format};
pub use osiray_sensor::osi::write_frame;
pub use output::{Output, Recorder};
pub use output_spec::{MERGED, OutputSpec, Recording};
pub use replay::{Event, Replay, Summary};
pub use trace::{Origin, Trace, TraceKind, TraceReader, TraceSelection, decode_detections};
// These serve osiray's own tools.
#[doc(hidden)]
pub use {
    formats::{BAG_FILES, check_bag_is_ours, is_signed},
    output::{BUSY, Draft, frame_of, real_path},
    trace::unpacked_name,
};

/// Whether a path has this ending, in any letter case.
#[doc(hidden)]
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}
