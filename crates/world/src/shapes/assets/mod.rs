//! The user's own 3D assets, from a `model_reference` to parts.

mod arrange;
mod bundle;
mod files;
mod fitted;
mod gltf;
mod keywords;
mod kind;
mod model;
mod obj;
mod open_material;
mod orientation;
mod role;
mod search;
mod stl;
mod texture;
mod trunk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use arrange::{Purpose, arranged, world_parts};
pub use bundle::{Bundle, asset_files};
use files::Format;
use fitted::FittedAsset;
use kind::Kind;
pub(super) use search::by_reference;

use crate::{Material, Object, Part};
use osiray_base::warnings::Warnings;
use osiray_config::{AssetsConfig, ConfigError, ModelConfig, ModelSides};

/// Bounds the memory where a producer gives each object a reference of its own.
const MAX_REFERENCES: usize = 1 << 14;
/// So that missing assets do not crowd out other warnings.
const MAX_MISSING_NAMED: usize = 200;
const MAX_REFERENCE_BYTES: usize = 4096;

/// Why an asset cannot be used, in words for its user.
type Fault = String;

#[derive(Debug, Default)]
pub struct Assets {
    config: AssetsConfig,
    /// Indices into `sources`; `None` for a reference that leads to no file.
    references: BTreeMap<String, Option<usize>>,
    sources: Vec<AssetSource>,
    missing_named: usize,
}

/// A file with its settings, and what has been made of it.
#[derive(Debug)]
struct AssetSource {
    path: PathBuf,
    config: ModelConfig,
    /// `None` where the file is broken.
    objects: Vec<(Purpose, Option<FittedAsset>)>,
    world: Option<Vec<Part>>,
}

impl Assets {
    pub fn new(config: &AssetsConfig) -> Result<Self, ConfigError> {
        for (index, folder) in config.folders.iter().enumerate() {
            if !Path::new(folder).is_dir() {
                return Err(ConfigError::setting(
                    format!("world.assets.folders[{index}]"),
                    format!("{folder} is not a folder"),
                ));
            }
        }
        for (name, model) in &config.models {
            let is_one_axis = model.up.zip(model.front).is_some_and(|(up, front)| orientation::are_parallel(up, front));
            let faults = [
                (
                    "file",
                    model.file.as_ref().is_some_and(|file| Format::of(Path::new(file)).is_none()),
                    Format::EXPECTED,
                ),
                ("front", is_one_axis, "must be another axis than \"up\""),
                (
                    "unit_m",
                    model.unit_m.is_some_and(|unit_m| !(1e-9..=1e6).contains(&unit_m)),
                    "must be from 1e-9 to 1e6",
                ),
                ("origin_m", !model.origin_m.iter().all(|m| m.abs() <= 1e9), "must be within 1e9"),
            ];
            if let Some((key, _, reason)) = faults.into_iter().find(|fault| fault.1) {
                return Err(ConfigError::setting(format!("world.assets.models.{name}.{key}"), reason));
            }
        }
        Ok(Self { config: config.clone(), ..Self::default() })
    }

    /// The asset that an object names. `material` is for the surfaces of which the asset tells nothing.
    pub fn object(&mut self, object: &Object, material: &Material, warnings: &mut Warnings) -> Option<&FittedAsset> {
        let index = self.source(&object.model_reference, warnings)?;
        let source = &mut self.sources[index];
        let kind = Kind::of(object);
        let purpose = Purpose::Object { material: material.clone(), kind };
        let variant = source.objects.iter().position(|(known, _)| *known == purpose).unwrap_or_else(|| {
            let asset = source.load(&self.config, &purpose, warnings).map(|model| FittedAsset::new(model, kind));
            source.objects.push((purpose, asset));
            source.objects.len() - 1
        });
        source.objects[variant].1.as_ref()
    }

    pub fn world(&mut self, reference: &str, warnings: &mut Warnings) -> Vec<Part> {
        let Some(index) = self.source(reference, warnings) else { return Vec::new() };
        let source = &mut self.sources[index];
        let parts = source.world.take().unwrap_or_else(|| {
            let model = source.load(&self.config, &Purpose::World, warnings);
            model.map_or(Vec::new(), |model| world_parts(&model, source.config.origin_m.into()))
        });
        source.world.insert(parts).clone()
    }

    /// Whether the settings ask for both sides of every face.
    pub fn is_two_sided(&mut self, reference: &str, warnings: &mut Warnings) -> bool {
        self.source(reference, warnings).is_some_and(|index| self.sources[index].config.sides == ModelSides::Both)
    }

    fn source(&mut self, reference: &str, warnings: &mut Warnings) -> Option<usize> {
        if reference.is_empty() {
            return None;
        }
        if reference.len() > MAX_REFERENCE_BYTES {
            warnings
                .once("long reference", || format!("a model_reference of over {MAX_REFERENCE_BYTES} bytes is ignored"));
            return None;
        }
        if let Some(&known) = self.references.get(reference) {
            return known;
        }
        let found =
            search::find(&self.config, reference).map_err(|fault| self.report_missing(reference, &fault, warnings));
        let index = found.ok().map(|(path, config)| {
            let known = self.sources.iter().position(|source| source.path == path && source.config == config);
            known.unwrap_or_else(|| {
                self.sources.push(AssetSource { path, config, objects: Vec::new(), world: None });
                self.sources.len() - 1
            })
        });
        if self.references.len() >= MAX_REFERENCES {
            self.references.clear();
        }
        self.references.insert(reference.into(), index);
        index
    }

    fn report_missing(&mut self, reference: &str, fault: &str, warnings: &mut Warnings) {
        let names_a_mesh = Path::new(reference).has_root() && Format::of(Path::new(reference)).is_some();
        if self.config.folders.is_empty() && self.config.models.is_empty() && !names_a_mesh {
            warnings.once("no assets", || {
                format!("the input names 3D models, such as \"{reference}\", but world.assets has none, so generated shapes stand in")
            });
        } else if self.missing_named < MAX_MISSING_NAMED {
            self.missing_named += 1;
            warnings.once(reference, || unusable(reference, fault));
        } else {
            warnings.once("many missing", || format!("over {MAX_MISSING_NAMED} assets are missing; no more are named"));
        }
    }
}

impl AssetSource {
    fn load(&self, all: &AssetsConfig, purpose: &Purpose, warnings: &mut Warnings) -> Option<model::Model> {
        let name = self.path.to_string_lossy();
        let model = arranged(&self.path, &self.config, all, purpose)
            .map_err(|fault| warnings.once(&name, || unusable(&name, &fault)))
            .ok()?;
        if let Some(flaw) = &model.flaw {
            warnings.once(&name, || format!("in the asset \"{name}\", {flaw}"));
        }
        Some(model)
    }
}

fn unusable(name: &str, fault: &str) -> String {
    format!("the asset \"{name}\" cannot be used, so a generated shape stands in: {fault}")
}
