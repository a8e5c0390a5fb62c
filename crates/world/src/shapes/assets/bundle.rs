//! Gathers files, and all that assets among them need, into a tree that names nothing outside itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use data_url::DataUrl;
use serde_json::Value;

use super::files::{self, Format, has_ending, identity, named_by_path, named_by_uri, parse_json};
use super::{Fault, gltf, obj, open_material};
use osiray_config::visit_strings;

/// The places in glTF and OpenMATERIAL files that name other files which a sensor reads.
const NEEDED: [&str; 5] = [
    "materialMappingUri",
    "materialTextureAssignment.*.1",
    "externalAssetReferences.*.externalAssetUri",
    "materialMapping.*.1",
    "materialProperties.brdfUris.*",
];
const BUFFERS: &str = "buffers.*.uri";
/// Only those are read that cut holes into faces.
const IMAGES: &str = "images.*.uri";
/// Those that name files which no sensor reads. They keep the file's name alone.
const UNNEEDED: [&str; 7] = [
    "lightDefinitions.*.photometricProfileUri",
    "lightDefinitions.*.radiometricProfileUri",
    "emissiveLightMapping.*.emissiveTextureUri",
    "emissiveLightMapping.*.maskingTextureUri",
    "materialProperties.electromagneticPropertiesUri",
    "materialProperties.opticalPropertiesUri",
    "materialProperties.reflectionCoefficientUris.*",
];

/// Names in the tree depend only on the order in which things are added, never on where they lie.
#[derive(Default)]
pub struct Bundle {
    /// The name in the tree of each source that others may refer to.
    names: BTreeMap<PathBuf, String>,
    /// The sources that are still to be taken, by their names in the tree.
    pending: BTreeMap<String, PathBuf>,
    taken: BTreeSet<String>,
    places: usize,
}

/// What needs no escaping in a URI and is a valid name on every system.
fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "._-".contains(letter)
}

/// Every file that the assets at these paths are made of. Paths of other files, and faults, are passed over.
pub fn asset_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let (mut bundle, mut sources) = (Bundle::default(), Vec::new());
    for path in paths.iter().filter(|path| path.is_dir() || Format::of(path).is_some()) {
        _ = bundle.add(path);
    }
    while let Some((_, source)) = bundle.pending.first_key_value() {
        sources.push(source.clone());
        _ = bundle.take();
    }
    sources
}

impl Bundle {
    /// Adds a file, or the assets and licences in a folder, and gives its name in the tree.
    pub fn add(&mut self, path: &Path) -> Result<String, Fault> {
        if !path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?.is_dir() {
            return Ok(self.add_file(path));
        }
        let name = self.new_place();
        self.add_folder(path, &name, &mut Vec::new())?;
        Ok(name)
    }

    fn new_place(&mut self) -> String {
        self.places += 1;
        format!("files/{}", self.places)
    }

    fn add_file(&mut self, path: &Path) -> String {
        let source = identity(path);
        if let Some(name) = self.names.get(&source) {
            return name.clone();
        }
        let file_name =
            source.file_name().unwrap_or_default().to_string_lossy().replace(|letter| !is_plain(letter), "_");
        let name = format!("{}/{file_name}", self.new_place());
        self.enter(source, name.clone());
        name
    }

    fn enter(&mut self, source: PathBuf, name: String) {
        if name.chars().all(|letter| is_plain(letter) || letter == '/') {
            self.names.entry(source.clone()).or_insert_with(|| name.clone());
        }
        if !self.taken.contains(&name) {
            self.pending.insert(name, source);
        }
    }

    /// `outer` holds the folders that this one lies in, to which a link may lead back.
    fn add_folder(&mut self, folder: &Path, name: &str, outer: &mut Vec<PathBuf>) -> Result<(), Fault> {
        let unreadable = |error| format!("cannot read {}: {error}", folder.display());
        let real = folder.canonicalize().map_err(unreadable)?;
        if outer.contains(&real) {
            return Ok(());
        }
        let entries = fs::read_dir(&real).map_err(unreadable)?.map(|entry| entry.map(|entry| entry.path()));
        let paths: BTreeSet<PathBuf> = entries.collect::<Result<_, _>>().map_err(unreadable)?;
        outer.push(real);
        for path in paths {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let (is_licence, name) = (file_name.to_lowercase().starts_with("licen"), format!("{name}/{file_name}"));
            let is_text = ["txt", "md"].iter().any(|ending| has_ending(&path, ending)) || path.extension().is_none();
            if path.is_dir() {
                self.add_folder(&path, &name, outer)?;
            } else if path.is_file() && (Format::of(&path).is_some() || (is_licence && is_text)) {
                self.enter(path, name);
            }
        }
        outer.pop();
        Ok(())
    }

    /// The name and content of one more file of the tree. Taking a file adds those that it needs.
    pub fn take(&mut self) -> Result<Option<(String, Vec<u8>)>, Fault> {
        let Some((name, source)) = self.pending.pop_first() else { return Ok(None) };
        self.taken.insert(name.clone());
        let bytes = files::read(&source)?;
        if let Some(mesh) =
            open_material::mesh_path(&source).filter(|_| Format::of(&source) == Some(Format::OpenMaterial))
        {
            let beside = Path::new(&name).with_extension(mesh.extension().unwrap_or_default());
            self.enter(mesh, beside.to_string_lossy().into());
        }
        // A broken asset goes in as it is, and draws the same warning from the packed sensor.
        let content = self.relinked(&source, &name, &bytes).unwrap_or(bytes);
        Ok(Some((name, content)))
    }

    /// A file's content with its references leading into the tree; `None` where it stays as it is.
    fn relinked(&mut self, source: &Path, name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        match Format::of(source) {
            Some(Format::Obj) => return Some(obj::without_libraries(bytes).into()),
            Some(Format::Stl) => return None,
            None if !has_ending(source, "xomm") && !has_ending(source, "xomp") => return None,
            _ => {}
        }
        let glb = gltf::container(bytes).ok()?;
        let mut tree: Value = parse_json(source, glb.as_ref().map_or(bytes, |glb| &glb.json)).ok()?;
        let to_root = "../".repeat(name.matches('/').count());
        let cutouts = gltf::cutout_uris(&tree);
        for key in NEEDED.into_iter().chain([BUFFERS, IMAGES]).chain(UNNEEDED) {
            visit_strings(&mut tree, key, &mut |text| {
                if DataUrl::process(text).is_ok() {
                    return;
                }
                let target = if [BUFFERS, IMAGES].contains(&key) {
                    named_by_uri(source, text)
                } else {
                    named_by_path(source, text)
                };
                let is_unused = UNNEEDED.contains(&key) || key == IMAGES && !cutouts.contains(text);
                let folder = if is_unused { "unused" } else { "missing" };
                *text = match target.ok().filter(|target| folder == "missing" && target.is_file()) {
                    Some(target) => format!("{to_root}{}", self.add_file(&target)),
                    None => format!("{to_root}{folder}/{}", text.rsplit(['/', '\\']).next().unwrap_or_default()),
                };
            });
        }
        let json = tree.to_string().into_bytes();
        match glb {
            Some(glb) => super::gltf::Glb { json: json.into(), ..glb }.encoded(),
            None => Some(json),
        }
    }
}
