//! The sensor file: its settings, presets, merging, checks and limits.

mod check;
mod idle;
mod lidar;
mod paths;
mod presets;
mod scan;
mod settings;
mod source;
mod tis;
mod world;

pub use check::MAX_BEAMS;
#[cfg(feature = "cli")]
pub(crate) use paths::visit_strings;
pub use presets::{DEFAULT_PRESET, preset_names};
pub use {lidar::*, paths::visit_paths, scan::*, settings::*, tis::*, world::*};

/// Why a sensor's settings cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ConfigError {
    /// The sensor itself cannot be found, read or parsed.
    #[error("{0}")]
    Source(String),
    /// One setting is wrong.
    #[error("{key}: {reason}")]
    Setting { key: String, reason: String },
}

impl ConfigError {
    pub(crate) fn setting(key: impl Into<String>, reason: impl ToString) -> Self {
        Self::Setting { key: key.into(), reason: reason.to_string() }
    }
}
