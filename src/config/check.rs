//! The allowed values of each setting.

use std::ops::RangeInclusive;

use super::{ConfigError, Grid, Mounting, ScanConfig, SensorConfig};

/// Keeps a scan's SensorData well inside OSMP's 2 GiB.
pub const MAX_BEAMS: usize = 1 << 23;

type Checked = Result<(), ConfigError>;

pub(super) fn within(key: &str, value: f64, allowed: RangeInclusive<f64>) -> Checked {
    let (low, high) = (allowed.start(), allowed.end());
    require(allowed.contains(&value), key, format_args!("must be from {low} to {high}, not {value}"))
}

pub(super) fn require(holds: bool, key: &str, reason: impl ToString) -> Checked {
    if holds { Ok(()) } else { Err(ConfigError::setting(key, reason)) }
}

impl SensorConfig {
    /// Finds the first setting that is outside its range or contradicts another.
    pub fn check(&self) -> Checked {
        require(self.id != Some(u64::MAX), "id", "OSI reserves this value for \"no object\"")?;
        within("threads", self.threads.into(), 0.0..=256.0)?;
        self.mounting.check()?;
        self.scan.check()?;
        within("range.max_m", self.range.max_m, 0.01..=10_000.0)?;
        within("range.min_m", self.range.min_m, 0.0..=10_000.0)?;
        let max_m = self.range.max_m;
        require(self.range.min_m < max_m, "range.min_m", format_args!("must be less than range.max_m ({max_m})"))
    }
}

impl Mounting {
    pub fn check(&self) -> Checked {
        for (key, value) in Self::KEYS.into_iter().zip(self.values()) {
            let limit = if key.ends_with("_deg") { 360.0 } else { 1000.0 };
            within(&format!("mounting.{key}"), value.unwrap_or(0.0), -limit..=limit)?;
        }
        Ok(())
    }
}

impl ScanConfig {
    fn check(&self) -> Checked {
        within("scan.rate_hz", self.rate_hz, 0.1..=100_000.0)?;
        within("scan.offset_s", self.offset_s, -1e6..=1e6)?;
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
            beams <= MAX_BEAMS as u64,
            "scan.azimuth.count",
            format_args!("times scan.elevation.count gives {beams} beams; the limit is {MAX_BEAMS}"),
        )
    }
}
