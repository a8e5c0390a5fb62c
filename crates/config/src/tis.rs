//! The settings of the Technology Independent Sensor.

mod check;
mod responses;

use serde::{Deserialize, Serialize};

pub use responses::{Response, ResponseTable, TargetType};

use super::{BeamConfig, BeamShape, MAX_READINGS};

/// Of one beam without `max_targets`: more than a radar has range cells.
const MAX_TARGETS: usize = 1000;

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
    pub slots: SlotOrder,
    pub accuracy_percent: f64,
    /// Takes the place of the even layout.
    pub beams: Option<Vec<ListedBeam>>,
    /// Fires the listed beams from left to right.
    pub sort_beams: bool,
    /// Without it every object is seen, and there is no energy loss.
    pub response_model: bool,
    pub responses: Vec<Response>,
    pub wavelength_m: f64,
    /// Of each antenna.
    pub gain_db: f64,
    /// For one way.
    pub attenuation_db_km: f64,
    /// A reading whose energy loss is below this is dropped.
    pub threshold_db: Option<f64>,
    /// The sizes of the resolution cells; 0 for none.
    pub cells: Spherical,
    pub drift: TisDrift,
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

    pub fn is_technology(&self, name: &str) -> bool {
        self.technology.trim().eq_ignore_ascii_case(name.trim())
    }

    /// The response models of this sensor's technology.
    pub fn uses(&self, response: &Response) -> bool {
        response.technology.as_ref().is_none_or(|name| self.is_technology(name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SlotOrder {
    ClosestFirst,
    /// An object keeps its slot for as long as it is seen.
    Stable,
}

/// One beam of a list. What it leaves out comes from `beam` and `range`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct ListedBeam {
    pub azimuth_deg: f64,
    pub elevation_deg: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<BeamShape>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azimuth_width_deg: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elevation_width_deg: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_m: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_m: Option<f64>,
}

impl ListedBeam {
    pub fn form(&self, shared: &BeamConfig) -> BeamConfig {
        BeamConfig {
            shape: self.shape.unwrap_or(shared.shape),
            azimuth_width_deg: self.azimuth_width_deg.unwrap_or(shared.azimuth_width_deg),
            elevation_width_deg: self.elevation_width_deg.unwrap_or(shared.elevation_width_deg),
        }
    }

    pub fn range_m(&self, shared: &super::RangeConfig) -> [f64; 2] {
        [self.min_m.unwrap_or(shared.min_m), self.max_m.unwrap_or(shared.max_m)]
    }
}

/// One value for each coordinate of a reading.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Spherical {
    pub azimuth_deg: f64,
    pub elevation_deg: f64,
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
    pub azimuth_percent: f64,
    pub elevation_percent: f64,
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
    pub additive: Spherical,
    pub multiplicative: Percentages,
    /// The share that acts on the way out, and so changes what is hit.
    pub outgoing_percent: f64,
}
