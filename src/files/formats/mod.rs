//! The formats that scans are written in.

mod csv;
mod kitti;
mod las;
mod pcd;
mod ply;
mod readings;
mod record;
mod tum;

use std::fs::File;
use std::io;
use std::path::Path;

use super::write_frame;
use crate::config::SensorConfig;
use crate::lidar::Point;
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
    Ply,
    Las,
    Laz,
    Kitti,
    /// The sensor's poses, and no points.
    Tum,
}

impl Format {
    pub const ENDINGS: [(&str, Self); 8] = [
        ("osi", Self::Osi),
        ("pcd", Self::Pcd),
        ("csv", Self::Csv),
        ("ply", Self::Ply),
        ("las", Self::Las),
        ("laz", Self::Laz),
        ("bin", Self::Kitti),
        ("tum", Self::Tum),
    ];

    pub fn of(path: &Path) -> Option<Self> {
        let ending = path.extension()?;
        Self::ENDINGS.into_iter().find(|(known, _)| ending.eq_ignore_ascii_case(known)).map(|(_, format)| format)
    }

    pub(super) fn start(self, file: File, config: &SensorConfig, holds_many_scans: bool) -> io::Result<Box<dyn Sink>> {
        Ok(match self {
            Self::Osi => Box::new(OsiSink(file)),
            Self::Pcd => Box::new(pcd::PcdSink::new(file, holds_many_scans)?),
            Self::Csv => match &config.tis {
                Some(tis) => Box::new(readings::ReadingsSink::new(file, tis)?),
                None => Box::new(csv::CsvSink::new(file)),
            },
            Self::Ply => Box::new(ply::PlySink::new(file, holds_many_scans)?),
            Self::Las | Self::Laz => Box::new(las::LasSink::new(file, holds_many_scans, self == Self::Laz)?),
            Self::Kitti => Box::new(kitti::KittiSink::new(file)),
            Self::Tum => Box::new(tum::TumSink(file)),
        })
    }
}

/// When a point was measured, on the input's clock and to the nanosecond.
fn time_s(scan: &Scan, point: &Point) -> f64 {
    (scan.end_ns() as f64 + (point.time_s * 1e9).round()) / 1e9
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
