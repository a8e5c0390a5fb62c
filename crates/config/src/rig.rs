//! A rig file: several sensors, by name.

use std::path::Path;

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Map, Value};

use super::check::{Checked, require};
use super::presets::TIS_PRESET;
use super::source::nearest;
use super::{ConfigError, MAX_SENSORS, SensorConfig, json};

const MAX_NAME_LENGTH: usize = 64;

/// The sensors of one rig, in the order of its file.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RigConfig {
    /// Each with its name, in the order of the rig's file.
    #[serde(serialize_with = "by_name")]
    pub sensors: Vec<(String, SensorConfig)>,
}

fn by_name<S: Serializer>(sensors: &[(String, SensorConfig)], serializer: S) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(sensors.len()))?;
    sensors.iter().try_for_each(|(name, sensor)| map.serialize_entry(name, sensor))?;
    map.end()
}

impl RigConfig {
    /// A lone sensor, which keeps its id or its lack of one. Any name will do.
    pub fn single(name: impl Into<String>, sensor: SensorConfig) -> Self {
        Self { sensors: vec![(name.into(), sensor)] }
    }

    /// Loads a rig file by path, or inline JSON.
    pub fn load(source: &str) -> Result<Self, ConfigError> {
        Self::load_with(source, &[] as &[&str])
    }

    /// As [`Self::load`], followed by assignments: `seed=1` is for all sensors, and `sensors.front.seed=1` for one.
    pub fn load_with(source: &str, assignments: &[impl AsRef<str>]) -> Result<Self, ConfigError> {
        Self::load_assigned(source, &Vec::from_iter(assignments.iter().map(AsRef::as_ref)))
    }

    fn load_assigned(source: &str, assignments: &[&str]) -> Result<Self, ConfigError> {
        let (members, folder) = read(source)?;
        check_count(members.len())?;
        members.keys().try_for_each(|name| check_name(name))?;
        let assignments = assignments.iter().map(|assignment| addressed(assignment, &members));
        let assignments = assignments.collect::<Result<Vec<_>, _>>()?;

        let load = |(name, sensor): (&String, &Value)| {
            let own = assignments.iter().filter(|(target, _)| target.is_none_or(|target| target == name));
            let own: Vec<&str> = own.map(|(_, assignment)| *assignment).collect();
            let loaded = match sensor {
                Value::String(source) => SensorConfig::load_in(folder, source, &own),
                Value::Object(_) => SensorConfig::load_in(folder, &sensor.to_string(), &own),
                other => Err(ConfigError::Source(format!("must be a preset's name, a path or an object, not {other}"))),
            };
            loaded.map(|config| (name.clone(), config)).map_err(|error| error.of_sensor(name))
        };
        Self { sensors: members.iter().map(load).collect::<Result<_, _>>()? }.completed()
    }

    /// Every setting as JSON. Loading the text gives these settings again.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("settings are plain data")
    }

    /// Checks what holds between the sensors. Where there are several, one without an id gets its name's CRC-32,
    /// which stays the same when others come, go or change places.
    pub fn completed(mut self) -> Result<Self, ConfigError> {
        check_count(self.sensors.len())?;
        if self.sensors.len() == 1 {
            return Ok(self);
        }
        for (name, sensor) in &mut self.sensors {
            check_name(name)?;
            sensor.id.get_or_insert(crc32fast::hash(name.as_bytes()).into());
        }
        for (index, (name, sensor)) in self.sensors.iter().enumerate() {
            for (other, earlier) in &self.sensors[..index] {
                let reason = format_args!("is too like \"{other}\": not all file systems tell letter case apart");
                require(!name.eq_ignore_ascii_case(other), &format!("sensors.{name}"), reason)?;
                if let Some(id) = sensor.id.filter(|_| sensor.id == earlier.id) {
                    let reason = format_args!("{id} is the id of \"{other}\" too; each sensor needs its own");
                    return Err(ConfigError::setting("id", reason).of_sensor(name));
                }
            }
        }
        Ok(self)
    }
}

/// The file's sensors, and the folder that their paths count from.
fn read(source: &str) -> Result<(Map<String, Value>, &Path), ConfigError> {
    let (mut file, folder) = if json::is_inline(source) {
        (json::parse(source, "inline rig")?, None)
    } else {
        let unreadable = |error| ConfigError::Source(format!("cannot read the rig file {source}: {error}"));
        (json::parse(&json::read(Path::new(source)).map_err(unreadable)?, source)?, Path::new(source).parent())
    };
    let sensors = file.shift_remove("sensors");
    file.shift_remove("description");
    const FORM: &str = r#"a rig is {"sensors": {"NAME": SENSOR}}"#;
    match (file.keys().next(), sensors) {
        (Some(key), _) => Err(ConfigError::setting(key, format_args!("unknown key; {FORM}"))),
        (None, Some(Value::Object(sensors))) => Ok((sensors, folder.unwrap_or(Path::new("")))),
        (None, _) => Err(ConfigError::setting("sensors", format_args!("must be an object; {FORM}"))),
    }
}

/// The one sensor that an assignment is for, if it names one, and the rest of it.
fn addressed<'a>(assignment: &'a str, sensors: &Map<String, Value>) -> Result<(Option<&'a str>, &'a str), ConfigError> {
    let key = assignment.split('=').next().unwrap_or_default().trim();
    let Some(named) = assignment.trim_start().strip_prefix("sensors.") else {
        let is_name = key.split_once('.').is_some_and(|(first, _)| sensors.contains_key(first) && !is_section(first));
        require(!is_name, key, format_args!("unknown key; did you mean \"sensors.{key}\"?"))?;
        return Ok((None, assignment));
    };
    match named.split_once('.').filter(|(name, _)| !name.contains('=')) {
        Some((name, rest)) if sensors.contains_key(name) => Ok((Some(name), rest)),
        Some((name, _)) => {
            let nearest = nearest(name, sensors.keys().map(String::as_str)).unwrap_or_default();
            Err(ConfigError::setting(
                key,
                format_args!("the rig has no sensor \"{name}\"; did you mean \"{nearest}\"?"),
            ))
        }
        None => Err(ConfigError::setting(key, "expected sensors.NAME.KEY=VALUE")),
    }
}

/// Whether a sensor file has this key. Sensors are often named `lidar` or `tis`.
fn is_section(key: &str) -> bool {
    SensorConfig::load(TIS_PRESET).is_ok_and(|config| serde_json::json!(config).get(key).is_some())
}

fn check_count(count: usize) -> Checked {
    let reason = format_args!("must hold from 1 to {MAX_SENSORS} sensors, not {count}");
    require((1..=MAX_SENSORS).contains(&count), "sensors", reason)
}

/// A name must serve in a file's name on every system, in an FMI variable and in a ROS topic.
fn check_name(name: &str) -> Checked {
    let key = format!("sensors.{}", name.escape_debug());
    let is_plain = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.contains("__")
        && name.len() <= MAX_NAME_LENGTH;
    let reason = format_args!(
        "a name starts with a letter and has up to {MAX_NAME_LENGTH} letters from a to z, digits and single underscores, as in front_left"
    );
    require(is_plain, &key, reason)?;
    let is_device = matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    require(!is_device, &key, "is the name of a device on Windows, where no file can have it")
}
