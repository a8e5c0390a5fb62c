//! The two kinds of sensor.

use super::{MAX_DETECTED_OBJECTS, Sensor};
use crate::osi::{
    Encoder, LONGEST_LOGICAL_DETECTION, MAX_MESSAGE_BYTES, osi3::SensorViewConfiguration, view_config_request,
};
use osiray_config::SensorKind;
use osiray_config::{ConfigError, SensorConfig};
use osiray_models::cloud::Point;
use osiray_models::lidar::Lidar;
use osiray_models::scan::Pattern;
use osiray_models::tis::{BeamLayout, Reading, Tis};

pub enum SensorModel {
    Lidar(Box<Lidar>, Encoder),
    Tis(Box<Tis>),
}

pub fn encoder(config: &SensorConfig, lidar: &Lidar, threads: usize) -> Encoder {
    Encoder::new(&lidar.pattern, config.output.elevation_positive.factor(), threads)
}

/// OSMP states a message's size in 31 bits. A TIS has too few readings to come near that.
fn check_output_size(SensorConfig { output, .. }: &SensorConfig, points: usize) -> Result<(), ConfigError> {
    const LONGEST_DETECTION: usize = 100;
    /// On average, since at most a tenth of them are moving objects, which take more.
    const LONGEST_OBJECT: usize = 200;
    let parts = [
        (true, points * LONGEST_DETECTION),
        (output.logical_detections, points * LONGEST_LOGICAL_DETECTION),
        (output.objects, MAX_DETECTED_OBJECTS * LONGEST_OBJECT),
        (output.sensor_view, MAX_MESSAGE_BYTES),
    ];
    let longest: u64 = parts.iter().filter(|(is_written, _)| *is_written).map(|(_, length)| *length as u64).sum();
    let reason = format_args!(
        "with {points} points and output.sensor_view, a SensorData could take {longest} bytes; OSMP's limit is 2 GiB"
    );
    if longest <= i32::MAX as u64 { Ok(()) } else { Err(ConfigError::setting("output.logical_detections", reason)) }
}

impl SensorModel {
    pub fn new(config: &SensorConfig, threads: usize) -> Result<Self, ConfigError> {
        match config.kind() {
            SensorKind::Lidar(_) => Self::new_lidar(config, threads),
            SensorKind::Tis(tis) => Ok(Self::Tis(Box::new(Tis::new(config, tis, threads)?))),
        }
    }

    fn new_lidar(config: &SensorConfig, threads: usize) -> Result<Self, ConfigError> {
        let lidar = Lidar::new(config, threads)?;
        if config.output.organised && !lidar.pattern.is_rectangular() {
            let reason = "needs every channel in every column, but scan.firing_times lets some rest";
            return Err(ConfigError::setting("output.organised", reason));
        }
        check_output_size(config, lidar.pattern.beams().len() * config.lidar.returns.most_echoes())?;
        let encoder = encoder(config, &lidar, threads);
        Ok(Self::Lidar(Box::new(lidar), encoder))
    }

    pub fn lidar(&self) -> Option<&Lidar> {
        match self {
            Self::Lidar(lidar, _) => Some(lidar),
            Self::Tis(_) => None,
        }
    }

    pub fn readings(&self) -> &[Reading] {
        match self {
            Self::Lidar(..) => &[],
            Self::Tis(tis) => tis.readings(),
        }
    }

    /// Of the latest scan.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let (beams, readings) = (self.pattern().beams(), self.readings().iter().filter(|slot| !slot.is_empty()));
        let of_tis = readings.map(|reading| reading.point(&beams[reading.beam_id as usize - 1]));
        self.lidar().map(|lidar| lidar.cloud.points(&lidar.pattern)).into_iter().flatten().chain(of_tis)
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

fn tis_request(config: &SensorConfig, layout: &BeamLayout) -> SensorViewConfiguration {
    view_config_request(config, layout.half_angles_rad(), layout.max_range_m())
}

/// The view that a sensor with these settings asks of the simulator.
pub fn view_request(config: &SensorConfig) -> Result<SensorViewConfiguration, ConfigError> {
    Ok(match BeamLayout::of(config)? {
        Some(layout) => tis_request(config, &layout),
        None => lidar_request(config, &Pattern::new(&config.scan)?),
    })
}

impl Sensor {
    /// The view that it asks of the simulator.
    pub fn view_request(&self) -> SensorViewConfiguration {
        match &self.model {
            SensorModel::Lidar(lidar, _) => lidar_request(&self.config, &lidar.pattern),
            SensorModel::Tis(tis) => tis_request(&self.config, &tis.layout),
        }
    }
}
