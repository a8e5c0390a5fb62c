//! Points in the Point Cloud Library's binary format.

use std::fs::File;
use std::io::{self, Seek, Write};

use super::Sink;
use super::record::{self, Kind, record};
use crate::osi::SensorDataBuffer;
use crate::sensor::{Grid, Scan};

pub struct PcdSink {
    file: File,
    has_frames: bool,
    points: usize,
    /// Of an organised cloud. Further scans add rows.
    width: Option<usize>,
    records: Vec<u8>,
}

impl PcdSink {
    pub fn new(file: File, has_frames: bool) -> io::Result<Self> {
        let mut sink = Self { file, has_frames, points: 0, width: None, records: Vec::new() };
        sink.write_header()?;
        Ok(sink)
    }

    /// Always of one length, so that the count can be filled in at the end of a stream.
    fn write_header(&mut self) -> io::Result<()> {
        let fields = record::fields(self.has_frames);
        let described = fields.iter().map(|&(name, kind)| match kind {
            Kind::F32 => (name, "4", "F"),
            Kind::U8 => (name, "1", "U"),
            Kind::U16 => (name, "2", "U"),
            Kind::U32 => (name, "4", "U"),
            Kind::U64 => (name, "8", "U"),
        });
        let (names, sizes, types): (Vec<_>, Vec<_>, Vec<_>) = described.collect();
        let [names, sizes, types, counts] = [names, sizes, types, vec!["1"; fields.len()]].map(|row| row.join(" "));
        let width = self.width.unwrap_or(self.points);
        let [width, height, points] =
            [width, self.points.checked_div(width).unwrap_or(1), self.points].map(|n| n.to_string());
        let header = format!(
            "# .PCD v0.7 - written by osiray{:padding$}\nVERSION 0.7\nFIELDS {names}\nSIZE {sizes}\nTYPE {types}\nCOUNT {counts}\n\
             WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {points}\nDATA binary\n",
            "",
            padding = 60 - width.len() - height.len() - points.len(),
        );
        self.file.rewind()?;
        self.file.write_all(header.as_bytes())
    }
}

impl Sink for PcdSink {
    fn write(&mut self, frame: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        let (grid, length) = (scan.grid(), record::length(self.has_frames));
        self.width = grid.map(|grid| grid.columns * grid.echoes);
        self.records.clear();
        self.records.resize(grid.map_or(0, |grid| grid.columns * grid.rows * grid.echoes * length), 0);
        for point in scan.points() {
            let record = &record(&point, frame)[..length];
            match grid {
                None => self.records.extend_from_slice(record),
                // PCD is row by row.
                Some(Grid { columns, rows, echoes }) => {
                    let (column, row) = (point.beam_id as usize / rows, point.beam_id as usize % rows);
                    let slot = (row * columns + column) * echoes + point.echo as usize;
                    self.records[slot * length..][..length].copy_from_slice(record);
                }
            }
        }
        self.points += self.records.len() / length;
        self.file.write_all(&self.records)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.write_header()
    }
}
