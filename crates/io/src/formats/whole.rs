//! Keeps a file readable when a write fails, as on a full disk.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use super::{Place, Scratch, Sink};
use crate::output_scan::OutputScan;

/// If `append` fails, cuts off what it has added to the file.
pub fn all_or_nothing(file: &File, append: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let length = file.metadata()?.len();
    // A device or a pipe cannot be cut.
    append().inspect_err(|_| drop(file.set_len(length)))
}

pub fn write_at(mut file: &File, position: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(position))?;
    file.write_all(bytes)
}

/// Writes over the start of a file, and goes on at its end.
pub fn write_header(mut file: &File, header: &[u8]) -> io::Result<()> {
    write_at(file, 0, header)?;
    file.seek(SeekFrom::End(0)).map(drop)
}

/// A sink whose file never keeps a part of a scan.
pub struct WholeScans {
    pub file: File,
    pub sink: Box<dyn Sink>,
}

impl Sink for WholeScans {
    fn write(&mut self, place: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        all_or_nothing(&self.file, || self.sink.write(place, scan, scratch))
    }

    fn finish(&mut self) -> io::Result<()> {
        all_or_nothing(&self.file, || self.sink.finish())
    }
}
