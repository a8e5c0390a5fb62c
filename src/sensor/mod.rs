//! The pipeline from OSI bytes to scans, and its clock: the Rust API.

mod clock;
mod host;
mod mounting;

use std::sync::Arc;

use clock::{Clock, Tick};
use host::HostChoice;

use crate::config::{ConfigError, Mounting, SensorConfig, Weather};
use crate::lidar::{Lidar, Point};
use crate::notes::Notes;
use crate::osi::{Encoder, FrameError, Header, Input, InputKind, Mountings, SensorDataBuffer, StaticMemory};
use crate::random::Random;
use crate::scan::Pattern;
use crate::workers::Workers;
use crate::world::{FixedWorld, History, Host, Moment, Scene, Shot, Stage, pose};

/// All that a sensor remembers of its inputs. A clone is cheap, and is a rollback point.
#[derive(Debug, Clone)]
pub struct State {
    clock: Clock,
    history: History,
    statics: Arc<StaticMemory>,
    fixed: Arc<FixedWorld>,
    host: HostChoice,
    mountings: Mountings,
    /// Of GroundTruthInit, and of the latest frame.
    weather: [Weather; 2],
}

impl State {
    fn host_from(&self, time_ns: i64) -> Option<(Moment<'_>, Host<'_>)> {
        let moment = self.history.moment(time_ns - self.clock.tolerance_ns())?;
        Some((moment, self.host.find(moment, &self.fixed.content)?))
    }
}

/// One sensor: [`feed`](Self::feed) it frames, and after each take the scans that have ended.
pub struct Sensor {
    config: SensorConfig,
    state: State,
    notes: Notes,
    stage: Stage,
    lidar: Lidar,
    encoder: Encoder,
    workers: Workers,
}

impl Sensor {
    pub fn new(config: SensorConfig) -> Result<Self, ConfigError> {
        config.check()?;
        let workers = Workers::new(config.threads as usize).map_err(|error| ConfigError::setting("threads", error))?;
        let lidar = Lidar::new(&config, workers.count())?;
        Ok(Self {
            state: State {
                clock: Clock::new(&config.scan),
                history: History::default(),
                statics: Arc::default(),
                fixed: Arc::default(),
                host: HostChoice::default(),
                mountings: Mountings::default(),
                weather: Default::default(),
            },
            notes: Notes::default(),
            stage: Stage::new(config.world.clone())?,
            encoder: encoder(&config, &lidar, &workers),
            lidar,
            workers,
            config,
        })
    }

    pub fn config(&self) -> &SensorConfig {
        &self.config
    }

    pub fn pattern(&self) -> &Pattern {
        &self.lidar.pattern
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Goes back to a state of this sensor.
    pub fn restore(&mut self, state: State) {
        self.state = state;
    }

    pub fn set_mounting(&mut self, mounting: Mounting) -> Result<(), ConfigError> {
        if mounting != self.config.mounting {
            mounting.check()?;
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

    /// Uses one of [`crate::trace::simd_levels`] instead of the best. The output stays the same.
    pub fn set_simd_level(&mut self, level: fearless_simd::Level) {
        self.lidar.level = level;
    }

    /// The warnings since the last call. Each kind is given once.
    pub fn take_warnings(&mut self) -> Vec<String> {
        [self.notes.take(), self.stage.shapes.take_warnings()].concat()
    }

    /// Takes static content, and a host id, from the GroundTruth of OSMP's GroundTruthInit.
    pub fn feed_initial(&mut self, ground_truth: &[u8]) -> Result<(), FrameError> {
        let input = Input::decode(InputKind::GroundTruth, ground_truth, self.config.id, &mut self.notes)?;
        let statics = self.state.statics.with_initial(&input.statics, &mut self.notes)?;
        self.remember(statics);
        self.state.weather[0] = input.weather;
        self.state.host.update(self.config.host_id, input.host_ids, &[], &Default::default(), &mut self.notes);
        Ok(())
    }

    /// Takes ids and mountings from the SensorViewConfiguration that the simulator has settled on.
    pub fn feed_view_config(&mut self, view_config: &[u8]) -> Result<(), FrameError> {
        self.state.mountings = Mountings::of_view_config(view_config, self.config.id)?;
        Ok(())
    }

    /// Takes one frame. `fallback_time_ns` is its time if it has no timestamp. An error changes nothing.
    pub fn feed(&mut self, kind: InputKind, frame: &[u8], fallback_time_ns: i64) -> Result<(), FrameError> {
        if frame.is_empty() {
            return Ok(());
        }
        let input = Input::decode(kind, frame, self.config.id, &mut self.notes)?;
        let time_ns = input.time_ns.unwrap_or(fallback_time_ns);
        let before_ns = self.state.clock.now_ns();
        let is_later_frame = before_ns.is_none_or(|before_ns| time_ns > before_ns);
        if let Some(statics) = self.state.statics.updated(&input.statics, is_later_frame, &mut self.notes)? {
            self.remember(statics);
        }

        let state = &mut self.state;
        if state.clock.is_break(time_ns) {
            state.history.clear();
            self.notes.once("time break", || {
                let [from_s, to_s] = [before_ns.unwrap_or(0), time_ns].map(|ns| ns as f64 / 1e9);
                format!("time jumped from {from_s} s to {to_s} s, so the scans start afresh; inputs must be at most 2 s apart")
            });
        }
        state.clock.advance(time_ns);
        state.weather[1] = input.weather;
        state.mountings = input.mountings.or(state.mountings);
        state.host.update(self.config.host_id, input.host_ids, &input.movers, &state.fixed.content, &mut self.notes);
        state.history.push(time_ns, input.movers);
        state.history.forget_before(state.clock.next_start_ns());
        if let Some(id) = self.state.host.id().filter(|_| !self.has_host()) {
            self.notes.once("host missing", || {
                format!("the host, object {id}, is not in the input; there are no scans until it is")
            });
        }
        Ok(())
    }

    fn remember(&mut self, statics: StaticMemory) {
        let fixed = self.state.fixed.updated(statics.content(), &mut self.stage.shapes, &mut self.notes);
        self.state.fixed = Arc::new(fixed);
        self.state.statics = Arc::new(statics);
    }

    /// The time of the latest frame.
    pub fn time_ns(&self) -> Option<i64> {
        self.state.clock.now_ns()
    }

    /// Whether the latest frame holds the object that carries the sensor.
    pub fn has_host(&self) -> bool {
        self.time_ns().and_then(|now_ns| self.state.host_from(now_ns)).is_some()
    }

    /// The oldest scan that has ended and has not been taken.
    pub fn next_scan(&mut self) -> Option<Scan<'_>> {
        while let Some(tick) = self.state.clock.take() {
            if self.lidar.advance_to(tick.number) {
                self.encoder = encoder(&self.config, &self.lidar, &self.workers);
            }
            if let Some(header) = self.set_scene(tick) {
                let (weather, random) =
                    (self.weather(), Random::new(self.config.seed, header.physical_id, tick.number));
                self.lidar.scan(&self.stage.scene, weather, random, &self.workers);
                return Some(Scan { sensor: self, header });
            }
        }
        None
    }

    /// The newest scan that has ended, if it has not been taken. Older ones are skipped, with a warning.
    pub fn newest_scan(&mut self) -> Option<Scan<'_>> {
        let skipped = self.state.clock.due().saturating_sub(1);
        if skipped > 0 {
            self.state.clock.skip(skipped);
            let rate_hz = self.config.scan.rate_hz;
            self.notes.once("skipped scans", || {
                format!("scans are skipped: the inputs are further apart than the scans at {rate_hz} Hz")
            });
        }
        self.next_scan()
    }

    fn weather(&mut self) -> Weather {
        let (set, [initial, latest]) = (self.config.weather, self.state.weather);
        let is_foul = set.rain_mm_h > Some(0.0) || set.visibility_m.is_some_and(|visibility_m| visibility_m < 10_000.0);
        if is_foul && self.config.lidar.detection.is_none() {
            self.notes.once("ideal weather", || "the weather has no effect: this sensor has no lidar.detection".into());
        }
        set.or(latest).or(initial)
    }

    fn set_scene(&mut self, tick: Tick) -> Option<Header> {
        let (moment, host) = self.state.host_from(tick.end_ns)?;
        if host.rear_axle_m.is_none() && host.entry.is_some() {
            self.notes.once("no rear axle", || {
                "the host has no bbcenter_to_rear, so mountings count from the centre of its box".into()
            });
        }
        let input = &self.state.mountings;
        let physical_mounting @ [position_m, angles_rad] = mounting::resolve(&self.config.mounting, input, &host);
        let shot = Shot {
            host,
            mounting: pose(host.rear_axle_m.unwrap_or_default() + position_m, angles_rad.into()),
            end_ns: tick.end_ns,
            duration_s: self.lidar.pattern.duration_s(),
            max_range_m: self.config.range.max_m,
        };
        self.stage.set(&self.state.fixed, moment, &shot, &mut self.notes);

        let virtual_mounting =
            input.virtual_.map(|stated| [stated.position_m, stated.angles_rad].map(Option::unwrap_or_default));
        Some(Header {
            end_ns: tick.end_ns,
            cycle: tick.cycle,
            virtual_id: self.config.id.or(input.virtual_id).or(input.physical_id).unwrap_or(0),
            physical_id: self.config.id.or(input.physical_id).or(input.virtual_id).unwrap_or(0),
            virtual_mounting: virtual_mounting.unwrap_or(physical_mounting),
            physical_mounting,
            host: self.stage.scene.host_at(0.0),
            host_size_m: host.object.size_m,
        })
    }
}

fn encoder(config: &SensorConfig, lidar: &Lidar, workers: &Workers) -> Encoder {
    Encoder::new(&lidar.pattern, config.output.elevation_positive.factor(), workers.count())
}

/// The shape of an organised cloud.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    pub echoes: usize,
}

/// One finished scan.
pub struct Scan<'a> {
    sensor: &'a mut Sensor,
    header: Header,
}

impl Scan<'_> {
    pub fn end_ns(&self) -> i64 {
        self.header.end_ns
    }

    /// Counts the sensor's scans from 0, skipped ones included.
    pub fn cycle(&self) -> u64 {
        self.header.cycle
    }

    /// Only for an organised cloud.
    pub fn grid(&self) -> Option<Grid> {
        let Lidar { pattern, cloud, .. } = &self.sensor.lidar;
        let (rows, echoes) = (pattern.rows() as usize, cloud.layout.echoes);
        cloud.layout.is_organised.then(|| Grid { columns: pattern.beams().len() / rows, rows, echoes })
    }

    /// In order of beam and echo.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.sensor.lidar.cloud.points(&self.sensor.lidar.pattern)
    }

    /// The geometry that was traced.
    pub fn scene(&self) -> &Scene {
        &self.sensor.stage.scene
    }

    /// Encodes the scan as an OSI SensorData.
    pub fn encode(&mut self, buffer: &mut SensorDataBuffer) {
        let Sensor { encoder, lidar, workers, .. } = self.sensor;
        encoder.encode(&self.header, &lidar.cloud, workers, buffer);
    }
}
