//! The settings of the world.

use serde::{Deserialize, Serialize};

/// How ground truth becomes geometry.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct WorldConfig {
    pub shapes: ShapeMode,
    pub ground: GroundMode,
    /// Lets the host's own body block beams.
    pub host_blocks: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GroundMode {
    #[default]
    Auto,
    None,
}

/// How an object looks that has no mesh.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShapeMode {
    /// A likeness of its class.
    #[default]
    Class,
    /// Its box, or its extruded outline.
    Box,
}
