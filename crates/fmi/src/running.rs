//! The sensors of an instance, which exist from the end of initialisation.

use std::sync::Arc;

use super::Contents;
use super::inlet::Inlets;
use super::request::covering;
use super::sectors::Field;
use super::state::Memory;
use super::values::Values;
use super::variables::Port;
use osiray_base::warnings::Warnings;
use osiray_config::{ConfigError, RigConfig};
use osiray_sensor::Rig;
use osiray_sensor::osi::InputKind;

pub struct Running {
    pub rig: Rig,
    /// Without any override.
    pub config: RigConfig,
    /// For each sensor, if the FMU has sectors.
    pub fields: Vec<Field>,
    identity: Arc<()>,
}

impl Running {
    pub fn new(config: RigConfig, contents: &Contents) -> Result<Self, String> {
        let rig = Rig::new(config.clone()).map_err(|error| error.to_string())?;
        let fields = rig.sensors().iter().filter(|_| contents.sectors > 0).map(Field::of).collect();
        Ok(Self { rig, fields, identity: Arc::default(), config })
    }

    pub fn apply_overrides(&mut self, values: &Values) -> Result<(), ConfigError> {
        let weather = values.weather_override();
        for (index, (sensor, (_, config))) in self.rig.sensors_mut().iter_mut().zip(&self.config.sensors).enumerate() {
            sensor.set_mounting(values.mounting_override(index).unwrap_or(config.mounting))?;
            sensor.set_weather(weather.unwrap_or(config.weather))?;
        }
        Ok(())
    }

    pub fn view_request(&self) -> Vec<u8> {
        covering(self.rig.sensors().iter().map(|sensor| (sensor.config().mounting, sensor.view_request())).collect())
    }

    pub fn feed_parameters(&mut self, inlets: &Inlets) -> Result<(), String> {
        for port in [Port::ViewConfig, Port::GroundTruthInit] {
            let fed = match inlets.received(port)? {
                [] => Ok(()),
                bytes if port == Port::ViewConfig => self.rig.feed_view_config(bytes),
                bytes => self.rig.feed_initial(bytes),
            };
            fed.map_err(|error| format!("{}: {error}", port.name()))?;
        }
        Ok(())
    }

    /// The SensorView wins if both inputs carry something. Tells whether the input's time has changed.
    pub fn feed(&mut self, inlets: &Inlets, master_time_ns: i64, warnings: &mut Warnings) -> Result<bool, String> {
        let (kind, frame) = match inlets.received(Port::SensorViewIn)? {
            [] => (InputKind::GroundTruth, inlets.received(Port::GroundTruthIn)?),
            view => (InputKind::SensorView, view),
        };
        if frame.is_empty() && [Port::SensorViewIn, Port::GroundTruthIn].iter().any(|&port| inlets.is_forgotten(port)) {
            warnings.once("forgotten", || {
                "the input has not been set since the state was, so the last scan is held".into()
            });
        }
        let before_ns = self.rig.time_ns();
        self.rig.feed(kind, frame, master_time_ns).map_err(|error| error.to_string())?;
        Ok(before_ns != self.rig.time_ns())
    }

    pub fn memory(&self) -> Memory {
        Memory::Live(self.rig.state(), self.identity.clone())
    }

    /// An error changes nothing.
    pub fn restore(&mut self, memory: &Memory) -> Result<(), String> {
        let state = match memory {
            Memory::Live(state, identity) if Arc::ptr_eq(identity, &self.identity) => Ok(state.clone()),
            Memory::Live(state, _) => self.rig.load(&Rig::save(state)),
            Memory::Serialised(bytes) => self.rig.load(bytes),
        };
        self.rig.restore(state.map_err(|error| error.to_string())?);
        Ok(())
    }
}
