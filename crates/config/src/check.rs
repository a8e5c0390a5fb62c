//! The allowed values of each setting.

use std::ops::RangeInclusive;

use super::{Carrier, ConfigError, Mounting, SensorConfig, TargetType};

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
        self.mounting.check(self.carrier)?;
        let reason = "must be null while carrier is \"world\"";
        require(self.carrier == Carrier::Host || self.host_id.is_none(), "host_id", reason)?;
        within("world.ground_height_m", self.world.ground_height_m, -1e9..=1e9)?;
        let reason = "cannot hold \"ground\"; set world.ground to \"none\" instead";
        require(!self.world.hide.classes.contains(&TargetType::Ground), "world.hide.classes", reason)?;
        self.world.paint.check()?;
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
    /// Names the first value that is out of its range.
    pub fn check(&self, carrier: Carrier) -> Checked {
        let reach_m = if carrier == Carrier::World { 1e9 } else { 1000.0 };
        let reason = "needs x_m, y_m and z_m while carrier is \"world\"";
        require(carrier == Carrier::Host || self.position_m().is_some(), "mounting", reason)?;
        for (key, value) in Self::KEYS.into_iter().zip(self.values()) {
            let limit = if key.ends_with("_deg") { 360.0 } else { reach_m };
            within(&format!("mounting.{key}"), value.unwrap_or(0.0), -limit..=limit)?;
        }
        Ok(())
    }
}
