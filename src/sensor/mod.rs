//! The pipeline from OSI bytes to scans, and its clock: the Rust API.

mod clock;
mod host;
mod model;
mod mounting;
mod scan;

use std::sync::Arc;

use clock::{Clock, Tick};
use host::HostChoice;
use model::Model;
pub use model::view_request;
pub use scan::{Grid, Scan};

use crate::config::{ConfigError, Mounting, SensorConfig, Weather};
use crate::notes::Notes;
use crate::osi::{FrameError, Header, Input, InputKind, Mountings, StaticMemory};
use crate::random::Random;
use crate::scan::Pattern;
use crate::tis::{Reading, SlotMemory};
use crate::workers::Workers;
use crate::world::{FixedWorld, History, Host, Moment, Pose, Shot, Stage, pose};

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
    slots: SlotMemory,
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
    model: Model,
    workers: Workers,
}

impl Sensor {
    pub fn new(config: SensorConfig) -> Result<Self, ConfigError> {
        config.check()?;
        let workers = Workers::new(config.threads as usize).map_err(|error| ConfigError::setting("threads", error))?;
        let model = Model::new(&config, workers.count())?;
        let mut notes = Notes::default();
        config.warnings.iter().for_each(|warning| notes.once(warning, || warning.clone()));
        Ok(Self {
            state: State {
                clock: Clock::new(&config.scan),
                history: History::default(),
                statics: Arc::default(),
                fixed: Arc::default(),
                host: HostChoice::default(),
                mountings: Mountings::default(),
                weather: Default::default(),
                slots: SlotMemory::default(),
            },
            notes,
            stage: Stage::new(config.world.clone())?,
            model,
            workers,
            config,
        })
    }

    pub fn config(&self) -> &SensorConfig {
        &self.config
    }

    pub fn pattern(&self) -> &Pattern {
        self.model.pattern()
    }

    /// The slots of a TIS's latest scan; none for a lidar.
    pub fn readings(&self) -> &[Reading] {
        match &self.model {
            Model::Lidar(..) => &[],
            Model::Tis(tis) => tis.readings(),
        }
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
        match &mut self.model {
            Model::Lidar(lidar, _) => lidar.level = level,
            Model::Tis(tis) => tis.level = level,
        }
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
            state.slots = SlotMemory::default();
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
            if let Some(header) = self.scan(tick) {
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
            let reason = match self.model {
                Model::Lidar(..) => "this sensor has no lidar.detection",
                Model::Tis(_) => "a TIS takes its losses from tis.attenuation_db_km",
            };
            self.notes.once("ideal weather", || format!("the weather has no effect: {reason}"));
        }
        set.or(latest).or(initial)
    }

    /// The virtual and the physical one.
    fn sensor_ids(&self) -> [u64; 2] {
        let Mountings { virtual_id, physical_id, .. } = self.state.mountings;
        [virtual_id.or(physical_id), physical_id.or(virtual_id)].map(|stated| self.config.id.or(stated).unwrap_or(0))
    }

    /// None if the host is missing.
    fn scan(&mut self, tick: Tick) -> Option<Header> {
        let (weather, random) = (self.weather(), Random::new(self.config.seed, self.sensor_ids()[1], tick.number));
        self.model.advance_to(tick.number, &self.config, self.workers.count());
        let (errors, turn, reach_m) = match &self.model {
            Model::Lidar(..) => (None, None, self.config.range.max_m),
            Model::Tis(tis) => {
                let errors = tis.errors(tick.cycle as f64 * self.config.scan.period_s(), random);
                (Some(errors), Some(errors.turn()), tis.reach_m(&errors))
            }
        };
        let header = self.set_scene(tick, turn, reach_m)?;
        let (scene, State { clock, history, fixed, slots, .. }) = (&self.stage.scene, &mut self.state);
        match &mut self.model {
            Model::Lidar(lidar, _) => lidar.scan(scene, weather, random, &self.workers),
            Model::Tis(tis) => {
                let moment = history.moment(tick.end_ns - clock.tolerance_ns())?;
                tis.scan((scene, moment, &fixed.content), &errors?, slots, &self.workers);
            }
        }
        Some(header)
    }

    /// `turn` is how the sensor has drifted off its mounting.
    fn set_scene(&mut self, tick: Tick, turn: Option<Pose>, max_range_m: f64) -> Option<Header> {
        let (moment, host) = self.state.host_from(tick.end_ns)?;
        if host.rear_axle_m.is_none() && host.entry.is_some() {
            self.notes.once("no rear axle", || {
                "the host has no bbcenter_to_rear, so mountings count from the centre of its box".into()
            });
        }
        let input = &self.state.mountings;
        let physical_mounting @ [position_m, angles_rad] = mounting::resolve(&self.config.mounting, input, &host);
        let mounting = pose(host.rear_axle_m.unwrap_or_default() + position_m, angles_rad.into());
        let shot = Shot {
            host,
            mounting: turn.map_or(mounting, |turn| mounting * turn),
            end_ns: tick.end_ns,
            duration_s: self.model.pattern().duration_s(),
            max_range_m,
        };
        self.stage.set(&self.state.fixed, moment, &shot, &mut self.notes);

        let virtual_mounting =
            input.virtual_.map(|stated| [stated.position_m, stated.angles_rad].map(Option::unwrap_or_default));
        let [virtual_id, physical_id] = self.sensor_ids();
        Some(Header {
            end_ns: tick.end_ns,
            cycle: tick.cycle,
            virtual_id,
            physical_id,
            virtual_mounting: virtual_mounting.unwrap_or(physical_mounting),
            physical_mounting,
            host: self.stage.scene.host_at(0.0),
            host_size_m: host.object.size_m,
        })
    }
}
