//! The settings of one sensor, as they stand in a sensor file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{BeamConfig, LidarConfig, ScanConfig, TisConfig, Weather, WorldConfig};

/// Everything that describes one sensor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SensorConfig {
    /// Free text.
    #[serde(default)]
    pub description: String,
    /// The keys whose values no source of the maker's confirms. A note for the reader, with no effect.
    #[serde(default)]
    pub unconfirmed: Vec<String>,
    /// The OSI sensor id. Without it, the input's.
    #[serde(default)]
    pub id: Option<u64>,
    /// The object that carries the sensor. Without it, the input's host.
    #[serde(default)]
    pub host_id: Option<u64>,
    /// What carries the sensor.
    #[serde(default)]
    pub carrier: Carrier,
    /// Of all random numbers. The same seed gives the same output.
    #[serde(default)]
    pub seed: u64,
    /// 0 means one for each core. Output does not depend on it.
    #[serde(default = "one_thread")]
    pub threads: u32,
    /// Where the sensor sits.
    #[serde(default)]
    pub mounting: Mounting,
    /// Where its beams point and when they fire.
    pub scan: ScanConfig,
    /// How near and how far it measures.
    pub range: RangeConfig,
    /// The shape of each beam.
    #[serde(default)]
    pub beam: BeamConfig,
    /// The receiver of a lidar.
    #[serde(default)]
    pub lidar: LidarConfig,
    /// Makes this a Technology Independent Sensor instead of a lidar.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tis: Option<TisConfig>,
    /// How ground truth becomes geometry.
    #[serde(default)]
    pub world: WorldConfig,
    /// Rain and fog.
    #[serde(default)]
    pub weather: Weather,
    /// What a scan holds.
    #[serde(default)]
    pub output: OutputConfig,
    /// What loading found odd but not wrong.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// The sensor files that it was read from.
    #[serde(skip)]
    pub files: SourceFiles,
}

/// Which model a sensor uses, with that model's settings.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SensorKind<'a> {
    /// The physical scanning lidar.
    Lidar(&'a LidarConfig),
    /// The Technology Independent Sensor.
    Tis(&'a TisConfig),
}

impl SensorConfig {
    /// A sensor is a TIS if its settings have a `tis` section.
    pub fn kind(&self) -> SensorKind<'_> {
        self.tis.as_ref().map_or(SensorKind::Lidar(&self.lidar), SensorKind::Tis)
    }

    /// How many returns an object needs to be listed.
    pub fn min_returns(&self) -> u32 {
        self.output.min_returns.unwrap_or(match self.kind() {
            SensorKind::Lidar(_) => 3,
            SensorKind::Tis(_) => 1,
        })
    }

    /// The files and folders that the settings name.
    pub fn named_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        crate::visit_paths(&mut self.to_tree(), |_, path| paths.push(path.clone()));
        paths
    }
}

/// The sensor files that loading read. Settings are equal wherever they came from.
#[derive(Debug, Clone, Default)]
pub struct SourceFiles(pub Vec<PathBuf>);

impl PartialEq for SourceFiles {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

fn one_thread() -> u32 {
    1
}

/// What the sensor is fixed to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Carrier {
    /// The host object.
    #[default]
    Host,
    /// Nothing that moves: `mounting` is a pose in the world.
    World,
}

/// Where the sensor sits, from the middle of the host's rear axle. The angles are OSI's: positive pitch looks down.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Mounting {
    /// Forwards.
    pub x_m: Option<f64>,
    /// To the left.
    pub y_m: Option<f64>,
    /// Up.
    pub z_m: Option<f64>,
    /// About the forward axis; positive lifts the left side.
    pub roll_deg: Option<f64>,
    /// Positive looks down.
    pub pitch_deg: Option<f64>,
    /// Positive looks to the left.
    pub yaw_deg: Option<f64>,
}

impl Mounting {
    /// The names of the fields.
    pub const KEYS: [&str; 6] = ["x_m", "y_m", "z_m", "roll_deg", "pitch_deg", "yaw_deg"];

    /// The values in the order of [`Self::KEYS`].
    pub fn values(&self) -> [Option<f64>; 6] {
        [self.x_m, self.y_m, self.z_m, self.roll_deg, self.pitch_deg, self.yaw_deg]
    }

    /// `None` unless all three coordinates are given.
    pub fn position_m(&self) -> Option<[f64; 3]> {
        Some([self.x_m?, self.y_m?, self.z_m?])
    }
}

impl From<[f64; 6]> for Mounting {
    fn from(values: [f64; 6]) -> Self {
        let [x_m, y_m, z_m, roll_deg, pitch_deg, yaw_deg] = values.map(Some);
        Self { x_m, y_m, z_m, roll_deg, pitch_deg, yaw_deg }
    }
}

/// How near and how far a sensor measures.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RangeConfig {
    /// A nearer surface blocks the beam and gives no point.
    pub min_m: f64,
    /// Nothing farther gives a point.
    pub max_m: f64,
}

/// What a scan holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct OutputConfig {
    /// Which way a positive elevation points in OSI output.
    pub elevation_positive: ElevationSign,
    /// Keeps a slot for every beam and echo, also where nothing came back.
    pub organised: bool,
    /// Moves each point into the frame that the sensor has at the end of the scan.
    pub deskew: bool,
    /// Lists the moving and the stationary objects that the returns came from.
    pub objects: bool,
    /// An object needs so many returns in a scan to be listed. Without it, 3 for a lidar and 1 for a TIS.
    pub min_returns: Option<u32>,
    /// Gives every return again as a LogicalDetection: cartesian, in the frame of the virtual mounting.
    pub logical_detections: bool,
    /// Passes the input on inside the SensorData.
    pub sensor_view: bool,
}

/// Which way a positive elevation points in OSI output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ElevationSign {
    /// As OSI defines it.
    #[default]
    Down,
    /// As most other tools define it.
    Up,
}

impl ElevationSign {
    /// The factor between an upward elevation and one of this convention.
    pub fn factor(self) -> f64 {
        match self {
            Self::Down => -1.0,
            Self::Up => 1.0,
        }
    }
}
