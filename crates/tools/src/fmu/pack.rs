//! Writes the FMU's archive.

use std::collections::BTreeMap;
use std::io::{self, Seek, Write};
use std::path::Path;

use serde_json::{Map, Value, json};
use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

use super::description::Description;
use super::variables::{Key, Variable};
use super::{Contents, Fmi, Library};
use osiray_config::SensorKind;
use osiray_config::{RigConfig, SensorConfig, visit_paths};
use osiray_world::shapes::Bundle;

/// What goes into an FMU.
pub struct Package {
    pub rig: RigConfig,
    pub fmi: Fmi,
    /// Plain outputs for so many readings of each TIS.
    pub slots: u32,
    /// Plain outputs for the nearest range in so many sectors of each sensor.
    pub sectors: u32,
    pub libraries: Vec<Library>,
}

impl From<RigConfig> for Package {
    /// For FMI 2, with no library yet.
    fn from(rig: RigConfig) -> Self {
        Self { rig, fmi: Fmi::V2, slots: 0, sectors: 0, libraries: Vec::new() }
    }
}

impl From<SensorConfig> for Package {
    fn from(sensor: SensorConfig) -> Self {
        RigConfig::single(Contents::LONE_SENSOR, sensor).into()
    }
}

impl Package {
    pub fn contents(&self) -> Contents {
        // A lone sensor's name is that of its file, on which the archive must not depend.
        let sensors = match &self.rig.sensors[..] {
            [_] => Contents::default().sensors,
            several => several.iter().map(|(name, _)| name.clone()).collect(),
        };
        Contents { sensors, slots: self.slots, sectors: self.sectors }
    }

    pub fn model_description(&self) -> String {
        let (contents, sensors) = (self.contents(), &self.rig.sensors);
        let is_of_use = |variable: &Variable| {
            !matches!(variable.key, Key::Slot(..)) || matches!(sensors[variable.sensor].1.kind(), SensorKind::Tis(_))
        };
        let variables = Variable::all(&contents, self.fmi).filter(is_of_use).collect();
        let step_s = sensors.iter().map(|(_, sensor)| sensor.scan.period_ns()).min().unwrap_or(0) as f64 / 1e9;
        Description { fmi: self.fmi, contents: &contents, variables, step_s }.to_xml()
    }

    /// The libraries by their places in the archive. The error names a place that two of them claim.
    pub fn binaries(&self) -> Result<BTreeMap<String, &[u8]>, String> {
        let mut binaries = BTreeMap::new();
        for library in &self.libraries {
            for path in library.platforms.iter().map(|platform| platform.path(self.fmi)) {
                if binaries.insert(path.clone(), &library.bytes[..]).is_some_and(|other| other != library.bytes) {
                    let hint = if self.fmi == Fmi::V2 { "; only FMI 3 has a folder for each processor" } else { "" };
                    return Err(format!("two libraries would be {path}{hint}"));
                }
            }
        }
        Ok(binaries)
    }

    /// Writes the FMU, with every file that its sensors need. The same inputs give the same bytes, wherever they lie.
    /// Each of `documents` is a path in the archive and its content.
    pub fn write(&self, out: impl Write + Seek, documents: &[(&str, &[u8])]) -> io::Result<()> {
        let (contents, mut bundle, mut folders) = (self.contents(), Bundle::default(), Vec::new());
        contents.check().map_err(io::Error::other)?;
        let mut sensors = Map::new();
        for (name, (_, sensor)) in contents.sensors.iter().zip(&self.rig.sensors) {
            sensors.insert(name.clone(), bundled_settings(sensor, &mut bundle, &mut folders)?);
        }
        let settings =
            if contents.is_rig() { json!({"sensors": sensors}) } else { sensors[&contents.sensors[0]].take() };
        let entries: [(&str, &[u8]); 4] = [
            ("modelDescription.xml", &self.model_description().into_bytes()),
            (&format!("resources/{}", contents.settings_file()), &serde_json::to_vec_pretty(&settings)?),
            (&format!("resources/{}", Contents::FILE), &serde_json::to_vec_pretty(&contents)?),
            ("documentation/tis.proto", osiray_proto::TIS_SCHEMA.as_bytes()),
        ];
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::DEFAULT)
            .unix_permissions(0o644);
        let executable = options.unix_permissions(0o755);
        let mut archive = ZipWriter::new(out);
        for (name, content) in entries.iter().chain(documents) {
            archive.start_file(name, options)?;
            archive.write_all(content)?;
        }
        for (name, content) in self.binaries().map_err(io::Error::other)? {
            archive.start_file(name, executable)?;
            archive.write_all(content)?;
        }
        // A folder must exist even if it holds no assets.
        for (_, name) in folders {
            archive.add_directory(format!("resources/{name}"), executable)?;
        }
        while let Some((name, content)) = bundle.take().map_err(io::Error::other)? {
            archive.start_file(format!("resources/{name}"), options)?;
            archive.write_all(&content)?;
        }
        archive.finish()?.flush()
    }
}

/// Adds what the settings name to `bundle`, and gives the settings with its names for their paths. `folders` has the
/// path and the name of each folder so far, so that sensors which share one go on sharing their world.
fn bundled_settings(
    config: &SensorConfig,
    bundle: &mut Bundle,
    folders: &mut Vec<(String, String)>,
) -> io::Result<Value> {
    let (mut settings, mut outcome) = (serde_json::to_value(config)?, Ok(()));
    visit_paths(&mut settings, |key, path| {
        if let Some((_, name)) = folders.iter().find(|(source, _)| source == path) {
            return path.clone_from(name);
        }
        match bundle.add(Path::new(path)) {
            Ok(name) => {
                folders.extend(Path::new(path).is_dir().then(|| (path.clone(), name.clone())));
                *path = name;
            }
            Err(fault) => outcome = Err(io::Error::other(format!("{key}: {fault}"))),
        }
    });
    outcome.map(|()| settings)
}
