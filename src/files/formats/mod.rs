//! The formats that scans are written in.

mod csv;
mod pcd;

use std::fs::File;
use std::io;
use std::path::Path;

use super::write_frame;
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;

/// One open file.
pub(super) trait Sink {
    /// `buffer` is working memory that outlives the file.
    fn write(&mut self, frame: u64, scan: &mut Scan, buffer: &mut SensorDataBuffer) -> io::Result<()>;

    fn finish(&mut self) -> io::Result<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Osi,
    Pcd,
    Csv,
}

impl Format {
    pub const ENDINGS: [(&str, Self); 3] = [("osi", Self::Osi), ("pcd", Self::Pcd), ("csv", Self::Csv)];

    pub fn of(path: &Path) -> Option<Self> {
        let ending = path.extension()?;
        Self::ENDINGS.into_iter().find(|(known, _)| ending.eq_ignore_ascii_case(known)).map(|(_, format)| format)
    }

    pub(super) fn start(self, file: File, holds_many_scans: bool) -> io::Result<Box<dyn Sink>> {
        Ok(match self {
            Self::Osi => Box::new(OsiSink(file)),
            Self::Pcd => Box::new(pcd::PcdSink::new(file, holds_many_scans)?),
            Self::Csv => Box::new(csv::CsvSink::new(file)),
        })
    }
}

struct OsiSink(File);

impl Sink for OsiSink {
    fn write(&mut self, _: u64, scan: &mut Scan, buffer: &mut SensorDataBuffer) -> io::Result<()> {
        scan.encode(buffer);
        write_frame(&mut self.0, buffer.bytes())
    }

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}
