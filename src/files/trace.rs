//! OSI's `.osi` files: each message follows its length, a little-endian u32.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use super::{FileError, InFile};

/// Reads one frame at a time.
pub struct TraceReader {
    path: PathBuf,
    source: BufReader<File>,
    frame: Vec<u8>,
    frames: u64,
    position: u64,
}

impl TraceReader {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let source = BufReader::with_capacity(1 << 16, File::open(path).in_file(path)?);
        Ok(Self { path: path.into(), source, frame: Vec::new(), frames: 0, position: 0 })
    }

    /// How many frames have been read.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many bytes those frames take.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Reads up to `length` bytes. Memory grows with what is there, not with what a damaged length claims.
    fn fill(&mut self, length: u32) -> Result<usize, FileError> {
        self.frame.clear();
        (&mut self.source).take(length.into()).read_to_end(&mut self.frame).in_file(&self.path)
    }

    /// The next frame, or `None` at the end of a whole trace.
    pub fn next_frame(&mut self) -> Result<Option<&[u8]>, FileError> {
        if self.fill(4)? == 0 {
            return Ok(None);
        }
        let lack = match self.frame.first_chunk().copied().map(u32::from_le_bytes) {
            Some(length) if self.frames == 0 && length.to_le_bytes() == *b"\x89MCA" => {
                return Err(FileError::new(&self.path, "is an MCAP file; only .osi traces are read"));
            }
            Some(length) if self.fill(length)? == length as usize => {
                self.frames += 1;
                self.position += 4 + u64::from(length);
                return Ok(Some(&self.frame));
            }
            Some(length) => format!("has {} of its {length} bytes", self.frame.len()),
            None => "has only part of its length".into(),
        };
        let verdict = if self.frames == 0 { "is cut off, or is not an .osi trace" } else { "is cut off" };
        Err(FileError::new(
            &self.path,
            format_args!("{verdict}: frame {}, at byte {}, {lack}", self.frames, self.position),
        ))
    }
}

pub fn write_frame(out: &mut impl Write, message: &[u8]) -> io::Result<()> {
    out.write_all(&u32::try_from(message.len()).map_err(io::Error::other)?.to_le_bytes())?;
    out.write_all(message)
}
