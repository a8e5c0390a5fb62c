//! Points in the Point Cloud Library's binary format.

use std::fs::File;
use std::io::{self, Write};

use super::record::{FieldType, RecordFields, pack};
use super::whole::write_header;
use super::{Place, Scratch, Sink};
use crate::clouds::signature;
use crate::output_scan::OutputScan;

pub struct PcdSink {
    file: File,
    layout: RecordFields,
    scans: u64,
    points: usize,
    /// Of an organised cloud. Further scans add rows.
    width: Option<usize>,
}

impl PcdSink {
    pub fn new(file: File, layout: RecordFields) -> io::Result<Self> {
        let sink = Self { file, layout, scans: 0, points: 0, width: None };
        sink.update_header()?;
        Ok(sink)
    }

    /// Always of one length, so that it can be brought up to date after each scan.
    fn update_header(&self) -> io::Result<()> {
        let described = self.layout.fields().map(|(name, kind)| match kind {
            FieldType::F32 => (name, "4", "F"),
            FieldType::U8 => (name, "1", "U"),
            FieldType::U16 => (name, "2", "U"),
            FieldType::U32 => (name, "4", "U"),
            FieldType::U64 => (name, "8", "U"),
        });
        let (names, sizes, types): (Vec<_>, Vec<_>, Vec<_>) = described.collect();
        let [counts, names, sizes, types] = [vec!["1"; names.len()], names, sizes, types].map(|row| row.join(" "));
        let width = self.width.unwrap_or(self.points);
        let [width, height, points] =
            [width, self.points.checked_div(width).unwrap_or(1), self.points].map(|n| n.to_string());
        let header = format!(
            "# .PCD v0.7 - written by {:padding$}\nVERSION 0.7\nFIELDS {names}\nSIZE {sizes}\nTYPE {types}\nCOUNT {counts}\n\
             WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {points}\nDATA binary\n",
            signature(self.scans),
            padding = 90 - width.len() - height.len() - points.len(),
        );
        write_header(&self.file, header.as_bytes())
    }
}

impl Sink for PcdSink {
    fn write(&mut self, place: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        let layout = self.layout;
        self.width =
            pack(scan, layout.length(), &mut scratch.points, |point, tags| layout.record(point, tags, place.frame));
        self.file.write_all(&scratch.points)?;
        self.points += scratch.points.len() / layout.length();
        self.scans += 1;
        self.update_header()
    }
}
