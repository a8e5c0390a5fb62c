//! The formats that scans are written in.

mod bag;
mod container;
mod csv;
mod kitti;
mod las;
mod mcap;
mod pcd;
mod ply;
mod readings;
mod record;
mod ros;
mod tum;
mod viewer;

use std::io::{self, Write};
use std::path::Path;

pub use bag::BAG_FILES;
pub use container::Compression;
pub(super) use record::Layout;

use super::guard::Guard;
use super::sweep::Sweep;
use super::{FileError, InFile, has_ending, write_frame};
use crate::config::TisConfig;
use crate::osi::SensorDataBuffer;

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
    pub layout: Layout,
    pub tis: Option<&'a TisConfig>,
    /// Of its sensors. Only MCAP files and bags have several.
    pub names: &'a [String],
    pub compression: Compression,
}

/// One open file.
pub(super) trait Sink {
    fn write(&mut self, place: Place, sweep: &mut Sweep, scratch: &mut Scratch) -> io::Result<()>;

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Osi,
    Mcap,
    Pcd,
    Csv,
    Ply,
    Las,
    Laz,
    Kitti,
    /// SemanticKITTI's class and instance for each point of [`Self::Kitti`].
    Labels,
    /// The sensor's poses, and no points.
    Tum,
    /// A ROS 2 bag, which is a folder and has no ending.
    Bag,
}

impl Format {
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

    pub fn of(path: &Path) -> Option<Self> {
        Self::ENDINGS.into_iter().find(|(ending, _)| has_ending(path, ending)).map(|(_, format)| format)
    }

    pub(super) fn start(self, path: &Path, guard: &Guard, content: Content) -> Result<Box<dyn Sink>, FileError> {
        let (Content { layout, tis, .. }, file) = (content, || guard.create(path));
        Ok(match (self, tis) {
            (Self::Osi, _) => stream(file()?),
            (Self::Mcap, _) => Box::new(mcap::McapSink::new(file()?, content).in_file(path)?),
            (Self::Bag, _) => Box::new(bag::BagSink::new(path, guard, content)?),
            (Self::Pcd, _) => Box::new(pcd::PcdSink::new(file()?, layout).in_file(path)?),
            (Self::Csv, Some(tis)) => Box::new(readings::ReadingsSink::new(file()?, tis).in_file(path)?),
            (Self::Csv, None) => Box::new(csv::CsvSink::new(file()?, layout).in_file(path)?),
            (Self::Ply, _) => Box::new(ply::PlySink::new(file()?, layout).in_file(path)?),
            (Self::Las | Self::Laz, _) => {
                Box::new(las::LasSink::new(file()?, layout, self == Self::Laz).in_file(path)?)
            }
            (Self::Kitti, _) => Box::new(kitti::PointSink(file()?)),
            (Self::Labels, _) => Box::new(kitti::LabelSink(file()?)),
            (Self::Tum, _) => Box::new(tum::TumSink(file()?)),
        })
    }
}

/// SensorData, each message after its length.
pub(super) fn stream(out: impl Write + 'static) -> Box<dyn Sink> {
    Box::new(OsiSink(out))
}

struct OsiSink<W>(W);

impl<W: Write> Sink for OsiSink<W> {
    fn write(&mut self, _: Place, sweep: &mut Sweep, scratch: &mut Scratch) -> io::Result<()> {
        let Sweep::Scan(scan) = sweep else { return Err(io::ErrorKind::Unsupported.into()) };
        scan.encode(&mut scratch.sensor_data);
        write_frame(&mut self.0, scratch.sensor_data.bytes())?;
        self.0.flush()
    }
}
