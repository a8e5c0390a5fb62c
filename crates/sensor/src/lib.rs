//! The pipeline from OSI bytes to scans, and its clock: the Rust API.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod clock;
mod feed;
mod host;
mod lookup;
mod model;
mod mounting;
pub mod osi;
mod output;
mod pipeline;
mod rig;
mod saved;
mod scan;
mod state;
mod tracker;
mod world;

use std::sync::Arc;

#[doc(hidden)]
pub use clock::LONGEST_STEP_NS;
use model::SensorModel;
#[doc(hidden)]
pub use model::view_request;
pub use osiray_models::cloud::{Grid, Point, PointCloud, PointKind};
pub use osiray_models::tis::{Reading, Signal};
pub use osiray_world::{Class, Kinematics, NO_OBJECT, Pose};
pub use output::ScanOutput;
pub use rig::{Rig, RigState};
#[doc(hidden)]
pub use saved::Envelope;
pub use saved::StateError;
pub use scan::Scan;
pub use state::State;
pub use tracker::MAX_DETECTED_OBJECTS;
use tracker::Tracker;
use world::SharedWorld;

use crate::osi::{FrameError, InputKind, Technology};
use osiray_base::warnings::Warnings;
use osiray_base::workers::Workers;
use osiray_config::SensorKind;
use osiray_config::{ConfigError, Mounting, SensorConfig, Weather, WorldConfig};
use osiray_models::scan::Pattern;
use osiray_world::{Ground, Scene, StaticContent};

/// One sensor: [`feed`](Self::feed) it frames, and after each take the scans that have ended.
pub struct Sensor {
    config: SensorConfig,
    state: State,
    warnings: Warnings,
    world: SharedWorld,
    /// These two are of the latest scan.
    scene: Scene,
    content: StaticContent,
    ground: Ground,
    model: SensorModel,
    tracker: Tracker,
    workers: Arc<Workers>,
}

impl Sensor {
    /// Checks the settings and reads the files that they name.
    pub fn new(config: SensorConfig) -> Result<Self, ConfigError> {
        Self::sharing(config, &StaticContent::default(), &[])
    }

    /// Shares the world and the threads of any of `others` that has the same settings for them.
    fn sharing(config: SensorConfig, map: &StaticContent, others: &[Self]) -> Result<Self, ConfigError> {
        config.check()?;
        let workers = match others.iter().find(|other| other.config.threads == config.threads) {
            Some(other) => other.workers.clone(),
            None => {
                Workers::new(config.threads as usize).map_err(|error| ConfigError::setting("threads", error))?.into()
            }
        };
        let model = SensorModel::new(&config, workers.count())?;
        let mut warnings = Warnings::default();
        // The host's body is no part of the shared world.
        let is_same =
            |world: &WorldConfig| *world == WorldConfig { host_blocks: world.host_blocks, ..config.world.clone() };
        let world = match others.iter().find(|other| is_same(&other.config.world)) {
            Some(other) => other.world.clone(),
            None => SharedWorld::new(&config.world, map, &mut warnings)?,
        };
        let of_settings = config.warnings.iter().chain(&model.pattern().warning);
        of_settings.for_each(|warning| warnings.once_for_sensor(warning, || warning.clone()));
        Ok(Self {
            state: State::new(&config.scan),
            warnings,
            world,
            scene: Scene::default(),
            content: StaticContent::default(),
            ground: Ground::default(),
            model,
            tracker: Tracker::default(),
            workers,
            config,
        })
    }

    /// Its settings, with the latest mounting and weather.
    pub fn config(&self) -> &SensorConfig {
        &self.config
    }

    fn technology(&self) -> Technology {
        match self.config.kind() {
            SensorKind::Tis(tis) if tis.is_technology("radar") => Technology::Radar,
            SensorKind::Tis(tis) if !tis.is_technology("lidar") => Technology::Generic,
            SensorKind::Tis(_) | SensorKind::Lidar(_) => Technology::Lidar,
        }
    }

    #[doc(hidden)]
    pub fn pattern(&self) -> &Pattern {
        self.model.pattern()
    }

    /// The slots of a TIS's latest scan; none for a lidar.
    pub fn readings(&self) -> &[Reading] {
        self.model.readings()
    }

    /// A point to roll back to, once it is cloned.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Goes back to a state of this sensor.
    pub fn restore(&mut self, state: State) {
        self.state = state;
    }

    /// Moves the sensor for the scans that follow.
    pub fn set_mounting(&mut self, mounting: Mounting) -> Result<(), ConfigError> {
        if mounting != self.config.mounting {
            mounting.check(self.config.carrier)?;
            self.config.mounting = mounting;
        }
        Ok(())
    }

    /// Replaces the settings' weather, whose numbers win over the input's classes.
    pub fn set_weather(&mut self, weather: Weather) -> Result<(), ConfigError> {
        weather.check()?;
        self.config.weather = weather;
        Ok(())
    }

    /// Uses another instruction set than the best. The output stays the same.
    #[doc(hidden)]
    pub fn set_simd_level(&mut self, level: osiray_simd::Level) {
        match &mut self.model {
            SensorModel::Lidar(lidar, _) => lidar.level = level,
            SensorModel::Tis(tis) => tis.level = level,
        }
    }

    /// The warnings since the last call. Each kind is given once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.world.pass_on_warnings(&mut self.warnings);
        self.warnings.take()
    }

    /// Takes static content, and a host id, from the GroundTruth of OSMP's GroundTruthInit.
    pub fn feed_initial(&mut self, ground_truth: &[u8]) -> Result<(), FrameError> {
        feed::initial(std::slice::from_mut(self), ground_truth)
    }

    /// Takes ids and mountings from the SensorViewConfiguration that the simulator has settled on.
    pub fn feed_view_config(&mut self, view_config: &[u8]) -> Result<(), FrameError> {
        feed::view_config(std::slice::from_mut(self), view_config)
    }

    /// Takes one frame. `fallback_time_ns` is its time if it has no timestamp. An error changes nothing.
    pub fn feed(&mut self, kind: InputKind, frame: &[u8], fallback_time_ns: i64) -> Result<(), FrameError> {
        feed::frame(std::slice::from_mut(self), kind, frame, fallback_time_ns)
    }

    /// The time of the latest frame.
    pub fn time_ns(&self) -> Option<i64> {
        self.state.clock.now_ns()
    }

    /// Whether the latest frame holds the object that carries the sensor.
    pub fn has_host(&self) -> bool {
        self.time_ns().and_then(|now_ns| self.state.host_at(now_ns, &self.config)).is_some()
    }

    /// The oldest scan that has ended and has not been taken.
    pub fn next_scan(&mut self) -> Option<Scan<'_>> {
        while let Some(tick) = self.state.clock.take() {
            if let Some(header) = self.scan(tick) {
                return Some(Scan { sensor: self, header });
            }
        }
        None
    }

    /// The newest scan that has ended, if it has not been taken. Older ones are skipped, with a warning.
    pub fn newest_scan(&mut self) -> Option<Scan<'_>> {
        if self.state.clock.skip_to_newest() {
            let rate_hz = self.config.scan.rate_hz;
            self.warnings.once_for_sensor("skipped scans", || {
                format!("scans are skipped: the inputs are further apart than the scans at {rate_hz} Hz")
            });
        }
        self.next_scan()
    }
}
