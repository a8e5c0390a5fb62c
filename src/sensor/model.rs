//! The two kinds of sensor.

use super::Sensor;
use crate::config::{ConfigError, SensorConfig};
use crate::lidar::Lidar;
use crate::osi::{Encoder, osi3::SensorViewConfiguration, view_config_request};
use crate::scan::Pattern;
use crate::tis::{Layout, Tis};

pub enum Model {
    Lidar(Box<Lidar>, Encoder),
    Tis(Box<Tis>),
}

pub fn encoder(config: &SensorConfig, lidar: &Lidar, threads: usize) -> Encoder {
    Encoder::new(&lidar.pattern, config.output.elevation_positive.factor(), threads)
}

impl Model {
    pub fn new(config: &SensorConfig, threads: usize) -> Result<Self, ConfigError> {
        if let Some(tis) = &config.tis {
            return Ok(Self::Tis(Box::new(Tis::new(config, tis, threads)?)));
        }
        let lidar = Lidar::new(config, threads)?;
        let encoder = encoder(config, &lidar, threads);
        Ok(Self::Lidar(Box::new(lidar), encoder))
    }

    pub fn pattern(&self) -> &Pattern {
        match self {
            Self::Lidar(lidar, _) => &lidar.pattern,
            Self::Tis(tis) => &tis.layout.pattern,
        }
    }
}

fn lidar_request(config: &SensorConfig, pattern: &Pattern) -> SensorViewConfiguration {
    view_config_request(config, pattern.half_angles_rad(), config.range.max_m)
}

fn tis_request(config: &SensorConfig, layout: &Layout) -> SensorViewConfiguration {
    view_config_request(config, layout.half_angles_rad(), layout.max_range_m())
}

/// The view that a sensor with these settings asks of the simulator.
pub fn view_request(config: &SensorConfig) -> Result<SensorViewConfiguration, ConfigError> {
    Ok(match Layout::of(config)? {
        Some(layout) => tis_request(config, &layout),
        None => lidar_request(config, &Pattern::new(&config.scan)?),
    })
}

impl Sensor {
    /// The view that it asks of the simulator.
    pub fn view_request(&self) -> SensorViewConfiguration {
        match &self.model {
            Model::Lidar(lidar, _) => lidar_request(&self.config, &lidar.pattern),
            Model::Tis(tis) => tis_request(&self.config, &tis.layout),
        }
    }
}
