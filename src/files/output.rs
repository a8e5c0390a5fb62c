//! Where scans go: one file for all, or one each.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::formats::{Format, Sink};
use super::{FileError, InFile};
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;

/// Creates a file and its folders, unless that would replace one of `inputs`.
pub fn create_file(path: &Path, inputs: &[PathBuf]) -> Result<File, FileError> {
    if inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
        return Err(FileError::new(path, "is an input, and is not overwritten"));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path)).in_file(path)
}

/// Opens a file only when it has a scan for it, so that a failed run replaces nothing.
pub struct Output {
    pattern: String,
    format: Format,
    inputs: Vec<PathBuf>,
    open: Option<(PathBuf, Box<dyn Sink>)>,
    buffer: SensorDataBuffer,
    frames: u64,
}

impl Output {
    /// `{frame}` in `pattern` gives each scan its own file, and `{sensor}` stands for `sensor_name`.
    pub fn new(pattern: &str, format: Format, sensor_name: &str, inputs: Vec<PathBuf>) -> Self {
        let pattern = pattern.replace("{sensor}", sensor_name);
        Self { pattern, format, inputs, open: None, buffer: SensorDataBuffer::default(), frames: 0 }
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    pub fn write(&mut self, scan: &mut Scan) -> Result<(), FileError> {
        let is_one_each = self.pattern.contains("{frame}");
        let (path, sink) = match &mut self.open {
            Some(open) => open,
            closed => {
                let path = PathBuf::from(self.pattern.replace("{frame}", &format!("{:06}", self.frames)));
                let sink =
                    self.format.start(create_file(&path, &self.inputs)?, scan.config(), !is_one_each).in_file(&path)?;
                closed.insert((path, sink))
            }
        };
        sink.write(self.frames, scan, &mut self.buffer).in_file(path)?;
        self.frames += 1;
        if is_one_each { self.finish() } else { Ok(()) }
    }

    /// Completes the open file. Call it after an error too, to keep the scans so far.
    pub fn finish(&mut self) -> Result<(), FileError> {
        self.open.take().map_or(Ok(()), |(path, mut sink)| sink.finish().in_file(&path))
    }
}
