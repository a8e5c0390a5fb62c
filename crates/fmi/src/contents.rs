//! What an FMU was packed with that decides its variables.

use std::{fs, io::ErrorKind, path::Path};

use serde::{Deserialize, Serialize};

use osiray_config::MAX_SENSORS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    /// The names of the sensors; at least one.
    pub sensors: Vec<String>,
    /// How many readings of each TIS are plain outputs.
    pub slots: u32,
    /// For how many sectors each sensor has the nearest range as a plain output.
    pub sectors: u32,
}

impl Default for Contents {
    fn default() -> Self {
        Self { sensors: vec![Self::LONE_SENSOR.into()], slots: 0, sectors: 0 }
    }
}

impl Contents {
    pub const MAX_SLOTS: u32 = 10_000;
    pub const MAX_SECTORS: u32 = 3600;
    /// The name of a sensor that is in no rig.
    pub const LONE_SENSOR: &str = "sensor";
    /// Where it lies in the FMU's resources.
    pub const FILE: &str = "layout.json";

    /// With no file in `resources`, that of a bare library: one sensor.
    pub fn read(resources: &Path) -> Result<Self, String> {
        let path = resources.join(Self::FILE);
        let contents = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.to_string()),
            Ok(text) => serde_json::from_slice::<Self>(&text).map_err(|error| error.to_string()),
        };
        contents
            .and_then(|contents| contents.check().map(|()| contents))
            .map_err(|why| format!("{}: {why}", path.display()))
    }

    /// The message starts with the name of the field.
    pub fn check(&self) -> Result<(), String> {
        [
            ("sensors", self.sensors.len(), 1, MAX_SENSORS),
            ("slots", self.slots as usize, 0, Self::MAX_SLOTS as usize),
            ("sectors", self.sectors as usize, 0, Self::MAX_SECTORS as usize),
        ]
        .into_iter()
        .find(|&(_, count, least, most)| !(least..=most).contains(&count))
        .map_or(Ok(()), |(name, count, least, most)| {
            Err(format!("{name}: must be from {least} to {most}, not {count}"))
        })
    }

    /// OSMP numbers ports only where there are several, so a rig of one is packed as a lone sensor.
    pub fn is_rig(&self) -> bool {
        self.sensors.len() > 1
    }

    /// The packed sensor file or rig file, in the FMU's resources.
    pub fn settings_file(&self) -> &'static str {
        if self.is_rig() { "rig.json" } else { "sensor.json" }
    }
}
