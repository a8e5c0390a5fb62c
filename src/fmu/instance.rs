//! One instance of the FMU: FMI's states and calls, in safe Rust.

use std::path::PathBuf;

use super::logger::Logger;
use super::values::Values;
use super::variables::{Key, Port, SlotField, Use, Value};
use super::{PACKED_SENSOR, Status};
use crate::config::{DEFAULT_PRESET, Mounting, SensorConfig, Weather};
use crate::notes::Notes;
use crate::osi::{InputKind, Message, SensorDataBuffer};
use crate::sensor::{Sensor, view_request};

/// The error is a message for the log.
pub type Outcome = Result<Status, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    Instantiated,
    Initialising,
    Stepping,
    Terminated,
    Failed,
}

/// What exists from the end of initialisation.
struct Running {
    sensor: Sensor,
    /// For when an override is switched off.
    from_file: (Mounting, Weather),
    /// The published scan, and the one before it, which OSMP lets the master read for one more step.
    buffers: [SensorDataBuffer; 2],
    /// The same for `TisDataOut`.
    tables: [Vec<u8>; 2],
}

pub struct Instance {
    pub logger: Logger,
    resources: Option<PathBuf>,
    phase: Phase,
    values: Values,
    /// The last output of a slot that the master has asked for.
    slot_value: Option<Value>,
    notes: Notes,
    /// Every request that the master has been shown, the current one last; it may still hold their addresses.
    requests: Vec<Vec<u8>>,
    /// A parameter has changed since the request was worked out.
    request_is_stale: bool,
    running: Option<Running>,
    pub time_s: f64,
}

impl Instance {
    pub fn new(logger: Logger, resources: Option<PathBuf>) -> Self {
        let (values, notes) = Default::default();
        Self {
            logger,
            resources,
            phase: Phase::Instantiated,
            values,
            slot_value: None,
            notes,
            requests: Vec::new(),
            request_is_stale: true,
            running: None,
            time_s: 0.0,
        }
    }

    pub fn reset(&mut self) -> Outcome {
        *self = Self::new(self.logger.clone(), self.resources.take());
        Ok(Status::Ok)
    }

    /// After this only a reset helps.
    pub fn fail(&mut self) {
        self.phase = Phase::Failed;
    }

    fn require(&self, allowed: &[Phase]) -> Result<(), String> {
        let now = match self.phase {
            Phase::Instantiated => "before fmi2EnterInitializationMode",
            Phase::Initialising => "during initialisation",
            Phase::Stepping => "after initialisation",
            Phase::Terminated => "after fmi2Terminate",
            Phase::Failed => "after an error, until fmi2Reset",
        };
        if allowed.contains(&self.phase) { Ok(()) } else { Err(format!("not allowed {now}")) }
    }

    fn enter(&mut self, phase: Phase, from: &[Phase]) -> Outcome {
        self.require(from)?;
        self.phase = phase;
        Ok(Status::Ok)
    }

    pub fn set_up_experiment(&mut self, start_time_s: f64) -> Outcome {
        self.require(&[Phase::Instantiated, Phase::Initialising])?;
        self.time_s = start_time_s;
        Ok(Status::Ok)
    }

    pub fn enter_initialisation(&mut self) -> Outcome {
        self.enter(Phase::Initialising, &[Phase::Instantiated])
    }

    pub fn exit_initialisation(&mut self) -> Outcome {
        self.enter(Phase::Failed, &[Phase::Initialising])?;
        let config = self.config()?;
        let from_file = (config.mounting, config.weather);
        let mut sensor = Sensor::new(config).map_err(|error| error.to_string())?;
        for port in [Port::ViewConfig, Port::GroundTruthInit] {
            let fed = match self.values.received(port)? {
                [] => Ok(()),
                bytes if port == Port::ViewConfig => sensor.feed_view_config(bytes),
                bytes => sensor.feed_initial(bytes),
            };
            fed.map_err(|error| format!("{}: {error}", port.name()))?;
        }
        self.running = Some(Running { sensor, from_file, buffers: Default::default(), tables: Default::default() });
        self.apply_overrides()?;
        self.update_request()?;
        self.phase = Phase::Stepping;
        Ok(self.pass_on_warnings())
    }

    pub fn terminate(&mut self) -> Outcome {
        self.enter(Phase::Terminated, &[Phase::Initialising, Phase::Stepping, Phase::Terminated, Phase::Failed])
    }

    /// The settings that the fixed parameters give.
    fn config(&self) -> Result<SensorConfig, String> {
        let mut sensor = self.values.text(Key::Sensor);
        if sensor.trim().is_empty() {
            let packed = self.resources.as_ref().map(|folder| folder.join(PACKED_SENSOR));
            sensor = packed.map_or(DEFAULT_PRESET.into(), |path| path.to_string_lossy().into());
        }
        let set = [(Key::Seed, "seed"), (Key::Threads, "threads")]
            .into_iter()
            .filter(|(key, _)| !self.values.is_at_start(*key));
        let assignments: Vec<String> = set.map(|(key, name)| format!("{name}={}", self.values.number(key))).collect();
        SensorConfig::load_with(&sensor, &assignments).map_err(|error| error.to_string())
    }

    fn mounting_override(&self) -> Option<Mounting> {
        let values = std::array::from_fn(|index| self.values.number(Key::Mounting(index)));
        self.values.is_true(Key::MountingOverride).then(|| values.into())
    }

    fn weather_override(&self) -> Option<Weather> {
        // An input that is not connected is 0, which as a visibility must not blind the sensor.
        let visibility_m = Some(self.values.number(Key::Visibility)).filter(|&visibility_m| visibility_m != 0.0);
        self.values.is_true(Key::WeatherOverride).then(|| Weather {
            rain_mm_h: Some(self.values.number(Key::Rain)),
            visibility_m: visibility_m.or(Some(Weather::CLEAR_VISIBILITY_M)),
        })
    }

    fn apply_overrides(&mut self) -> Result<(), String> {
        let (mounting, weather) = (self.mounting_override(), self.weather_override());
        let mounting_keys: [Key; 6] = std::array::from_fn(Key::Mounting);
        for (name, is_on, keys) in [
            ("mounting", mounting.is_some(), &mounting_keys[..]),
            ("weather", weather.is_some(), &[Key::Rain, Key::Visibility]),
        ] {
            if !is_on && !keys.iter().all(|&key| self.values.is_at_start(key)) {
                self.notes.once(name, || format!("a {name} value is set but has no effect: {name}.override is false"));
            }
        }
        let Running { sensor, from_file, .. } = self.running.as_mut().expect("initialised");
        let mounted = sensor.set_mounting(mounting.unwrap_or(from_file.0));
        mounted.and(sensor.set_weather(weather.unwrap_or(from_file.1))).map_err(|error| error.to_string())
    }

    /// OSMP wants the sensor's wishes until the master has answered, and from then on an echo of the answer.
    fn update_request(&mut self) -> Result<(), String> {
        let request = match (self.values.received(Port::ViewConfig)?, &self.running) {
            ([], Some(Running { sensor, .. })) => sensor.view_request().encode_to_vec(),
            ([], None) => {
                let config = self.config()?;
                let mounting = self.mounting_override().unwrap_or(config.mounting);
                view_request(&SensorConfig { mounting, ..config }).map_err(|error| error.to_string())?.encode_to_vec()
            }
            (answer, _) => answer.to_vec(),
        };
        self.request_is_stale = false;
        // An unchanged request keeps its address, so that its three integers can be read one at a time.
        if self.requests.last() != Some(&request) {
            self.values.publish(Port::ViewConfigRequest, &request);
            self.requests.push(request);
        }
        Ok(())
    }

    /// The slot's output with this reference and the type of `like`, and its value.
    fn slot(&self, reference: u32, like: &Value) -> Option<(SlotField, Value)> {
        let field = SlotField::of_reference(reference)?;
        let running = self.running.as_ref().filter(|_| self.values.is_true(Key::Valid));
        let value = field.value(running.map_or(&[], |running| running.sensor.readings()));
        (value.type_name() == like.type_name()).then_some((field, value))
    }

    /// The value of the variable with this reference and the type of `like`.
    pub fn get(&mut self, reference: u32, like: &Value) -> Result<&Value, String> {
        if let Some((_, value)) = self.slot(reference, like) {
            return Ok(self.slot_value.insert(value));
        }
        let is_request = self.values.find(reference, like)?.0.usage == Use::Calculated;
        if is_request && self.request_is_stale && matches!(self.phase, Phase::Instantiated | Phase::Initialising) {
            self.update_request()?;
        }
        Ok(self.values.find(reference, like)?.1)
    }

    pub fn set(&mut self, reference: u32, value: Value) -> Result<(), String> {
        self.require(&[Phase::Instantiated, Phase::Initialising, Phase::Stepping])?;
        if let Some((field, current)) = self.slot(reference, &value) {
            return if current == value { Ok(()) } else { Err(format!("{} is read-only", field.variable().name)) };
        }
        let is_stepping = self.phase == Phase::Stepping;
        let (variable, current) = self.values.find(reference, &value)?;
        // Some masters write every start value back, which is harmless.
        match variable.usage {
            _ if *current == value => {}
            Use::Output | Use::Calculated => return Err(format!("{} is read-only", variable.name)),
            Use::Fixed if is_stepping => return Err(format!("{} cannot change after initialisation", variable.name)),
            usage => {
                *current = value;
                self.request_is_stale |= usage != Use::Input;
            }
        }
        Ok(())
    }

    pub fn step(&mut self, time_s: f64, step_s: f64) -> Outcome {
        self.require(&[Phase::Stepping])?;
        if !(time_s.abs() < 8e9 && step_s >= 0.0 && step_s.is_finite()) {
            return Err(format!("cannot step from {time_s} s by {step_s} s"));
        }
        self.apply_overrides()?;
        self.time_s = time_s + step_s;

        let Running { sensor, buffers, tables, .. } = self.running.as_mut().expect("initialised");
        let fed = feed(sensor, &self.values, (time_s * 1e9).round() as i64);
        let scan = if fed.is_ok() { sensor.newest_scan() } else { None };
        let is_fresh = scan.is_some();
        if let Some(mut scan) = scan {
            buffers.swap(0, 1);
            scan.encode(&mut buffers[0]);
            tables.swap(0, 1);
            scan.encode_table(&mut tables[0]);
        }
        let is_valid = fed.is_ok() && !buffers[0].bytes().is_empty() && (is_fresh || sensor.has_host());
        self.values.publish(Port::SensorDataOut, if is_valid { buffers[0].bytes() } else { &[] });
        self.values.publish(Port::TisDataOut, if is_valid { &tables[0] } else { &[] });
        self.values.set(Key::Valid, Value::Boolean(is_valid));
        self.values.set(Key::Fresh, Value::Boolean(is_fresh));
        self.values.set(Key::Count, Value::Integer(if is_valid { buffers[0].detection_count() as i32 } else { 0 }));

        let status = self.pass_on_warnings();
        Ok(fed.map_or_else(
            |cause| {
                self.logger.log(Status::Warning, &format!("the frame at {time_s} s is dropped: {cause}"));
                Status::Warning
            },
            |()| status,
        ))
    }

    /// Logs all pending warnings. Those about the master's own doing make the call's status a warning; those about
    /// what was mended in the input do not.
    fn pass_on_warnings(&mut self) -> Status {
        let own = self.notes.take();
        let status = if own.is_empty() { Status::Ok } else { Status::Warning };
        for warning in own.into_iter().chain(self.running.iter_mut().flat_map(|running| running.sensor.take_warnings()))
        {
            self.logger.log(Status::Warning, &warning);
        }
        status
    }
}

/// The SensorView wins if both inputs carry something.
fn feed(sensor: &mut Sensor, values: &Values, master_time_ns: i64) -> Result<(), String> {
    let (kind, frame) = match values.received(Port::SensorViewIn)? {
        [] => (InputKind::GroundTruth, values.received(Port::GroundTruthIn)?),
        view => (InputKind::SensorView, view),
    };
    sensor.feed(kind, frame, master_time_ns).map_err(|error| error.to_string())
}
