//! The settings of the world.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{MaterialName, PaintConfig, TargetType};

/// How ground truth becomes geometry.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct WorldConfig {
    /// What objects look like.
    pub shapes: ShapeMode,
    /// Where the ground comes from.
    pub ground: GroundMode,
    /// The height of a `flat` ground.
    pub ground_height_m: f64,
    /// "shadow": the host's body stops beams and gives no points. With true it gives points; with false beams pass it.
    #[cfg_attr(feature = "schema", schemars(with = "Value", extend("enum" = ["shadow", true, false])))]
    pub host_blocks: HostBlocks,
    /// The objects that beams pass through.
    pub hide: Hide,
    /// Whether static content that a frame leaves out is kept.
    pub static_content: StaticMode,
    /// Meshes from files.
    pub assets: AssetsConfig,
    /// Settles each object's paint and style, and the texture of surfaces.
    pub seed: u64,
    /// How bright objects are, where that is known.
    pub paint: PaintConfig,
}

/// Where the ground comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum GroundMode {
    /// Inferred from lanes and objects.
    #[default]
    Auto,
    /// A level plane at `ground_height_m`, with the lanes on it.
    Flat,
    /// No ground at all.
    None,
}

/// What the host's own body does to a beam.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum HostBlocks {
    /// It stops the beam and gives no point, as drivers crop their own vehicle.
    #[default]
    Shadow,
    /// It stops the beam and gives a point.
    WithPoints,
    /// The beam passes through it.
    Not,
}

impl From<HostBlocks> for Value {
    fn from(blocks: HostBlocks) -> Self {
        match blocks {
            HostBlocks::Shadow => "shadow".into(),
            HostBlocks::WithPoints => true.into(),
            HostBlocks::Not => false.into(),
        }
    }
}

impl TryFrom<Value> for HostBlocks {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let found = [Self::Shadow, Self::WithPoints, Self::Not].into_iter().find(|&it| Value::from(it) == value);
        found.ok_or_else(|| format!("must be \"shadow\", true or false, not {value}"))
    }
}

/// Objects that beams pass through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Hide {
    /// Ground-truth ids.
    pub ids: BTreeSet<u64>,
    /// Whole classes.
    pub classes: BTreeSet<TargetType>,
    /// The names that objects have in their `source_reference`.
    pub names: BTreeSet<String>,
    /// The ghosts that esmini's driver models follow.
    pub ghosts: bool,
}

impl Default for Hide {
    fn default() -> Self {
        Self { ids: BTreeSet::new(), classes: BTreeSet::new(), names: BTreeSet::new(), ghosts: true }
    }
}

/// What it means when a frame lacks static content that an earlier one had.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StaticMode {
    /// It is gone if the frame evidently repeats the rest.
    #[default]
    Auto,
    /// Nothing: frames only add and change.
    Cumulative,
    /// It is gone: each frame holds all that there is.
    Whole,
}

/// How an object looks that has no mesh.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ShapeMode {
    /// A likeness of its class.
    #[default]
    Class,
    /// Its box, or its extruded outline.
    Box,
}

/// How a `model_reference` finds its mesh.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct AssetsConfig {
    /// Searched in order.
    pub folders: Vec<String>,
    /// By a reference, the end of its path, or its file name without the ending.
    pub models: BTreeMap<String, ModelConfig>,
    /// By the name that a material has in the assets.
    pub materials: BTreeMap<String, MaterialName>,
}

/// One asset. A path alone stands for `{"file": PATH}`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ModelConfig"))]
#[serde(remote = "Self", deny_unknown_fields, default)]
pub struct ModelConfig {
    /// Without it, the reference is searched for.
    pub file: Option<String>,
    /// The file's axis that points up.
    pub up: Option<ModelAxis>,
    /// The file's axis that becomes x.
    pub front: Option<ModelAxis>,
    /// The length of the file's unit. Without it, 1 m.
    pub unit_m: Option<f64>,
    /// Where the origin of a world model lies in the world.
    pub origin_m: [f64; 3],
    /// Which sides of its faces stop a beam.
    pub sides: ModelSides,
    /// These go before [`AssetsConfig::materials`].
    pub materials: BTreeMap<String, MaterialName>,
}

impl Serialize for ModelConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for ModelConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PathOrSettings;
        impl<'de> Visitor<'de> for PathOrSettings {
            type Value = ModelConfig;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a path, or an object with a model's settings")
            }

            fn visit_str<E: de::Error>(self, path: &str) -> Result<ModelConfig, E> {
                Ok(ModelConfig { file: Some(path.into()), ..ModelConfig::default() })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ModelConfig, A::Error> {
                ModelConfig::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(PathOrSettings)
    }
}

#[allow(missing_docs, reason = "the names say all")]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ModelAxis {
    #[serde(rename = "x", alias = "+x", alias = "X", alias = "+X")]
    X,
    #[serde(rename = "y", alias = "+y", alias = "Y", alias = "+Y")]
    Y,
    #[serde(rename = "z", alias = "+z", alias = "Z", alias = "+Z")]
    Z,
    #[serde(rename = "-x", alias = "-X")]
    MinusX,
    #[serde(rename = "-y", alias = "-Y")]
    MinusY,
    #[serde(rename = "-z", alias = "-Z")]
    MinusZ,
}

/// Which sides of an asset's faces stop a beam.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ModelSides {
    /// As the file says, except that an object's closed solids are open from within.
    #[default]
    Auto,
    /// The side from which a face's corners run counter-clockwise.
    Front,
    /// Both sides.
    Both,
}
