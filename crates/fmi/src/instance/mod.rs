//! One instance of the FMU: the phases and calls of both versions of FMI, in safe Rust.

mod access;
mod rollback;

pub use access::Given;

use std::{path::PathBuf, sync::Arc};

use super::logger::Logger;
use super::outlet::Pool;
use super::record::Recorder;
use super::request::covering;
use super::running::Running;
use super::state::{Phase, State};
use super::types::Outcome;
use super::variables::{Key, Port, Value};
use super::{Contents, Fmi, Status};
use osiray_base::warnings::Warnings;
use osiray_config::SensorKind;
use osiray_config::{DEFAULT_PRESET, SensorConfig, SlotOrder};
use osiray_sensor::{LONGEST_STEP_NS, view_request};

/// Nanoseconds from 0 to this time fit an i64.
const LATEST_TIME_S: f64 = 8e9;

pub struct Instance {
    pub logger: Logger,
    fmi: Fmi,
    resources: Option<PathBuf>,
    contents: Arc<Contents>,
    state: State,
    running: Option<Running>,
    /// A mounting or weather value has changed since the sensors were given them.
    overrides_are_stale: bool,
    /// One for each sensor, or none.
    recorders: Vec<Recorder>,
    warnings: Warnings,
    /// A scan has had more readings than the plain outputs hold.
    lacks_slots: bool,
    /// The last output that the master has asked for.
    output: Value,
    /// One for each sensor.
    pools: Vec<Pool>,
    /// Every request that the master has been shown; it may still hold their addresses.
    requests: Vec<Arc<[u8]>>,
}

impl Instance {
    pub fn new(fmi: Fmi, logger: Logger, resources: Option<PathBuf>) -> Result<Self, String> {
        let contents = resources.as_deref().map_or(Ok(Contents::default()), Contents::read)?;
        Ok(Self {
            logger,
            fmi,
            resources,
            state: State::new(&contents),
            running: None,
            overrides_are_stale: true,
            recorders: Vec::new(),
            warnings: Warnings::default(),
            lacks_slots: false,
            output: Value::Integer(0),
            pools: contents.sensors.iter().map(|_| Pool::default()).collect(),
            requests: Vec::new(),
            contents: Arc::new(contents),
        })
    }

    pub fn reset(&mut self) -> Outcome {
        (self.state, self.running, self.warnings) = (State::new(&self.contents), None, Warnings::default());
        self.recorders.clear();
        Ok(Status::Ok)
    }

    /// After this only a reset or an earlier state helps. The sensors go, since they may be half way through a scan.
    pub fn fail(&mut self) {
        (self.state.phase, self.running) = (Phase::Failed, None);
    }

    pub fn time_s(&self) -> f64 {
        self.state.time_s
    }

    fn require(&self, allowed: &[Phase]) -> Result<(), String> {
        let fmi = self.fmi as u8;
        Err(match self.state.phase {
            phase if allowed.contains(&phase) => return Ok(()),
            Phase::Instantiated => format!("not allowed before fmi{fmi}EnterInitializationMode"),
            Phase::Initialising => "not allowed during initialisation".into(),
            Phase::Stepping => "not allowed after initialisation".into(),
            Phase::Terminated => format!("not allowed after fmi{fmi}Terminate"),
            Phase::Failed => format!("not allowed after an error, until fmi{fmi}Reset"),
        })
    }

    fn enter(&mut self, phase: Phase, from: &[Phase]) -> Outcome {
        self.require(from)?;
        self.state.phase = phase;
        Ok(Status::Ok)
    }

    pub fn set_up_experiment(&mut self, start_s: f64) -> Outcome {
        self.require(&[Phase::Instantiated, Phase::Initialising])?;
        self.state.time_s = Some(start_s)
            .filter(|time_s| time_s.abs() < LATEST_TIME_S)
            .ok_or_else(|| format!("cannot start at {start_s:?} s"))?;
        Ok(Status::Ok)
    }

    /// FMI 3 gives the start time here.
    pub fn enter_initialisation(&mut self, start_s: Option<f64>) -> Outcome {
        self.require(&[Phase::Instantiated])?;
        self.set_up_experiment(start_s.unwrap_or(self.state.time_s))?;
        self.state.phase = Phase::Initialising;
        Ok(Status::Ok)
    }

    pub fn exit_initialisation(&mut self) -> Outcome {
        self.enter(Phase::Failed, &[Phase::Initialising])?;
        let started = self.start();
        self.state.inlets.release(&[Port::ViewConfig, Port::GroundTruthInit]);
        self.running = Some(started?);
        self.state.phase = Phase::Stepping;
        if self.resources.is_none() && self.state.values.text(Key::Sensor)?.is_empty() {
            let warning = format!("the master names no resources, so {DEFAULT_PRESET} stands in for what is packed");
            self.logger.log(Status::Warning, &warning);
        }
        Ok(self.pass_on_warnings())
    }

    fn start(&mut self) -> Result<Running, String> {
        let State { values, inlets, request, .. } = &mut self.state;
        let mut running = Running::new(values.config(&self.contents, self.resources.as_deref())?, &self.contents)?;
        running.feed_parameters(inlets)?;
        running.apply_overrides(values).map_err(|error| error.to_string())?;
        values.note_idle(&self.contents, &mut self.warnings);
        *request = Some(match inlets.received(Port::ViewConfig)? {
            [] => running.view_request().into(),
            answer => answer.into(),
        });
        // Last, so that a start that fails replaces no file.
        self.recorders = Recorder::start_all(values.text(Key::Record)?, &running.config)?;
        Ok(running)
    }

    /// OSMP wants the sensors' wishes until the master has answered, and from then on an echo of the answer.
    fn early_request(&self) -> Result<Arc<[u8]>, String> {
        let State { values, inlets, .. } = &self.state;
        let answer = inlets.received(Port::ViewConfig)?;
        if !answer.is_empty() {
            return Ok(answer.into());
        }
        let sensors = values.config(&self.contents, self.resources.as_deref())?.sensors.into_iter().enumerate();
        let views = sensors.map(|(index, (_, config))| {
            let mounting = values.mounting_override(index).unwrap_or(config.mounting);
            view_request(&SensorConfig { mounting, ..config }).map(|view| (mounting, view))
        });
        Ok(covering(views.collect::<Result<_, _>>().map_err(|error| error.to_string())?).into())
    }

    /// A recording that has stopped is an error here, so that a run which lacks scans does not pass for a whole one.
    pub fn terminate(&mut self) -> Outcome {
        self.enter(Phase::Terminated, &[Phase::Initialising, Phase::Stepping, Phase::Terminated, Phase::Failed])?;
        self.state.inlets.release(&Port::ALL);
        self.recorders.iter_mut().for_each(Recorder::finish);
        self.recorders.iter().find_map(|recorder| recorder.failure.clone()).map_or(Ok(Status::Ok), Err)
    }

    pub fn step(&mut self, time_s: f64, step_s: f64) -> Outcome {
        // Even a step that is refused ends the life of its input.
        self.state.inlets.release(&[Port::SensorViewIn, Port::GroundTruthIn]);
        self.require(&[Phase::Stepping])?;
        if !(time_s.abs() < LATEST_TIME_S && (0.0..LATEST_TIME_S).contains(&step_s)) {
            return Err(format!("cannot step from {time_s:?} s by {step_s:?} s"));
        }
        let (state, running) = (&mut self.state, self.running.as_mut().expect("initialised"));
        if self.overrides_are_stale {
            running.apply_overrides(&state.values).map_err(|error| error.to_string())?;
            state.values.note_idle(&self.contents, &mut self.warnings);
            self.overrides_are_stale = false;
        }
        (state.time_s, state.steps) = (time_s + step_s, state.steps.saturating_add(1));
        let time_ns = (time_s * 1e9).round() as i64;
        let fed = running.feed(&state.inlets, time_ns, &mut self.warnings);
        // A state may come without that time, and then the wait starts here.
        if fed == Ok(true) || state.input_advanced_ns.is_none() && running.rig.time_ns().is_some() {
            state.input_advanced_ns = Some(time_ns);
        }
        // Inputs may be so far apart, and a master may send one again until the next.
        let is_stale =
            state.input_advanced_ns.is_some_and(|since_ns| time_ns.saturating_sub(since_ns) > LONGEST_STEP_NS);
        if is_stale {
            self.warnings.once("frozen", || {
                "the input has been empty, or its timestamp has stood still, for 2 s of the master's time, so valid is false until it goes on".into()
            });
        }
        self.publish(fed.is_ok() && !is_stale);

        let status = self.pass_on_warnings();
        let Err(cause) = fed else { return Ok(status) };
        self.logger.log(Status::Warning, &format!("the frame at {time_s} s is dropped: {cause}"));
        Ok(Status::Warning)
    }

    /// Brings each sensor's outputs up to date.
    fn publish(&mut self, is_fed: bool) {
        let Running { rig, fields, .. } = self.running.as_mut().expect("initialised");
        for (index, sensor) in rig.sensors_mut().iter_mut().enumerate() {
            let (outlet, pool) = (&mut self.state.outlets[index], &mut self.pools[index]);
            pool.begin_step();
            outlet.is_fresh = false;
            if let Some(mut scan) = is_fed.then(|| sensor.newest_scan()).flatten() {
                let published = pool.publish(|buffer| buffer.fill(&mut scan, &self.contents, fields.get(index)));
                outlet.is_fresh = i32::try_from(published.data().len().max(published.table.len())).is_ok();
                if !outlet.is_fresh {
                    self.warnings.once("size", || "scans of over 2 GiB are dropped, as OSMP cannot carry them".into());
                } else if let Some(recorder) = self.recorders.get_mut(index) {
                    recorder.write(self.state.steps, published.data());
                }
                let (readings, slots) = (scan.readings().len(), self.contents.slots as usize);
                let is_stable = matches!(scan.config().kind(), SensorKind::Tis(tis) if tis.slots == SlotOrder::Stable);
                if is_stable && (1..readings).contains(&slots) && !std::mem::replace(&mut self.lacks_slots, true) {
                    let warning = format!(
                        "a scan fills {readings} stable slots and only {slots} are plain outputs, so near objects may be missing from those; pack more slots"
                    );
                    self.logger.log(Status::Warning, &warning);
                }
                outlet.held = outlet.is_fresh.then_some(published);
            }
            outlet.is_valid = is_fed && outlet.held.is_some() && (outlet.is_fresh || sensor.has_host());
            pool.lend(outlet);
        }
    }

    /// Logs all pending warnings. Those about the master's own doing make the call's status a warning; those about
    /// what was repaired in the input do not.
    fn pass_on_warnings(&mut self) -> Status {
        for failure in self.recorders.iter().filter_map(|recorder| recorder.failure.as_ref()) {
            self.warnings.once(failure, || failure.clone());
        }
        let own = self.warnings.take();
        let status = if own.is_empty() { Status::Ok } else { Status::Warning };
        for warning in own.into_iter().chain(self.running.iter_mut().flat_map(|running| running.rig.take_warnings())) {
            self.logger.log(Status::Warning, &warning);
        }
        status
    }
}
