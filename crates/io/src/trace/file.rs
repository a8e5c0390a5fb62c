//! Trace files that are read from start to end: binary or text, plain or compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};

use super::osi::Frames;
use super::text::TextFrames;
use super::{FrameSource, TraceKind};
use crate::has_ending;

/// The memory that unpacking may take. `xz -9` needs a quarter of it.
const MAX_UNPACKING_BYTES: u64 = 1 << 28;
const BUFFER_BYTES: usize = 1 << 16;

fn is_packed(path: &Path) -> bool {
    has_ending(path, "xz") || has_ending(path, "lzma")
}

/// Whether it is named like a trace that is not MCAP.
pub fn is_plain_trace(path: &Path) -> bool {
    has_ending(path, "osi") || has_ending(path, "txth") || is_packed(path)
}

/// `drive.osi` for `drive.osi.xz`, and for `drive.xz`.
pub fn unpacked_name(path: &Path) -> PathBuf {
    match path.with_extension("") {
        _ if !is_packed(path) => path.into(),
        inner if is_plain_trace(&inner) => inner,
        _ => path.with_extension("osi"),
    }
}

/// `stated` is what it holds, if the user says so.
pub(super) fn frames(path: &Path, file: File, stated: Option<TraceKind>) -> io::Result<Box<dyn FrameSource>> {
    let mut bytes: Box<dyn BufRead> = Box::new(BufReader::with_capacity(BUFFER_BYTES, file));
    if is_packed(path) {
        let decoder = XzDecoder::new_stream(bytes, Stream::new_auto_decoder(MAX_UNPACKING_BYTES, CONCATENATED)?);
        bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder));
    }
    Ok(match has_ending(&unpacked_name(path), "txth") {
        true => Box::new(TextFrames::new(BufReader::new(DecodeReaderBytes::new(bytes)), stated)),
        false => Box::new(Frames::new(bytes)),
    })
}
