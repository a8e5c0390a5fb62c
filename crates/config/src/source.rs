//! From a preset's name, a path or inline JSON to checked settings.

use std::path::Path;

use serde_json::{Map, Value};

use super::ineffective::ineffective_settings;
use super::json::{is_inline, parse, read};
use super::paths::anchor_paths;
use super::presets::{TIS_PRESET, preset_text};
use super::{ConfigError, DEFAULT_PRESET, Reflectance, SensorConfig, SourceFiles, preset_names};

const MAX_EXTENDS_DEPTH: usize = 16;

impl SensorConfig {
    /// Loads a preset by name, a sensor file by path, or inline JSON.
    pub fn load(sensor: &str) -> Result<Self, ConfigError> {
        Self::load_with(sensor, &[] as &[&str])
    }

    /// As [`Self::load`], followed by assignments such as `scan.rate_hz=20`.
    pub fn load_with(sensor: &str, assignments: &[impl AsRef<str>]) -> Result<Self, ConfigError> {
        Self::load_in(Path::new(""), sensor, &Vec::from_iter(assignments.iter().map(AsRef::as_ref)))
    }

    /// The paths in `sensor` count from `folder`, and those in `assignments` from the working folder.
    ///
    /// It is not generic, or each caller's crate would compile the reading of all settings again.
    pub(super) fn load_in(folder: &Path, sensor: &str, assignments: &[&str]) -> Result<Self, ConfigError> {
        let (mut typed, mut files) = (Value::Null, SourceFiles::default());
        let mut tree = resolve(sensor, folder, 0, &mut typed, &mut files)?;
        for assignment in assignments {
            let mut layer = parse_assignment(assignment)?;
            anchor_paths(&mut layer, Path::new(""));
            merge(&mut typed, layer.clone());
            merge(&mut tree, layer);
        }
        complete_materials(&mut tree);
        make_whole(&mut tree);
        let mut config = Self::from_tree(&tree)?;
        let warning = config.scan.adopt_mode(&typed)?;
        config.check()?;
        config.warnings = ineffective_settings(&typed, &config);
        config.warnings.extend(warning);
        config.files = files;
        Ok(config)
    }

    /// The settings in a tree that has them all. Nothing is merged or checked.
    #[doc(hidden)]
    #[inline(never)]
    pub fn from_tree(tree: &Value) -> Result<Self, ConfigError> {
        serde_path_to_error::deserialize(tree).map_err(|error| explain(&error, tree))
    }

    /// The inverse of [`Self::from_tree`].
    #[doc(hidden)]
    #[inline(never)]
    pub fn to_tree(&self) -> Value {
        serde_json::json!(self)
    }

    /// Every setting as JSON. Loading the text gives these settings again.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("settings are plain data")
    }
}

/// The settings of `sensor`, merged over those that it extends. A path is relative to `folder`. Those that are
/// not a preset's also go into `typed`.
fn resolve(
    sensor: &str,
    folder: &Path,
    depth: usize,
    typed: &mut Value,
    files: &mut SourceFiles,
) -> Result<Value, ConfigError> {
    if depth > MAX_EXTENDS_DEPTH {
        return Err(ConfigError::setting("extends", format_args!("\"{sensor}\" leads back to itself")));
    }
    let path = folder.join(sensor);
    let (mut layer, folder, default_base) = if let Some(text) = preset_text(sensor) {
        (parse(text, sensor)?, folder, None)
    } else if is_inline(sensor) {
        (parse(sensor, "inline sensor")?, folder, Some(DEFAULT_PRESET))
    } else {
        let text = read(&path).map_err(|error| unreadable(sensor, &path, &error, depth))?;
        files.0.push(path.clone());
        (parse(&text, &path.display().to_string())?, path.parent().unwrap_or(folder), Some(DEFAULT_PRESET))
    };

    if layer.contains_key("sensors") {
        return Err(ConfigError::setting("sensors", "this is a rig, where one sensor is expected"));
    }
    let extends = layer.shift_remove("extends");
    let base = match &extends {
        None if layer.get("tis").is_some_and(|tis| !tis.is_null()) => default_base.and(Some(TIS_PRESET)),
        None => default_base,
        Some(Value::String(name)) => Some(name.as_str()),
        Some(other) => {
            return Err(ConfigError::setting("extends", format_args!("must be a name or path, not {other}")));
        }
    };
    let mut tree = base.map_or(Ok(Value::Null), |base| resolve(base, folder, depth + 1, typed, files))?;
    let mut layer = Value::Object(layer);
    anchor_paths(&mut layer, folder);
    if default_base.is_some() {
        merge(typed, layer.clone());
    }
    merge(&mut tree, layer);
    Ok(tree)
}

fn unreadable(sensor: &str, path: &Path, error: &std::io::Error, depth: usize) -> ConfigError {
    let reason = if path.exists() || sensor.contains(['.', '/', '\\']) {
        format!("cannot read the sensor file {}: {error}", path.display())
    } else {
        let nearest = nearest(sensor, preset_names()).unwrap_or(DEFAULT_PRESET);
        format!("there is no preset or file \"{sensor}\"; the nearest preset is \"{nearest}\"")
    };
    if depth == 0 { ConfigError::Source(reason) } else { ConfigError::setting("extends", reason) }
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}

/// A material that is given without any of its three main parts would reflect nothing, so it is meant as a change of
/// the built-in one.
fn complete_materials(tree: &mut Value) {
    let materials = tree.pointer_mut("/lidar/materials").and_then(Value::as_object_mut);
    for (name, given) in materials.into_iter().flatten() {
        let is_change = given.as_object().is_some_and(|keys| {
            !keys.is_empty() && !["diffuse", "rough", "retro"].into_iter().any(|part| keys.contains_key(part))
        });
        if let (true, Ok(name)) = (is_change, serde_json::from_value(name.as_str().into())) {
            let change = std::mem::replace(given, serde_json::json!(Reflectance::usual(name)));
            merge(given, change);
        }
    }
}

/// Programs write 64 as 64.0, which a count would refuse.
fn make_whole(value: &mut Value) {
    match value {
        Value::Object(members) => members.values_mut().for_each(make_whole),
        Value::Array(members) => members.iter_mut().for_each(make_whole),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15) {
                *value = Value::from(whole as i64);
            }
        }
        _ => {}
    }
}

/// `a.b=1` becomes `{"a": {"b": 1}}`. A value that is not JSON is a string.
fn parse_assignment(assignment: &str) -> Result<Value, ConfigError> {
    let (key, text) =
        assignment.split_once('=').ok_or_else(|| ConfigError::setting(assignment, "expected KEY=VALUE"))?;
    if key.trim() == "extends" {
        return Err(ConfigError::setting(key, "cannot be assigned; name that sensor instead"));
    }
    let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.trim()));
    Ok(key.trim().rsplit('.').fold(value, |inner, name| Value::Object(Map::from_iter([(name.to_owned(), inner)]))))
}

#[doc(hidden)]
pub fn explain(error: &serde_path_to_error::Error<serde_json::Error>, tree: &Value) -> ConfigError {
    let message = error.inner().to_string();
    // Serde quotes the unknown name first and the valid ones after it.
    let mut quoted = message.split('`').skip(1).step_by(2);
    let reason = match (message.starts_with("unknown field"), quoted.next()) {
        (true, Some(unknown)) => {
            let is_top_level = error.path().iter().count() == 1;
            let section =
                tree.as_object().into_iter().flatten().find(|(_, inner)| is_top_level && inner.get(unknown).is_some());
            let meant = match section {
                Some((section, _)) => format!("{section}.{unknown}"),
                None => nearest(unknown, quoted.chain(is_top_level.then_some("extends"))).unwrap_or_default().into(),
            };
            format!("unknown key; did you mean \"{meant}\"?")
        }
        _ if message.contains("expected struct") => {
            format!("{}expected an object with keys", message.split("expected struct").next().unwrap_or_default())
        }
        _ => message
            .replace("unknown variant", "unknown value")
            .replace("expected u32", "expected a whole number from 0")
            .replace("expected u64", "expected a whole number from 0")
            .replace("expected f64", "expected a number"),
    };
    ConfigError::setting(error.path().to_string(), reason)
}

#[doc(hidden)]
pub fn nearest<'a>(typed: &str, valid: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&typed.to_lowercase(), name);
    valid.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
