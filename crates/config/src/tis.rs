//! The settings of the Technology Independent Sensor.

mod check;
mod responses;

use serde::{Deserialize, Serialize};

pub use responses::{Response, ResponseTable, TargetType};

use super::{BeamConfig, BeamShape, MAX_READINGS};

/// Of one beam without `max_targets`: more than a radar has range cells.
const MAX_TARGETS: usize = 1000;

/// The settings of a Technology Independent Sensor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct TisConfig {
    /// Any name, in any letter case. It picks the response models; `lidar` also picks OSI's lidar detections.
    pub technology: String,
    /// Measures velocities.
    pub coherent: bool,
    /// For each beam; the nearest are kept. With null, all that it sees, up to 1000.
    pub max_targets: Option<u32>,
    /// How readings are put into slots.
    pub slots: SlotOrder,
    /// How closely a wide beam searches for the nearest visible point.
    pub accuracy_percent: f64,
    /// Takes the place of the even layout.
    pub beams: Option<Vec<ListedBeam>>,
    /// Fires the listed beams from left to right.
    pub sort_beams: bool,
    /// Without it every object is seen, and there is no energy loss.
    pub response_model: bool,
    /// The cross-sections of objects.
    pub responses: Vec<Response>,
    /// For the radar equation.
    pub wavelength_m: f64,
    /// Of each antenna.
    pub gain_db: f64,
    /// For one way.
    pub attenuation_db_km: f64,
    /// A reading whose energy loss is below this is dropped.
    pub threshold_db: Option<f64>,
    /// The sizes of the resolution cells; 0 for none.
    pub cells: Spherical,
    /// Errors that grow with time.
    pub drift: TisDrift,
    /// Random errors.
    pub noise: TisNoise,
}

impl Default for TisConfig {
    fn default() -> Self {
        Self {
            technology: "radar".into(),
            coherent: true,
            max_targets: Some(1),
            slots: SlotOrder::ClosestFirst,
            accuracy_percent: 2.0,
            beams: None,
            sort_beams: false,
            response_model: true,
            responses: Vec::new(),
            wavelength_m: 0.0039,
            gain_db: 0.0,
            attenuation_db_km: 0.0,
            threshold_db: None,
            cells: Spherical::default(),
            drift: TisDrift::default(),
            noise: TisNoise::default(),
        }
    }
}

impl TisConfig {
    /// The most readings of each of so many beams.
    pub fn targets_per_beam(&self, beams: usize) -> usize {
        self.max_targets.map_or((MAX_READINGS as usize / beams).min(MAX_TARGETS), |most| most as usize)
    }

    /// Whether this is its `technology`, in any letter case.
    pub fn is_technology(&self, name: &str) -> bool {
        self.technology.trim().eq_ignore_ascii_case(name.trim())
    }

    /// The response models of this sensor's technology.
    pub fn uses(&self, response: &Response) -> bool {
        response.technology.as_ref().is_none_or(|name| self.is_technology(name))
    }
}

/// How readings are put into slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SlotOrder {
    /// In order of range.
    ClosestFirst,
    /// An object keeps its slot for as long as it is seen.
    Stable,
}

/// One beam of a list. What it leaves out comes from `beam` and `range`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct ListedBeam {
    /// Positive to the left.
    pub azimuth_deg: f64,
    /// Positive up.
    pub elevation_deg: f64,
    /// Its cross-section.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<BeamShape>,
    /// From left to right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azimuth_width_deg: Option<f64>,
    /// From top to bottom.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elevation_width_deg: Option<f64>,
    /// The least range that it reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_m: Option<f64>,
    /// The greatest range that it reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_m: Option<f64>,
}

impl ListedBeam {
    /// Its shape, with what it leaves out taken from `shared`.
    pub fn form(&self, shared: &BeamConfig) -> BeamConfig {
        BeamConfig {
            shape: self.shape.unwrap_or(shared.shape),
            azimuth_width_deg: self.azimuth_width_deg.unwrap_or(shared.azimuth_width_deg),
            elevation_width_deg: self.elevation_width_deg.unwrap_or(shared.elevation_width_deg),
        }
    }

    /// Its least and greatest range, likewise.
    pub fn range_m(&self, shared: &super::RangeConfig) -> [f64; 2] {
        [self.min_m.unwrap_or(shared.min_m), self.max_m.unwrap_or(shared.max_m)]
    }
}

/// One value for each coordinate of a reading.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Spherical {
    /// For the azimuth.
    pub azimuth_deg: f64,
    /// For the elevation.
    pub elevation_deg: f64,
    /// For the range.
    pub range_m: f64,
}

impl Spherical {
    const KEYS: [&str; 3] = ["azimuth_deg", "elevation_deg", "range_m"];

    /// Azimuth, elevation and range.
    pub fn values(&self) -> [f64; 3] {
        [self.azimuth_deg, self.elevation_deg, self.range_m]
    }
}

/// A share of each coordinate of a reading.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Percentages {
    /// Of the azimuth.
    pub azimuth_percent: f64,
    /// Of the elevation.
    pub elevation_percent: f64,
    /// Of the range.
    pub range_percent: f64,
}

impl Percentages {
    const KEYS: [&str; 3] = ["azimuth_percent", "elevation_percent", "range_percent"];

    /// Azimuth, elevation and range.
    pub fn values(&self) -> [f64; 3] {
        [self.azimuth_percent, self.elevation_percent, self.range_percent]
    }
}

/// Errors that all beams of a scan share.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct TisDrift {
    /// Standard deviations.
    pub gaussian: Spherical,
    /// One-directional, from the first scan on.
    pub per_s: Spherical,
}

/// Errors of each beam, as standard deviations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct TisNoise {
    /// Added to each coordinate.
    pub additive: Spherical,
    /// In proportion to each coordinate.
    pub multiplicative: Percentages,
    /// The share that acts on the way out, and so changes what is hit.
    pub outgoing_percent: f64,
}
