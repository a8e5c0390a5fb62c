//! Points in the Point Cloud Library's binary format.

use std::fs::File;
use std::io::{self, Seek, Write};

use super::Sink;
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;

/// Name, size and type. The last is only there when a file holds many scans.
const FIELDS: [(&str, &str, &str); 10] = [
    ("x", "4", "F"),
    ("y", "4", "F"),
    ("z", "4", "F"),
    ("intensity", "4", "F"),
    ("radial_velocity", "4", "F"),
    ("time", "4", "F"),
    ("ring", "4", "U"),
    ("beam_id", "4", "U"),
    ("object_id", "8", "U"),
    ("frame", "4", "U"),
];

pub struct PcdSink {
    file: File,
    has_frames: bool,
    points: u64,
    records: Vec<u8>,
}

impl PcdSink {
    pub fn new(file: File, has_frames: bool) -> io::Result<Self> {
        let mut sink = Self { file, has_frames, points: 0, records: Vec::new() };
        sink.write_header()?;
        Ok(sink)
    }

    /// Always of one length, so that the count can be filled in at the end of a stream.
    fn write_header(&mut self) -> io::Result<()> {
        let fields = &FIELDS[..FIELDS.len() - usize::from(!self.has_frames)];
        let (names, sizes, types): (Vec<_>, Vec<_>, Vec<_>) = fields.iter().copied().collect();
        let [names, sizes, types, counts] = [names, sizes, types, vec!["1"; fields.len()]].map(|row| row.join(" "));
        let points = self.points.to_string();
        let header = format!(
            "# .PCD v0.7 - written by osiray{:padding$}\nVERSION 0.7\nFIELDS {names}\nSIZE {sizes}\nTYPE {types}\nCOUNT {counts}\n\
             WIDTH {points}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {points}\nDATA binary\n",
            "",
            padding = 40 - 2 * points.len(),
        );
        self.file.rewind()?;
        self.file.write_all(header.as_bytes())
    }
}

impl Sink for PcdSink {
    fn write(&mut self, frame: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        self.records.clear();
        for point in scan.points() {
            let [x, y, z] = point.position_m;
            let floats = [x, y, z, point.intensity_percent, point.radial_velocity_m_s, point.time_s as f32];
            self.records.extend(floats.map(f32::to_le_bytes).as_flattened());
            self.records.extend([point.ring, point.beam_id].map(u32::to_le_bytes).as_flattened());
            self.records.extend(point.object_id.to_le_bytes());
            if self.has_frames {
                self.records.extend((frame as u32).to_le_bytes());
            }
            self.points += 1;
        }
        self.file.write_all(&self.records)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.write_header()
    }
}
