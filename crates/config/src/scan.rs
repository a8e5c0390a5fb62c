//! The settings of the scan pattern.

mod channels;
mod free;
mod mode;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use channels::{ChannelGroup, MAX_CHANNELS, MAX_ORIGIN_M, Series};
pub use free::{Direction, Rosette};

use super::check::{Checked, require, within};
use super::{ConfigError, MAX_BEAMS};

#[doc(hidden)]
pub const NEEDS_CHANNELS: &str = "needs channels, from scan.channels or scan.calibration";

/// Where the beams point and when they fire.
///
/// The beams are those of `calibration`; else of `channels`, `directions` or `rosette`; else of the grid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScanConfig {
    /// How the beams of a grid are spaced.
    pub grid: Grid,
    /// Which beams fire together, and in what order.
    pub order: FiringOrder,
    /// Scans in a second.
    pub rate_hz: f64,
    /// Scan n ends at this time plus n periods.
    #[serde(default)]
    pub offset_s: f64,
    /// The columns.
    pub azimuth: Axis,
    /// The rows of a grid.
    pub elevation: Axis,
    /// The part of a channel table's sweep in which it fires. The head takes its time over the rest too.
    #[serde(default)]
    pub window: Option<Window>,
    /// Takes the place of `elevation`.
    #[serde(default)]
    pub channels: Option<Vec<ChannelGroup>>,
    /// A list of free directions.
    #[serde(default)]
    pub directions: Option<Vec<Direction>>,
    /// The pattern of two turning prisms.
    #[serde(default)]
    pub rosette: Option<Rosette>,
    /// How fast a list or a rosette is fired.
    #[serde(default)]
    pub points_per_s: Option<f64>,
    /// A maker's file of channels or directions.
    #[serde(default)]
    pub calibration: Option<PathBuf>,
    /// Hesai's file of the channels' firing times.
    #[serde(default)]
    pub firing_times: Option<PathBuf>,
}

impl ScanConfig {
    /// The time of one scan, rounded to the clock.
    pub fn period_ns(&self) -> i64 {
        (1e9 / self.rate_hz).round() as i64
    }

    /// The same in seconds.
    pub fn period_s(&self) -> f64 {
        self.period_ns() as f64 / 1e9
    }

    /// `offset_s`, rounded to the clock.
    pub fn offset_ns(&self) -> i64 {
        (1e9 * self.offset_s).round() as i64
    }
}

/// How the beams of a grid are spaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Grid {
    /// Even steps in azimuth and elevation, as in a scanner.
    Spherical,
    /// Even steps on an image plane, as in a camera.
    Cartesian,
}

/// Which beams fire together, and in what order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum FiringOrder {
    /// All beams at once.
    Matrix,
    /// One column at a time: a spinning lidar.
    Columns,
    /// One row at a time.
    Rows,
    /// One beam at a time, row after row.
    BeamsByRow,
    /// One beam at a time, column after column.
    BeamsByColumn,
}

/// One axis of the grid. Azimuth is positive to the left and elevation positive up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Axis {
    /// The field of view, from edge to edge.
    pub fov_deg: f64,
    /// The middle of the field of view.
    pub center_deg: f64,
    /// The number of columns or rows.
    pub count: u32,
    /// Fire from right to left, or from bottom to top.
    #[serde(default)]
    pub reverse: bool,
}

/// A sector of azimuths, with its left edge and without its right one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Window {
    /// Its width.
    pub fov_deg: f64,
    /// Its middle, positive to the left.
    #[serde(default)]
    pub center_deg: f64,
}

impl Window {
    /// Whether an azimuth is within it.
    pub fn holds(&self, azimuth_deg: f64) -> bool {
        const ROUNDING_DEG: f64 = 1e-9;
        (self.center_deg + self.fov_deg / 2.0 - azimuth_deg + ROUNDING_DEG).rem_euclid(360.0) < self.fov_deg
    }
}

impl ScanConfig {
    /// Names the first setting that is out of its range or contradicts another.
    pub fn check(&self) -> Checked {
        within("scan.rate_hz", self.rate_hz, 0.1..=100_000.0)?;
        within("scan.offset_s", self.offset_s, -1e6..=1e6)?;
        self.check_grid()?;
        if let Some(Window { fov_deg, center_deg }) = self.window {
            within("scan.window.fov_deg", fov_deg, 0.0..=360.0)?;
            within("scan.window.center_deg", center_deg, -360.0..=360.0)?;
            require(self.channels.is_some() || self.calibration.is_some(), "scan.window", NEEDS_CHANNELS)?;
        }
        self.channels.as_deref().map_or(Ok(()), channels::check)?;
        self.directions.as_deref().map_or(Ok(()), free::check_directions)?;
        self.rosette.as_ref().map_or(Ok(()), Rosette::check)?;
        self.points_per_s.map_or(Ok(()), |rate| within("scan.points_per_s", rate, 0.1..=1e9))?;
        self.check_kind()
    }

    /// Which of the keys that choose a kind of pattern are set.
    fn kinds(&self) -> impl Iterator<Item = &'static str> {
        let kinds = [
            ("scan.channels", self.channels.is_some()),
            ("scan.directions", self.directions.is_some()),
            ("scan.rosette", self.rosette.is_some()),
        ];
        kinds.into_iter().filter_map(|(key, is_set)| is_set.then_some(key))
    }

    fn is_grid(&self) -> bool {
        self.calibration.is_none() && self.kinds().next().is_none()
    }

    fn check_kind(&self) -> Checked {
        let mut kinds = self.kinds();
        if let (Some(one), Some(other)) = (kinds.next(), kinds.next()) {
            let reason = format_args!("cannot be used with {one}; set one of the two to null, even if it is inherited");
            return Err(ConfigError::setting(other, reason));
        }
        let reason = "must be \"spherical\" with channels, directions, a rosette or a calibration file";
        require(self.is_grid() || self.grid == Grid::Spherical, "scan.grid", reason)
    }

    fn check_grid(&self) -> Checked {
        for (name, axis, span_deg) in [("azimuth", self.azimuth, 360.0), ("elevation", self.elevation, 180.0)] {
            let key = |field| format!("scan.{name}.{field}");
            within(&key("count"), axis.count.into(), 1.0..=MAX_BEAMS as f64)?;
            within(&key("fov_deg"), axis.fov_deg, 0.0..=span_deg)?;
            within(&key("center_deg"), axis.center_deg, -360.0..=360.0)?;
            require(
                self.grid != Grid::Cartesian || axis.fov_deg < 180.0,
                &key("fov_deg"),
                format_args!("a cartesian grid covers less than 180 degrees, not {}", axis.fov_deg),
            )?;
        }
        let edge_deg = self.elevation.center_deg.abs() + self.elevation.fov_deg / 2.0;
        require(
            self.grid != Grid::Spherical || edge_deg <= 90.0 + 1e-9,
            "scan.elevation.center_deg",
            format_args!("with this fov_deg the beams reach {edge_deg} degrees, past the pole at 90"),
        )?;
        let beams = u64::from(self.azimuth.count) * u64::from(self.elevation.count);
        require(
            !self.is_grid() || beams <= MAX_BEAMS as u64,
            "scan.azimuth.count",
            format_args!("times scan.elevation.count gives {beams} beams; the limit is {MAX_BEAMS}"),
        )
    }
}
