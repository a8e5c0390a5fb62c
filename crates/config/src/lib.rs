//! Sensor files and rig files: their settings, presets, merging, checks and limits.

#![forbid(unsafe_code)]
#![warn(missing_docs)]
mod check;
mod ineffective;
#[doc(hidden)]
pub mod json;
mod lidar;
mod limits;
mod materials;
mod paths;
mod presets;
mod rig;
mod scan;
#[cfg(feature = "schema")]
mod schema;
mod settings;
mod source;
mod surfaces;
mod tis;
mod weather;
mod world;

pub use osiray_base::material::MaterialName;
pub use presets::{DEFAULT_PRESET, preset_names};
#[cfg(feature = "schema")]
pub use schema::json_schema;
pub use {lidar::*, limits::*, rig::RigConfig, scan::*, settings::*, surfaces::*, tis::*, weather::*, world::*};
#[doc(hidden)]
pub use {paths::visit_paths, paths::visit_strings, source::explain, source::nearest};

/// Why a sensor's settings cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ConfigError {
    /// The sensor itself cannot be found, read or parsed.
    #[error("{0}")]
    Source(String),
    /// One setting is wrong.
    #[error("{key}: {reason}")]
    Setting {
        /// Its path, with dots.
        key: String,
        /// What is wrong with it.
        reason: String,
    },
}

impl ConfigError {
    /// A fault in the setting that has this key.
    pub fn setting(key: impl Into<String>, reason: impl ToString) -> Self {
        Self::Setting { key: key.into(), reason: reason.to_string() }
    }

    /// The same fault, under the key that its sensor has in a rig.
    pub fn of_sensor(self, name: &str) -> Self {
        match self {
            Self::Source(reason) => Self::setting(format!("sensors.{name}"), reason),
            Self::Setting { key, reason } => Self::setting(format!("sensors.{name}.{key}"), reason),
        }
    }
}
