//! OSI's `.osi` files: each message follows its length, a little-endian u32.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use super::{FrameSource, Step, foreign};
use crate::{FileError, InFile};
use osiray_sensor::osi::MAX_MESSAGE_BYTES;

/// Appends up to `length` bytes. Memory grows with what is there, not with what a damaged length claims.
pub(super) fn read_up_to(source: &mut impl Read, length: u64, bytes: &mut Vec<u8>) -> Result<u64, String> {
    bytes.reserve(length.min(1 << 20) as usize);
    source.take(length).read_to_end(bytes).map(|read| read as u64).map_err(|error| error.to_string())
}

pub(super) struct Frames<R> {
    source: R,
    frames: u64,
    position: u64,
}

impl<R: Read> Frames<R> {
    pub fn new(source: R) -> Self {
        Self { source, frames: 0, position: 0 }
    }

    fn read(&mut self, length: u64, bytes: &mut Vec<u8>) -> Result<u64, String> {
        read_up_to(&mut self.source, length, bytes)
            .map_err(|cause| format!("cannot be read in frame {}: {cause}", self.frames))
    }

    /// The next frame, or `None` at the end of a whole trace.
    fn next(&mut self) -> Result<Option<Vec<u8>>, String> {
        let (mut prefix, mut frame) = (Vec::new(), Vec::new());
        if self.read(4, &mut prefix)? == 0 {
            return Ok(None);
        }
        let length = prefix.first_chunk().map(|&bytes| u64::from(u32::from_le_bytes(bytes)));
        if self.frames == 0 {
            self.read(length.unwrap_or(0).min(foreign::OPENING_BYTES), &mut frame)?;
            foreign::refuse_by_opening(&[prefix, frame.clone()].concat())?;
        }
        let (verdict, lack) = match length {
            Some(length) if length > MAX_MESSAGE_BYTES as u64 => {
                ("is damaged", format!("claims {length} bytes, and the limit is {MAX_MESSAGE_BYTES}"))
            }
            Some(length) => {
                self.read(length - frame.len() as u64, &mut frame)?;
                if frame.len() as u64 == length {
                    self.frames += 1;
                    self.position += 4 + length;
                    return Ok(Some(frame));
                }
                ("is cut off", format!("has {} of its {length} bytes", frame.len()))
            }
            None => ("is cut off", "has only part of its length".into()),
        };
        let doubt = if self.frames == 0 { ", or is not an .osi trace" } else { "" };
        Err(format!("{verdict}{doubt}: frame {}, at byte {}, {lack}", self.frames, self.position))
    }
}

impl<R: Read> FrameSource for Frames<R> {
    fn step(&mut self) -> Result<Step, String> {
        Ok(self.next()?.map_or(Step::End(None), |frame| Step::Frame(frame, None)))
    }
}

/// Reads the frames of an `.osi` file, whatever message they hold.
pub struct TraceReader {
    path: PathBuf,
    frames: Frames<BufReader<File>>,
    frame: Option<Vec<u8>>,
}

impl TraceReader {
    /// Opens an `.osi` file.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let frames = Frames::new(BufReader::new(File::open(path).in_file(path)?));
        Ok(Self { path: path.into(), frames, frame: None })
    }

    /// The next frame, or `None` at the end of a whole trace.
    pub fn next_frame(&mut self) -> Result<Option<&[u8]>, FileError> {
        self.frame = self.frames.next().in_file(&self.path)?;
        Ok(self.frame.as_deref())
    }
}
