//! From a `model_reference` to a file.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::Fault;
use super::files::{Format, identity, local_path};
use osiray_config::{AssetsConfig, ModelConfig};

/// The file that a reference stands for, and its settings.
pub fn find(assets: &AssetsConfig, reference: &str) -> Result<(PathBuf, ModelConfig), Fault> {
    let config = settings(assets, reference).cloned().unwrap_or_default();
    let path = match &config.file {
        Some(file) => file.into(),
        None => search(&assets.folders, &local_path(reference)?)?,
    };
    Ok((identity(&path), ModelConfig { file: None, ..config }))
}

/// The entry whose key matches the most of a reference.
fn settings<'a>(assets: &'a AssetsConfig, reference: &str) -> Option<&'a ModelConfig> {
    by_reference(&assets.models, reference)
}

/// The same for any table of models.
pub fn by_reference<'a, T>(models: &'a BTreeMap<String, T>, reference: &str) -> Option<&'a T> {
    if models.is_empty() {
        return None;
    }
    let plain = |text: &str| format!("/{}", text.trim().replace('\\', "/").trim_start_matches('/').to_lowercase());
    let whole = plain(reference);
    let stem = whole.rsplit_once('.').filter(|(_, ending)| !ending.contains('/')).map_or(&whole[..], |(stem, _)| stem);
    let matches = models.iter().filter(|(key, _)| whole.ends_with(&plain(key)) || stem.ends_with(&plain(key)));
    matches.max_by_key(|(key, _)| key.len()).map(|(_, config)| config)
}

fn search(folders: &[String], reference: &Path) -> Result<PathBuf, Fault> {
    // Only what follows the last ".." is looked for, so a search stays in its folders and `pack` can bundle all it finds.
    let is_name = |part: &Component| matches!(part, Component::Normal(name) if !name.to_string_lossy().contains(':'));
    let mut names: Vec<_> = reference.components().rev().take_while(is_name).take(32).collect();
    names.reverse();
    let tails = (0..names.len()).map(|start| PathBuf::from_iter(&names[start..]));
    let in_folders = tails.flat_map(|tail| folders.iter().map(move |folder| Path::new(folder).join(&tail)));
    let mut places = reference.is_absolute().then(|| reference.to_owned()).into_iter().chain(in_folders);
    places.find_map(|place| model_at(&place)).ok_or_else(|| match Format::of(reference) {
        Some(_) => "there is no such file, and none of its name in world.assets.folders or world.assets.models".into(),
        None => {
            "world.assets.models does not list it, and no folder has a .gltf, .glb, .obj, .stl or .xoma of its name"
                .into()
        }
    })
}

/// The file itself if its format is known, else one of its name that is.
fn model_at(place: &Path) -> Option<PathBuf> {
    let others = Format::ENDINGS.map(|(ending, _)| place.with_extension(ending));
    Format::of(place).map(|_| place.to_owned()).into_iter().chain(others).find(|path| path.exists())
}
