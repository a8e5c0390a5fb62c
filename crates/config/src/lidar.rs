//! The settings of the beam and the lidar's receiver.

use std::collections::BTreeMap;

use osiray_base::material::MaterialName;
use serde::{Deserialize, Serialize};

use super::check::{Checked, require, within};
use super::surfaces::{Paths, Reflectance, Surfaces, name_of};

/// The cross-section of a beam.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum BeamShape {
    /// A line; the widths do not count.
    #[default]
    Pencil,
    /// Round, as wide as `azimuth_width_deg`.
    Cone,
    /// An ellipse with both widths.
    Elliptic,
    /// Rectangular.
    Pyramid,
}

/// Widths are full angles. A lidar's power falls to 1/e² at their edge.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct BeamConfig {
    /// Its cross-section.
    pub shape: BeamShape,
    /// From left to right.
    pub azimuth_width_deg: f64,
    /// From top to bottom.
    pub elevation_width_deg: f64,
}

impl BeamConfig {
    /// The widths in azimuth and elevation that the shape gives effect to.
    pub fn widths_deg(&self) -> [f64; 2] {
        match self.shape {
            BeamShape::Pencil => [0.0; 2],
            BeamShape::Cone => [self.azimuth_width_deg; 2],
            BeamShape::Elliptic | BeamShape::Pyramid => [self.azimuth_width_deg, self.elevation_width_deg],
        }
    }

    pub(super) fn check(&self, widest_deg: f64) -> Checked {
        within("beam.azimuth_width_deg", self.azimuth_width_deg, 0.0..=widest_deg)?;
        within("beam.elevation_width_deg", self.elevation_width_deg, 0.0..=widest_deg)
    }
}

/// How a lidar detects echoes and what it reports of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct LidarConfig {
    /// It sets the loss in fog, and picks among measured materials.
    pub wavelength_nm: f64,
    /// Without it every surface in range returns a point, and weather has no effect.
    pub detection: Option<Detection>,
    /// Random errors of each point.
    pub noise: LidarNoise,
    /// The steps of the readings.
    pub quantisation: Quantisation,
    /// Which echoes of a beam are reported.
    pub returns: Returns,
    /// Surfaces closer together than this merge into one echo.
    pub echo_separation_m: f64,
    /// How many rays sample a wide beam.
    pub sub_rays: u32,
    /// What the intensity stands for.
    pub intensity: IntensityScale,
    /// How an uncalibrated sensor turns reflectivity into intensity: pairs of both in per cent, joined by straight lines.
    pub intensity_curve: Vec<[f64; 2]>,
    /// Whether surfaces have their textures.
    pub surfaces: Surfaces,
    /// What becomes of the light that passes through a surface or is mirrored by it.
    pub paths: Paths,
    /// Replaces how these materials reflect.
    pub materials: BTreeMap<MaterialName, Reflectance>,
}

impl Default for LidarConfig {
    fn default() -> Self {
        Self {
            wavelength_nm: 905.0,
            detection: None,
            noise: LidarNoise::default(),
            quantisation: Quantisation::default(),
            returns: Returns::Strongest,
            echo_separation_m: 1.0,
            sub_rays: 7,
            intensity: IntensityScale::Reflectivity,
            intensity_curve: Vec::new(),
            surfaces: Surfaces::Plain,
            paths: Paths::default(),
            materials: BTreeMap::new(),
        }
    }
}

/// A data sheet's range: a diffuse target of `reflectivity` at `range_m` is detected with `probability`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Detection {
    /// The range that the data sheet states.
    pub range_m: f64,
    /// Of the target, as a share of 1.
    #[serde(default = "Detection::usual_reflectivity")]
    pub reflectivity: f64,
    /// That the target is detected, as a share of 1.
    #[serde(default = "Detection::usual_probability")]
    pub probability: f64,
    /// Another range of the same probability. It sets how fast the signal falls, which is otherwise with range squared.
    #[serde(default)]
    pub second: Option<RangePoint>,
    /// The standard deviation of the signal against the threshold.
    #[serde(default = "Detection::usual_spread_db")]
    pub spread_db: f64,
    /// Receivers damp what comes from very near. The fog's own echo must look this bright to be detected with
    /// `probability`.
    #[serde(default = "Detection::usual_haze_reflectivity")]
    pub haze_reflectivity: f64,
    /// However near a surface is, it must be this bright to be detected with `probability`.
    #[serde(default)]
    pub least_reflectivity: f64,
}

/// A range at which a target is detected.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RangePoint {
    /// How far away the target is.
    pub range_m: f64,
    /// Of the target, as a share of 1.
    pub reflectivity: f64,
}

impl Detection {
    fn usual_reflectivity() -> f64 {
        0.1
    }

    fn usual_probability() -> f64 {
        0.9
    }

    fn usual_spread_db() -> f64 {
        1.8
    }

    fn usual_haze_reflectivity() -> f64 {
        0.03
    }

    /// The power of the range that the signal falls with.
    pub fn range_exponent(&self) -> f64 {
        self.second.map_or(2.0, |second| {
            libm::log(second.reflectivity / self.reflectivity) / libm::log(second.range_m / self.range_m)
        })
    }

    fn check(&self) -> Checked {
        within("lidar.detection.range_m", self.range_m, 0.1..=10_000.0)?;
        within("lidar.detection.reflectivity", self.reflectivity, 0.001..=1.0)?;
        within("lidar.detection.probability", self.probability, 0.001..=0.999)?;
        within("lidar.detection.spread_db", self.spread_db, 0.0..=10.0)?;
        within("lidar.detection.haze_reflectivity", self.haze_reflectivity, 1e-6..=1000.0)?;
        within("lidar.detection.least_reflectivity", self.least_reflectivity, 0.0..=1.0)?;
        let exponent = self.range_exponent();
        let reason =
            format_args!("makes the signal fall with range to the power {exponent:.2}; that must be from 1 to 8");
        require((1.0..=8.0).contains(&exponent), "lidar.detection.second", reason)
    }
}

/// Standard deviations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct LidarNoise {
    /// Of a strong echo.
    pub range_m: f64,
    /// Of an echo as weak as that of the data sheet's target at its range.
    pub range_at_limit_m: f64,
    /// Of the aim, to the side.
    pub azimuth_deg: f64,
    /// Of the aim, up and down.
    pub elevation_deg: f64,
    /// Of each reading of reflectivity, as a share of it.
    pub intensity: f64,
    /// Of the gain of each channel, as a share of 1. It is drawn once.
    pub channel_gain: f64,
    /// Of the error in range that all points of a channel share. It is drawn once.
    pub channel_range_m: f64,
}

/// Steps that readings are rounded to; 0 for none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Quantisation {
    /// The step of the range.
    pub range_m: f64,
    /// The step of the azimuth.
    pub azimuth_deg: f64,
    /// The step of x, y and z, as in a recording that was stored with few digits.
    pub position_m: f64,
    /// The step of the intensity and the reflectivity.
    pub intensity_percent: f64,
}

/// Which echoes of a beam are reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Returns {
    /// The nearest.
    First,
    /// The one with the most power.
    Strongest,
    /// The farthest.
    Last,
    /// The last and the strongest of the others.
    Dual,
    /// The nearest four.
    All,
}

impl Returns {
    /// No mode reports more for one beam.
    pub const MOST_ECHOES: usize = 4;

    /// How many points one beam can give.
    pub fn most_echoes(self) -> usize {
        match self {
            Self::First | Self::Strongest | Self::Last => 1,
            Self::Dual => 2,
            Self::All => Self::MOST_ECHOES,
        }
    }
}

/// What a point's intensity stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum IntensityScale {
    /// Its reflectivity up to 100 %, whatever the range, as most automotive lidars report it.
    Reflectivity,
    /// The received power, from that of the data sheet's target to 60 dB above.
    Power,
}

impl LidarConfig {
    /// The values that `sub_rays` can have.
    pub const SUB_RAY_COUNTS: [u32; 4] = [1, 7, 19, 37];

    /// The most pairs of `intensity_curve`.
    pub const MAX_CURVE_POINTS: usize = 64;

    fn check_curve(&self) -> Checked {
        let (key, curve) = ("lidar.intensity_curve", &self.intensity_curve);
        let reason = format_args!("must have from 2 to {} pairs, or none", Self::MAX_CURVE_POINTS);
        require(curve.len() != 1 && curve.len() <= Self::MAX_CURVE_POINTS, key, reason)?;
        for &[reflectivity, intensity] in curve {
            within(key, reflectivity, 0.0..=1e6).and(within(key, intensity, 0.0..=100.0))?;
        }
        require(curve.is_sorted_by(|a, b| a[0] + 0.001 <= b[0]), key, "must be in order of rising reflectivity")
    }

    pub(super) fn check(&self) -> Checked {
        within("lidar.wavelength_nm", self.wavelength_nm, 200.0..=20_000.0)?;
        self.detection.as_ref().map_or(Ok(()), Detection::check)?;
        within("lidar.noise.range_m", self.noise.range_m, 0.0..=10.0)?;
        within("lidar.noise.range_at_limit_m", self.noise.range_at_limit_m, 0.0..=10.0)?;
        within("lidar.noise.azimuth_deg", self.noise.azimuth_deg, 0.0..=2.0)?;
        within("lidar.noise.elevation_deg", self.noise.elevation_deg, 0.0..=2.0)?;
        within("lidar.noise.intensity", self.noise.intensity, 0.0..=1.0)?;
        within("lidar.noise.channel_gain", self.noise.channel_gain, 0.0..=1.0)?;
        within("lidar.noise.channel_range_m", self.noise.channel_range_m, 0.0..=1.0)?;
        within("lidar.quantisation.range_m", self.quantisation.range_m, 0.0..=10.0)?;
        within("lidar.quantisation.position_m", self.quantisation.position_m, 0.0..=1.0)?;
        within("lidar.quantisation.azimuth_deg", self.quantisation.azimuth_deg, 0.0..=10.0)?;
        within("lidar.quantisation.intensity_percent", self.quantisation.intensity_percent, 0.0..=100.0)?;
        within("lidar.echo_separation_m", self.echo_separation_m, 0.01..=100.0)?;
        self.materials.iter().try_for_each(|(name, reflectance)| reflectance.check(&name_of(name)))?;
        self.paths.check()?;
        self.check_curve()?;
        let has_scale = self.intensity != IntensityScale::Power || self.detection.is_some();
        require(has_scale, "lidar.intensity", "\"power\" needs lidar.detection, which sets its scale")?;
        let reason = format_args!("must be one of {:?}, not {}", Self::SUB_RAY_COUNTS, self.sub_rays);
        require(Self::SUB_RAY_COUNTS.contains(&self.sub_rays), "lidar.sub_rays", reason)
    }
}
