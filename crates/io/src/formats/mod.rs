//! The formats that scans are written in.

mod bag;
mod container;
mod csv;
mod kitti;
mod las;
mod laz;
mod mcap;
mod pcd;
mod ply;
mod readings;
mod record;
mod ros;
mod tum;
mod viewer;
mod whole;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub use bag::{BAG_FILES, check_bag_is_ours};
pub use container::Compression;
pub(super) use record::RecordFields;

use super::output_scan::OutputScan;
use super::{has_ending, write_frame};
use osiray_config::SensorKind;
use osiray_sensor::osi::SensorDataBuffer;

/// Working memory that outlives a file.
#[derive(Default)]
pub(super) struct Scratch {
    sensor_data: SensorDataBuffer,
    points: Vec<u8>,
    message: Vec<u8>,
}

/// Which scan of a file this is.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// An index into [`Content::names`].
    pub source: usize,
    pub frame: u64,
}

/// What a file is going to hold.
#[derive(Clone, Copy)]
pub(super) struct Content<'a> {
    pub layout: RecordFields,
    /// None for a cloud that is not one sensor's scan.
    pub kind: Option<SensorKind<'a>>,
    /// Of its sensors. Only MCAP files and bags have several.
    pub names: &'a [String],
    pub compression: Compression,
}

/// One open file. Others can read it after each scan, so that a kill costs none that was written.
pub(super) trait Sink: Send {
    /// After an error it must not be used again.
    fn write(&mut self, place: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()>;

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A format that scans are written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// OSI SensorData, each message after its length.
    Osi,
    /// SensorData and point clouds in an MCAP file.
    Mcap,
    /// The Point Cloud Library's format.
    Pcd,
    /// A table of points, or of a TIS's readings.
    Csv,
    /// The Polygon File Format.
    Ply,
    /// The ASPRS's LAS.
    Las,
    /// Compressed LAS.
    Laz,
    /// KITTI's four floats for each point.
    Kitti,
    /// SemanticKITTI's class and instance for each point of [`Self::Kitti`].
    Labels,
    /// The sensor's poses, and no points.
    Tum,
    /// A ROS 2 bag, which is a folder and has no ending.
    Bag,
}

impl Format {
    /// The file ending of each.
    pub const ENDINGS: [(&str, Self); 10] = [
        ("osi", Self::Osi),
        ("pcd", Self::Pcd),
        ("csv", Self::Csv),
        ("ply", Self::Ply),
        ("las", Self::Las),
        ("laz", Self::Laz),
        ("bin", Self::Kitti),
        ("label", Self::Labels),
        ("tum", Self::Tum),
        ("mcap", Self::Mcap),
    ];

    /// The format that a path's ending stands for.
    pub fn of(path: &Path) -> Option<Self> {
        Self::ENDINGS.into_iter().find(|(ending, _)| has_ending(path, ending)).map(|(_, format)| format)
    }

    /// Creates a file, or the folder of a bag.
    pub(super) fn start_at(self, path: &Path, content: Content) -> io::Result<Box<dyn Sink>> {
        match self {
            Self::Bag => Ok(Box::new(bag::BagSink::new(path, content)?)),
            _ => self.start(File::create(path)?, content),
        }
    }

    pub(super) fn start(self, file: File, content: Content) -> io::Result<Box<dyn Sink>> {
        let (Content { layout, kind, .. }, same_file) = (content, file.try_clone()?);
        let sink: Box<dyn Sink> = match (self, kind) {
            (Self::Osi, _) => stream(file),
            (Self::Mcap, _) => Box::new(mcap::McapSink::new(file, content)?),
            (Self::Bag, _) => return Err(io::ErrorKind::NotADirectory.into()),
            (Self::Pcd, _) => Box::new(pcd::PcdSink::new(file, layout)?),
            (Self::Csv, Some(SensorKind::Tis(tis))) => Box::new(readings::ReadingsSink::new(file, tis)?),
            (Self::Csv, Some(SensorKind::Lidar(_)) | None) => Box::new(csv::CsvSink::new(file, layout)?),
            (Self::Ply, _) => Box::new(ply::PlySink::new(file, layout)?),
            (Self::Las | Self::Laz, _) => Box::new(las::LasSink::new(file, layout, self == Self::Laz)?),
            (Self::Kitti, _) => Box::new(kitti::PointSink(file)),
            (Self::Labels, _) => Box::new(kitti::LabelSink(file)),
            (Self::Tum, _) => Box::new(tum::TumSink(file)),
        };
        Ok(Box::new(whole::WholeScans { file: same_file, sink }))
    }
}

/// Whether a file's header shows that osiray wrote it. Those of `.osi`, `.bin`, `.label` and `.tum` have none.
pub fn is_signed(path: &Path) -> bool {
    const OPENING_BYTES: u64 = 128;
    let mut opening = Vec::new();
    // Opening a pipe would wait for its other end.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(OPENING_BYTES).read_to_end(&mut opening));
    }
    let opening = String::from_utf8_lossy(&opening);
    let is_container = opening.contains("MCAP") && opening.contains(container::LIBRARY);
    let is_table = [&csv::HEADER[..64], readings::OPENING].iter().any(|header| opening.starts_with(header));
    is_container || is_table || super::clouds::signed_scans(&opening).is_some()
}

/// SensorData, each message after its length.
pub(super) fn stream(out: impl Write + Send + 'static) -> Box<dyn Sink> {
    Box::new(OsiSink(out))
}

struct OsiSink<W>(W);

impl<W: Write + Send> Sink for OsiSink<W> {
    fn write(&mut self, _: Place, scan: &mut OutputScan, scratch: &mut Scratch) -> io::Result<()> {
        let OutputScan::Scan(scan) = scan else { return Err(io::ErrorKind::Unsupported.into()) };
        scan.encode(&mut scratch.sensor_data);
        write_frame(&mut self.0, scratch.sensor_data.bytes())?;
        self.0.flush()
    }
}
