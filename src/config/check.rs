//! The allowed values of each setting.

use std::ops::RangeInclusive;

use super::{ConfigError, Mounting, SensorConfig};

pub(super) type Checked = Result<(), ConfigError>;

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
        self.tis.as_ref().map_or_else(|| self.beam.check(10.0), |tis| tis.check(self))?;
        self.lidar.check()?;
        self.weather.check()?;
        within("output.min_returns", self.min_returns().into(), 1.0..=1e6)?;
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
