//! The scans of a file, of a folder, or of the files that fit a pattern.

use std::path::{Path, PathBuf};

use super::fields::Encoding;
use super::{LoadedCloud, table};
use crate::output::PARTIAL;
use crate::trace::is_plain_trace;
use crate::{FileError, InFile, Origin, Trace, TraceKind, TraceSelection, decode_detections, has_ending};
use osiray_config::ElevationSign;
use osiray_sensor::osi::{osi3, points_of};
use osiray_world::{Pose, pose};

const FRAME_MARK: &str = "{frame}";

type Clouds = Box<dyn Iterator<Item = Result<LoadedCloud, FileError>>>;

/// Whether `path` stands for point clouds other than a trace.
pub fn is_cloud(path: &Path) -> bool {
    path.is_dir() || Encoding::of(path).is_some()
}

/// Holds one scan at a time.
pub struct Scans {
    path: PathBuf,
    files: Vec<PathBuf>,
    opened: usize,
    open: Clouds,
    elevation_positive: ElevationSign,
    channel: Option<String>,
}

impl Scans {
    /// `path` is a file, a folder, or a file name with `{frame}` in it. `elevation_positive` is that of SensorData.
    pub fn open(path: &Path, elevation_positive: ElevationSign) -> Result<Self, FileError> {
        Ok(Self {
            path: path.into(),
            files: list(path)?,
            opened: 0,
            open: Box::new(std::iter::empty()),
            elevation_positive,
            channel: None,
        })
    }

    /// Names the topic to read, for those files that are MCAP.
    pub fn with_channel(self, channel: Option<String>) -> Self {
        Self { channel, ..self }
    }

    fn has_channels(&self) -> bool {
        has_ending(&self.files[0], "mcap")
    }

    /// The files that it reads.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The file that the latest scan came from.
    pub fn latest_file(&self) -> &Path {
        &self.files[self.opened.saturating_sub(1)]
    }

    /// Skips `frame` scans and gives the next.
    pub fn frame(&mut self, frame: u64) -> Result<LoadedCloud, FileError> {
        let mut scans = 0;
        while let Some(cloud) = self.next_scan()? {
            if scans == frame {
                return Ok(cloud);
            }
            scans += 1;
        }
        Err(FileError::no_frame(&self.path, scans, frame))
    }

    /// The next scan, or `None` at the end.
    pub fn next_scan(&mut self) -> Result<Option<LoadedCloud>, FileError> {
        loop {
            if let Some(cloud) = self.open.next() {
                return cloud.map(Some);
            }
            let Some(path) = self.files.get(self.opened) else { return Ok(None) };
            self.opened += 1;
            self.open = if is_plain_trace(path) || self.has_channels() {
                trace(path, self.channel.as_deref().filter(|_| self.has_channels()), self.elevation_positive)?
            } else {
                Box::new(table::scans(path)?)
            };
        }
    }
}

/// In the order of the numbers in their names.
fn list(path: &Path) -> Result<Vec<PathBuf>, FileError> {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let pattern = name_of(path);
    let around = pattern.split_once(FRAME_MARK);
    let folder = match around {
        Some(_) => path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")),
        None if path.metadata().in_file(path)?.is_dir() => path,
        None => return Ok(vec![path.into()]),
    };
    let entries = folder.read_dir().in_file(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut files = entries.collect::<Result<Vec<_>, _>>().in_file(folder)?;
    if let Some((start, end)) = around {
        let is_number = |text: &str| text.parse::<u128>().is_ok();
        files.retain(|file| {
            name_of(file).strip_prefix(start).and_then(|rest| rest.strip_suffix(end)).is_some_and(is_number)
        });
    } else {
        let is_left_over = |name: String| name.starts_with('.') || name.contains(&format!(".{PARTIAL}"));
        files.retain(|file| Encoding::of(file).is_some() && !is_left_over(name_of(file)));
        files.retain(|file| !name_of(file).ends_with(".boxes.csv"));
        // Text beside binary clouds holds their poses, times or calibration.
        if files.iter().any(|file| Encoding::of(file) != Some(Encoding::Text)) {
            files.retain(|file| Encoding::of(file) != Some(Encoding::Text));
        }
        let ending = |file: &PathBuf| file.extension().unwrap_or_default().to_ascii_lowercase();
        if files.iter().any(|file| ending(file) != ending(&files[0])) {
            return Err(FileError::new(path, "holds clouds of several formats; name one, as in {frame}.pcd"));
        }
    }
    files.sort_by_cached_key(|file| {
        let name = name_of(file);
        let numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        (numbers.collect::<Vec<u128>>(), name)
    });
    if files.is_empty() { Err(FileError::new(path, "there are no such point clouds")) } else { Ok(files) }
}

fn trace(path: &Path, channel: Option<&str>, elevation_positive: ElevationSign) -> Result<Clouds, FileError> {
    let choice = TraceSelection { wanted: &[TraceKind::SensorData], channel, stated: None };
    let mut trace = Trace::open(&Origin::File(path.into()), choice)?;
    Ok(Box::new(std::iter::from_fn(move || {
        let frame = trace.next_frame().transpose()?;
        let data = frame.and_then(|frame| decode_detections(&frame).in_file(trace.name()));
        Some(data.map(|data| {
            let mut cloud: LoadedCloud = points_of(&data, elevation_positive).collect();
            // SensorData has no rings.
            cloud.points.iter_mut().for_each(|point| point.ring = None);
            LoadedCloud { pose: sensor_pose(&data), ..cloud }
        }))
    })))
}

/// SensorData does not say where the rear axle is, so the mounting counts from the centre of the host's box.
fn sensor_pose(data: &osi3::SensorData) -> Option<Pose> {
    let pose_of = |position: Option<osi3::Vector3d>, orientation: Option<osi3::Orientation3d>| {
        pose(<[f64; 3]>::from(position.unwrap_or_default()).into(), orientation.unwrap_or_default().into())
    };
    let host = data.host_vehicle_location.as_ref()?;
    let mounting = data.feature_data.as_ref()?.lidar_sensor.first()?.header?.mounting_position.unwrap_or_default();
    let sensor = pose_of(host.position, host.orientation) * pose_of(mounting.position, mounting.orientation);
    sensor.to_matrix().iter().all(|value| value.abs() < 1e9).then_some(sensor)
}
