//! Points in the Point Cloud Library's binary format.

use std::fs::File;
use std::io::{self, Seek, Write};

use super::Sink;
use crate::lidar::{Point, PointKind};
use crate::osi::SensorDataBuffer;
use crate::sensor::{Grid, Scan};

/// Name, size and type. The last is only there when a file holds many scans.
const FIELDS: [(&str, &str, &str); 14] = [
    ("x", "4", "F"),
    ("y", "4", "F"),
    ("z", "4", "F"),
    ("intensity", "4", "F"),
    ("reflectivity", "4", "F"),
    ("radial_velocity", "4", "F"),
    ("pulse_width", "4", "F"),
    ("time", "4", "F"),
    ("ring", "2", "U"),
    ("echo", "1", "U"),
    ("clutter", "1", "U"),
    ("beam_id", "4", "U"),
    ("object_id", "8", "U"),
    ("frame", "4", "U"),
];

const RECORD_LENGTH: usize = 52;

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
        let fields = &FIELDS[..FIELDS.len() - usize::from(!self.has_frames)];
        let (names, sizes, types): (Vec<_>, Vec<_>, Vec<_>) = fields.iter().copied().collect();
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
        let (grid, length) = (scan.grid(), RECORD_LENGTH - if self.has_frames { 0 } else { 4 });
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

/// The values of [`FIELDS`].
#[inline(always)]
fn record(point: &Point, frame: u64) -> [u8; RECORD_LENGTH] {
    let [x, y, z] = point.position_m;
    let floats = [
        x,
        y,
        z,
        point.intensity_percent,
        point.reflectivity_percent,
        point.radial_velocity_m_s,
        point.pulse_width_m,
        point.time_s as f32,
    ];
    let mut record = [0; RECORD_LENGTH];
    record[..32].copy_from_slice(floats.map(f32::to_le_bytes).as_flattened());
    record[32..34].copy_from_slice(&(point.ring as u16).to_le_bytes());
    record[34..36].copy_from_slice(&[point.echo as u8, u8::from(point.kind == PointKind::Clutter)]);
    record[36..40].copy_from_slice(&point.beam_id.to_le_bytes());
    record[40..48].copy_from_slice(&point.object_id.to_le_bytes());
    record[48..].copy_from_slice(&(frame as u32).to_le_bytes());
    record
}
