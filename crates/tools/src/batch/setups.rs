//! Each sensor or rig with each point of the sweep: loaded, checked, and reduced to a digest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::manifest::Manifest;
use super::{all_or_first_fault, digest, pattern::file_safe, unit::file_stamp};
use osiray_config::{ConfigError, DEFAULT_PRESET, RigConfig, SensorConfig, json};
use osiray_sensor::Rig;
use osiray_world::shapes::Bundle;

/// A sensor or a rig, as the manifest lists it.
pub struct Device {
    pub name: String,
    /// What `--sensor` or `--rig` takes.
    pub source: String,
    pub is_rig: bool,
}

/// A text as it is, 25.0 as 25, and anything else as JSON.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").into(),
        other => other.to_string(),
    }
}

impl Device {
    pub fn all_of(manifest: &Manifest) -> Result<Vec<Self>, ConfigError> {
        let (mut devices, mut names) = (Vec::new(), BTreeSet::new());
        for (key, members) in [("sensors", &manifest.sensors), ("rigs", &manifest.rigs)] {
            for (name, source) in &members.0 {
                let source = text_of(source);
                let is_inline = json::is_inline(&source);
                let source = if is_inline { source } else { source.trim().replace('\\', "/") };
                let stem = Path::new(&source).file_stem().and_then(|stem| stem.to_str()).filter(|_| !is_inline);
                let Some(name) = name.as_deref().or(stem).filter(|name| !name.trim().is_empty()) else {
                    let reason = format_args!("one has no name; write \"{key}\": {{\"NAME\": ...}}");
                    return Err(ConfigError::setting(key, reason));
                };
                if !names.insert(name.to_owned()) {
                    return Err(ConfigError::setting(key, format_args!("two have the name \"{name}\"")));
                }
                devices.push(Self { name: name.into(), source, is_rig: key == "rigs" });
            }
        }
        let default = || Self { name: DEFAULT_PRESET.into(), source: DEFAULT_PRESET.into(), is_rig: false };
        Ok(if devices.is_empty() { vec![default()] } else { devices })
    }

    fn load(&self, assignments: &[String]) -> Result<RigConfig, ConfigError> {
        match self.is_rig {
            true => RigConfig::load_with(&self.source, assignments),
            false => Ok(RigConfig::single(file_safe(&self.name), SensorConfig::load_with(&self.source, assignments)?)),
        }
    }
}

/// One value for each swept setting.
#[derive(Clone, Default)]
pub struct SweepPoint {
    pub values: Map<String, Value>,
    /// What stands for each value in a path.
    pub labels: Vec<String>,
    /// `KEY=LABEL,...`, or nothing without a sweep.
    pub name: String,
    /// What `--set` takes, with the manifest's `set` first.
    pub assignments: Vec<String>,
}

impl SweepPoint {
    pub fn all_of(manifest: &Manifest) -> Result<Vec<Self>, ConfigError> {
        let assign = |key: &str, value: &Value| format!("{key}={value}");
        let assignments = manifest.set.by_setting("set")?.into_iter().map(|(key, value)| assign(key, value)).collect();
        let mut points = vec![Self { assignments, ..Self::default() }];
        for (key, values) in manifest.sweep.by_setting("sweep")? {
            if values.0.is_empty() {
                return Err(ConfigError::setting(format!("sweep.{key}"), "has no values"));
            }
            let extend = |point: &Self, (name, value): &(Option<String>, Value)| {
                let (mut point, label) = (point.clone(), file_safe(&name.clone().unwrap_or_else(|| text_of(value))));
                point.name += &format!("{}{}={label}", if point.name.is_empty() { "" } else { "," }, file_safe(key));
                point.labels.push(label);
                point.values.insert(key.into(), value.clone());
                point.assignments.push(assign(key, value));
                point
            };
            points = points.iter().flat_map(|point| values.0.iter().map(|value| extend(point, value))).collect();
        }
        Ok(points)
    }
}

pub struct Setup<'a> {
    pub device: &'a Device,
    pub point: &'a SweepPoint,
    /// What `{sensor}` stands for: the device's name, or those of a rig's sensors.
    pub sensors: Vec<String>,
    /// The files and folders that the settings name.
    files: Vec<String>,
    /// Those, and the files that hold the settings, each with its stamp at this time.
    pub stamps: Vec<(PathBuf, Option<u64>)>,
    /// Of the settings, and of the content of all files that they lead to.
    pub digest: u64,
    /// Of the settings that can keep a sensor from being built.
    build_digest: u64,
}

impl<'a> Setup<'a> {
    pub fn all_of(devices: &'a [Device], points: &'a [SweepPoint]) -> Result<Vec<Self>, ConfigError> {
        let pairs: Vec<_> = devices.iter().flat_map(|device| points.iter().map(move |point| (device, point))).collect();
        let mut setups = all_or_first_fault(pairs.into_par_iter().map(|(device, point)| Self::load(device, point)))?;

        let mut built = BTreeSet::new();
        let distinct: Vec<&Self> = setups.iter().filter(|setup| built.insert(setup.build_digest)).collect();
        distinct.into_par_iter().find_map_first(|setup| setup.build().err()).map_or(Ok(()), Err)?;

        let mut contents = BTreeMap::new();
        for setup in &mut setups {
            for file in &setup.files {
                if !contents.contains_key(file) {
                    let content = content_digest(file).map_err(|fault| setup.fault(fault))?;
                    contents.insert(file.clone(), content);
                }
                setup.digest = digest((setup.digest, contents[file]));
            }
        }
        Ok(setups)
    }

    fn load(device: &'a Device, point: &'a SweepPoint) -> Result<Self, ConfigError> {
        let rig = device.load(&point.assignments).map_err(|error| fault_in(device, point, error))?;
        let mut setup = Self {
            device,
            point,
            sensors: Vec::new(),
            files: Vec::new(),
            stamps: Vec::new(),
            digest: 0,
            build_digest: 0,
        };
        // A lone sensor's channels in an MCAP file or a bag are named after its source.
        setup.digest = digest((!json::is_inline(&device.source)).then_some(&device.source));
        let mut read = BTreeSet::from_iter(Some(PathBuf::from(&device.source)).filter(|_| device.is_rig));
        for (name, config) in rig.sensors {
            read.extend(config.files.0.iter().cloned());
            let mut settings = config.to_tree();
            setup.files.extend(config.named_paths());
            let mut without = |keys: &[&str]| {
                keys.iter().for_each(|&key| settings[key] = Value::Null);
                digest(settings.to_string())
            };
            // No output depends on the first; loading has fully checked the others.
            setup.digest = digest((setup.digest, &name, without(&["threads"])));
            setup.build_digest = digest((setup.build_digest, without(&["seed", "mounting", "weather"])));
            setup.sensors.push(name);
        }
        read.extend(setup.files.iter().map(PathBuf::from));
        // A folder's stamp changes with whatever is put beside its assets.
        let stamp = |path: PathBuf| {
            let stamp = path.is_file().then(|| file_stamp(&path)).flatten().map(digest);
            (path, stamp)
        };
        setup.stamps = read.into_iter().map(stamp).collect();
        Ok(setup)
    }

    /// Beam tables and the like are read only when a sensor is built.
    fn build(&self) -> Result<Rig, ConfigError> {
        let rig = self.device.load(&self.point.assignments).and_then(Rig::new);
        rig.map_err(|error| self.fault(error))
    }

    pub fn fault(&self, fault: impl ToString) -> ConfigError {
        fault_in(self.device, self.point, fault)
    }
}

fn fault_in(device: &Device, point: &SweepPoint, fault: impl ToString) -> ConfigError {
    let kind = if device.is_rig { "rig" } else { "sensor" };
    let with = if point.name.is_empty() { "" } else { " with " };
    ConfigError::setting(format!("{kind} \"{}\"{with}{}", device.name, point.name), fault)
}

/// What `pack` would bundle for a path is what a sensor can read through it.
fn content_digest(path: &str) -> Result<u64, String> {
    let (mut bundle, mut sum) = (Bundle::default(), 0);
    bundle.add(Path::new(path))?;
    while let Some(file) = bundle.take()? {
        sum = digest((sum, file));
    }
    Ok(sum)
}
