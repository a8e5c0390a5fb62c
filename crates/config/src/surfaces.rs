//! The settings of how surfaces reflect a lidar's light, and of the paths that it takes behind them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::TargetType;
use super::check::{Checked, require, within};

/// How a material reflects. In the first four parts, 1 is a white, diffuse target that faces the sensor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Reflectance {
    /// Falls with the cosine of the incidence.
    pub diffuse: f64,
    /// The same at every incidence.
    pub rough: f64,
    /// Cut off at grazing angles.
    pub retro: f64,
    /// A lobe about the normal, which is down to a fifth at 30 degrees.
    pub specular: f64,
    /// The share of light that it mirrors at normal incidence. Unless it is 0, it rises to 1 at grazing angles.
    pub mirror: f64,
    /// The share of light that passes through it at normal incidence, one way.
    pub transmittance: f64,
    /// How it varies, while `lidar.surfaces` is "varied".
    pub texture: Texture,
}

/// How a material varies between objects and along a surface. Spreads are standard deviations of a natural logarithm.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Texture {
    /// Of the brightness of whole objects.
    pub object_spread: f64,
    /// The size of its patches. Its grains are a fifth as large.
    pub size_m: f64,
    /// Of the brightness of patches.
    pub patch_spread: f64,
    /// Of the brightness of grains.
    pub grain_spread: f64,
    /// The share of the surface that sends next to nothing back.
    pub dark_share: f64,
    /// The share of the surface that is open, as between leaves.
    pub open_share: f64,
    /// The standard deviation of the height of patches.
    pub relief_m: f64,
    /// The standard deviation of the height of grains.
    pub roughness_m: f64,
    /// The reflectivity that is added where its uneven gloss faces the sensor exactly.
    pub glint: f64,
}

impl Texture {
    /// A surface that is the same all over.
    pub const EVEN: Self = Self {
        object_spread: 0.0,
        size_m: 1.0,
        patch_spread: 0.0,
        grain_spread: 0.0,
        dark_share: 0.0,
        open_share: 0.0,
        relief_m: 0.0,
        roughness_m: 0.0,
        glint: 0.0,
    };
}

impl Default for Texture {
    fn default() -> Self {
        Self::EVEN
    }
}

impl Reflectance {
    pub(super) fn check(&self, material: &str) -> Checked {
        let Self { diffuse, rough, retro, specular, mirror, transmittance, texture } = *self;
        let limits = [
            ("diffuse", diffuse, 0.0..=1.0),
            ("rough", rough, 0.0..=1.0),
            ("retro", retro, 0.0..=10_000.0),
            ("specular", specular, 0.0..=10.0),
            ("mirror", mirror, 0.0..=1.0),
            ("transmittance", transmittance, 0.0..=1.0),
            ("texture.object_spread", texture.object_spread, 0.0..=3.0),
            ("texture.size_m", texture.size_m, 0.01..=100.0),
            ("texture.patch_spread", texture.patch_spread, 0.0..=3.0),
            ("texture.grain_spread", texture.grain_spread, 0.0..=3.0),
            ("texture.dark_share", texture.dark_share, 0.0..=0.9),
            ("texture.open_share", texture.open_share, 0.0..=0.9),
            ("texture.relief_m", texture.relief_m, 0.0..=0.5),
            ("texture.roughness_m", texture.roughness_m, 0.0..=0.5),
            ("texture.glint", texture.glint, 0.0..=100.0),
        ];
        let key = |part| format!("lidar.materials.{material}.{part}");
        limits.into_iter().try_for_each(|(part, value, allowed)| within(&key(part), value, allowed))?;
        require(mirror + transmittance <= 1.0, &key("transmittance"), "and mirror must not add up to more than 1")
    }
}

/// Whether surfaces have their textures.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Surfaces {
    /// Each material is smooth, and equally bright everywhere.
    #[default]
    Plain,
    /// Objects differ in brightness, and surfaces have patches and relief.
    Varied,
}

/// How far beams are followed through panes and leaves, and off mirrors.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Paths {
    /// How many surfaces a beam can meet after its first.
    pub depth: u32,
    /// A path is only followed if a target of this reflectivity at its start would be reported.
    pub brightest_target: f64,
}

impl Default for Paths {
    fn default() -> Self {
        Self { depth: 0, brightest_target: 0.5 }
    }
}

impl Paths {
    /// The greatest `depth`.
    pub const MAX_PATH_DEPTH: u32 = 6;

    pub(super) fn check(&self) -> Checked {
        within("lidar.paths.depth", self.depth.into(), 0.0..=Self::MAX_PATH_DEPTH.into())?;
        within("lidar.paths.brightest_target", self.brightest_target, 0.01..=10_000.0)
    }
}

/// The reflectivity of objects' paint or clothing at normal incidence, as a share of 1. The first list that has an
/// object counts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct PaintConfig {
    /// By ground-truth id.
    pub ids: BTreeMap<u64, f64>,
    /// By a `model_reference`, the end of its path, or its file name without the ending.
    pub models: BTreeMap<String, f64>,
    /// By class.
    pub classes: BTreeMap<TargetType, f64>,
}

impl PaintConfig {
    pub(super) fn check(&self) -> Checked {
        let entry =
            |list: &str, name: &str, value: &f64| within(&format!("world.paint.{list}.{name}"), *value, 0.0..=1.0);
        self.ids.iter().try_for_each(|(id, value)| entry("ids", &id.to_string(), value))?;
        self.models.iter().try_for_each(|(model, value)| entry("models", model, value))?;
        let reason = "has no paint; set lidar.materials.asphalt instead";
        require(!self.classes.contains_key(&TargetType::Ground), "world.paint.classes.ground", reason)?;
        self.classes.iter().try_for_each(|(class, value)| entry("classes", &name_of(class), value))
    }
}

/// As a sensor file spells it.
pub(super) fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}
