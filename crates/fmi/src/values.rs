//! The values of the scalar parameters and inputs, and the settings that they stand for.

use std::path::Path;

use super::Contents;
use super::variables::{Key, SCALARS, Value, Variable};
use osiray_base::warnings::Warnings;
use osiray_config::{DEFAULT_PRESET, Mounting, RigConfig, SensorConfig, Weather};

/// A value for each sensor and each of [`SCALARS`].
#[derive(Clone)]
pub struct Values(Vec<Value>);

impl std::ops::Index<Variable> for Values {
    type Output = Value;

    fn index(&self, variable: Variable) -> &Value {
        &self.0[variable.sensor * SCALARS.len() + variable.key.place()]
    }
}

impl Values {
    pub fn new(contents: &Contents) -> Self {
        Self(contents.sensors.iter().flat_map(|_| SCALARS.map(Key::start)).collect())
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.0[variable.sensor * SCALARS.len() + variable.key.place()] = value;
    }

    /// Without the blanks around it.
    pub fn text(&self, key: Key) -> Result<&str, String> {
        let not_utf8 = |_| format!("{}: is not UTF-8 text", key.of(0).name(&Contents::default()));
        self[key.of(0)].text().to_str().map(str::trim).map_err(not_utf8)
    }

    /// Whether [`Self::config`] gives the same for both.
    pub fn has_config_of(&self, other: &Self) -> bool {
        [Key::Sensor, Key::Seed, Key::Threads].iter().all(|key| self[key.of(0)] == other[key.of(0)])
    }

    /// The settings that the fixed parameters give.
    pub fn config(&self, contents: &Contents, resources: Option<&Path>) -> Result<RigConfig, String> {
        let packed = resources.map(|folder| folder.join(contents.settings_file()).to_string_lossy().into_owned());
        let source = match self.text(Key::Sensor)? {
            "" => packed.as_deref().unwrap_or(DEFAULT_PRESET),
            source => source,
        };
        let assignments: Vec<String> = [Key::Seed, Key::Threads]
            .into_iter()
            .filter(|key| self[key.of(0)] != key.start())
            .map(|key| format!("{}={}", key.of(0).name(contents), self[key.of(0)].number()))
            .collect();
        let config = match contents.is_rig() {
            true => RigConfig::load_with(source, &assignments),
            false => {
                SensorConfig::load_with(source, &assignments).map(|one| RigConfig::single(&contents.sensors[0], one))
            }
        };
        let config = config.map_err(|error| error.to_string())?;
        match (config.sensors.len(), contents.sensors.len()) {
            (given, packed) if given == packed => Ok(config),
            (given, packed) => Err(format!("sensor: this FMU has outputs for {packed} sensors, not for {given}")),
        }
    }

    pub fn mounting_override(&self, sensor: usize) -> Option<Mounting> {
        let values = || std::array::from_fn(|index| self[Key::Mounting(index).of(sensor)].number()).into();
        (self[Key::MountingOverride.of(sensor)] == Value::Boolean(true)).then(values)
    }

    pub fn weather_override(&self) -> Option<Weather> {
        // An input that is not connected is 0, which must neither blind the sensor nor dry the road.
        let connected = |key: Key| Some(self[key.of(0)].number()).filter(|&value| value != 0.0);
        (self[Key::WeatherOverride.of(0)] == Value::Boolean(true)).then(|| Weather {
            rain_mm_h: Some(self[Key::Rain.of(0)].number()),
            visibility_m: connected(Key::Visibility).or(Some(Weather::CLEAR_VISIBILITY_M)),
            snow_mm_h: Some(self[Key::Snow.of(0)].number()),
            wetness: connected(Key::Wetness),
        })
    }

    /// Warns of values that are set while their override is false.
    pub fn note_idle(&self, contents: &Contents, warnings: &mut Warnings) {
        let mounting: [Key; 6] = std::array::from_fn(Key::Mounting);
        for (kind, switch, keys) in [
            ("mounting", Key::MountingOverride, &mounting[..]),
            ("weather", Key::WeatherOverride, &[Key::Rain, Key::Visibility, Key::Snow, Key::Wetness]),
        ] {
            let is_idle = |&sensor: &usize| {
                self[switch.of(sensor)] == switch.start() && keys.iter().any(|key| self[key.of(sensor)] != key.start())
            };
            if let Some(sensor) = (0..contents.sensors.len()).find(is_idle) {
                warnings.once(kind, || {
                    format!("a {kind} value is set but has no effect: {} is false", switch.of(sensor).name(contents))
                });
            }
        }
    }
}
