//! Where each beam points and when it fires.

mod grid;
mod tiling;

pub(crate) use tiling::{Block, Cones, Tiling};

use crate::config::{ConfigError, ScanConfig};

/// One beam of a scan, in the sensor's frame.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Beam {
    /// Positive to the left, in (-pi, pi].
    pub azimuth_rad: f64,
    /// Positive up.
    pub elevation_rad: f64,
    /// When it fires, relative to the end of the scan: never positive.
    pub time_s: f64,
    /// Where it leaves the sensor.
    pub origin_m: [f32; 3],
    /// Its row, 0 at the top.
    pub ring: u32,
}

impl Beam {
    pub fn direction(&self) -> [f64; 3] {
        direction(self.azimuth_rad, self.elevation_rad)
    }
}

/// The unit vector of an azimuth (positive left) and an elevation (positive up).
pub fn direction(azimuth_rad: f64, elevation_rad: f64) -> [f64; 3] {
    let (sin_azimuth, cos_azimuth) = libm::sincos(azimuth_rad);
    let (sin_elevation, cos_elevation) = libm::sincos(elevation_rad);
    [cos_elevation * cos_azimuth, cos_elevation * sin_azimuth, sin_elevation]
}

/// The azimuth and elevation of a vector: the inverse of [`direction`].
pub fn angles([x, y, z]: [f64; 3]) -> [f64; 2] {
    [libm::atan2(y, x), libm::atan2(z, (x * x + y * y).sqrt())]
}

/// All beams of one scan. A beam's number is its place in [`Self::beams`].
#[derive(Debug)]
pub struct Pattern {
    beams: Vec<Beam>,
    pub(crate) tiling: Tiling,
}

impl Pattern {
    /// The beams of checked settings, column by column from the left, each from the top.
    pub fn new(config: &ScanConfig) -> Result<Self, ConfigError> {
        Ok(Self::from_beams(grid::beams(config)))
    }

    /// A pattern of any beams in any order.
    pub fn from_beams(beams: Vec<Beam>) -> Self {
        Self { tiling: Tiling::new(&beams), beams }
    }

    pub fn beams(&self) -> &[Beam] {
        &self.beams
    }

    /// At how many different times beams fire in one scan.
    pub fn firing_count(&self) -> usize {
        self.beams.iter().map(|beam| beam.time_s.to_bits()).collect::<std::collections::BTreeSet<_>>().len()
    }

    /// From the first firing to the end of the scan.
    pub fn duration_s(&self) -> f64 {
        self.tiling.blocks.iter().fold(0.0, |longest, block| f64::max(longest, -block.times_s[0]))
    }
}
