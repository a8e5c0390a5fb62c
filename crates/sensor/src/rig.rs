//! Several sensors on one input.

use std::sync::Arc;

use super::{Sensor, State, feed};
use crate::osi::{FrameError, InputKind};
use osiray_base::warnings::Warnings;
use osiray_config::{ConfigError, MAX_RIG_BEAMS, RigConfig, SensorConfig};
use osiray_world::StaticContent;

/// Sensors that share the decoding of their input, and their world and threads where those settings are equal.
///
/// [`feed`](Self::feed) the rig, never one of its sensors, and then take the scans of each of
/// [`sensors_mut`](Self::sensors_mut). Each gives the bytes that it would give alone.
pub struct Rig {
    pub(super) names: Vec<String>,
    sensors: Vec<Sensor>,
    /// As they were before any change of mounting or weather.
    pub(super) settings: Arc<[SensorConfig]>,
    pub(super) warnings: Warnings,
}

/// All that a rig remembers of its inputs. It shares its content with the rig, so taking or cloning one is cheap.
#[derive(Debug, Clone)]
pub struct RigState {
    pub(super) sensors: Vec<State>,
    pub(super) settings: Arc<[SensorConfig]>,
}

impl Rig {
    /// Checks the settings and reads the files that they name.
    pub fn new(config: RigConfig) -> Result<Self, ConfigError> {
        Self::with_map(config, &StaticContent::default())
    }

    /// A rig whose static world starts from `map`, which readers of maps have checked. Static content from OSI is
    /// added to it, and within its window replaces a member of the same list with the same id. Like the settings, the
    /// map is no part of a saved state, and none of its objects can carry a sensor.
    #[doc(hidden)]
    pub fn with_map(config: RigConfig, map: &StaticContent) -> Result<Self, ConfigError> {
        let (names, configs): (Vec<_>, Vec<_>) = config.completed()?.sensors.into_iter().unzip();
        let (mut sensors, mut beams) = (Vec::new(), 0);
        for (name, config) in names.iter().zip(configs) {
            let named = |error: ConfigError| if names.len() > 1 { error.of_sensor(name) } else { error };
            let sensor = Sensor::sharing(config, map, &sensors).map_err(named)?;
            beams += sensor.pattern().beams().len();
            if beams > MAX_RIG_BEAMS {
                let reason = format_args!("brings the rig to {beams} beams; the limit is {MAX_RIG_BEAMS}");
                return Err(named(ConfigError::setting("scan", reason)));
            }
            sensors.push(sensor);
        }
        let settings = sensors.iter().map(|sensor| sensor.config.clone()).collect();
        Ok(Self { names, sensors, settings, warnings: Warnings::default() })
    }

    /// In the order of [`Self::sensors`], which is that of the rig's file.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Its sensors.
    pub fn sensors(&self) -> &[Sensor] {
        &self.sensors
    }

    /// Its sensors, to take their scans. Feed them through the rig only.
    pub fn sensors_mut(&mut self) -> &mut [Sensor] {
        &mut self.sensors
    }

    /// As [`Sensor::feed_initial`].
    pub fn feed_initial(&mut self, ground_truth: &[u8]) -> Result<(), FrameError> {
        feed::initial(&mut self.sensors, ground_truth)
    }

    /// As [`Sensor::feed_view_config`].
    pub fn feed_view_config(&mut self, view_config: &[u8]) -> Result<(), FrameError> {
        feed::view_config(&mut self.sensors, view_config)
    }

    /// As [`Sensor::feed`].
    pub fn feed(&mut self, kind: InputKind, frame: &[u8], fallback_time_ns: i64) -> Result<(), FrameError> {
        feed::frame(&mut self.sensors, kind, frame, fallback_time_ns)
    }

    /// The time of the latest frame.
    pub fn time_ns(&self) -> Option<i64> {
        self.sensors[0].time_ns()
    }

    /// The warnings since the last call. One about the input comes once. One about a sensor starts with its name,
    /// if there are several.
    pub fn take_warnings(&mut self) -> Vec<String> {
        for (name, sensor) in self.names.iter().zip(&mut self.sensors) {
            sensor.world.pass_on_warnings(&mut sensor.warnings);
            self.warnings.absorb(&mut sensor.warnings, (self.names.len() > 1).then_some(name));
        }
        self.warnings.take()
    }

    /// A point to roll back to.
    pub fn state(&self) -> RigState {
        RigState {
            sensors: self.sensors.iter().map(|sensor| sensor.state.clone()).collect(),
            settings: self.settings.clone(),
        }
    }

    /// Goes back to a state of this rig.
    pub fn restore(&mut self, state: RigState) {
        self.sensors.iter_mut().zip(state.sensors).for_each(|(sensor, state)| sensor.restore(state));
    }
}
