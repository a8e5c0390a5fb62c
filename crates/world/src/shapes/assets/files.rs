//! Reads the files of assets, and no others than local, regular ones.

use std::path::{Path, PathBuf};
use std::{fmt::Display, fs, io::Read};

use serde::de::DeserializeOwned;
use url::Url;

use super::Fault;

/// Also of all the buffers of a glTF together.
pub const MAX_ASSET_BYTES: usize = 2 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    OpenMaterial,
    Gltf,
    Obj,
    Stl,
}

impl Format {
    /// In the order in which they are tried.
    pub const ENDINGS: [(&str, Self); 5] = [
        ("xoma", Self::OpenMaterial),
        ("glb", Self::Gltf),
        ("gltf", Self::Gltf),
        ("obj", Self::Obj),
        ("stl", Self::Stl),
    ];
    pub const EXPECTED: &str = "must end in .gltf, .glb, .obj, .stl or .xoma";

    pub fn of(path: &Path) -> Option<Self> {
        Self::ENDINGS.into_iter().find(|(ending, _)| has_ending(path, ending)).map(|(_, format)| format)
    }
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Names a file by its last part alone: the warning has already named the asset in full.
pub fn in_file(path: &Path, fault: impl Display) -> Fault {
    format!("{}: {fault}", path.file_name().unwrap_or_default().display())
}

pub fn read(path: &Path) -> Result<Vec<u8>, Fault> {
    let unreadable = |fault: &dyn Display| format!("cannot read {}: {fault}", path.display());
    // Opening a pipe or reading a device might never end, nor might a file that has more than its stated length.
    let length = match fs::metadata(path).map_err(|error| unreadable(&error))? {
        metadata if !metadata.is_file() => return Err(unreadable(&"it is not a regular file")),
        metadata if metadata.len() > MAX_ASSET_BYTES as u64 => return Err(unreadable(&"it is larger than 2 GiB")),
        metadata => metadata.len(),
    };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize).map_err(|error| unreadable(&error))?;
    let read = fs::File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(&error))
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn parse_json<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(without_bom(bytes)).map_err(|error| in_file(path, error))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Fault> {
    parse_json(path, &read(path)?)
}

/// A path as any system writes it, or a `file:` URL.
pub fn local_path(text: &str) -> Result<PathBuf, Fault> {
    let text = text.trim().replace('\\', "/");
    match Url::parse(&text) {
        // A scheme of one letter is a Windows drive.
        Ok(url) if url.scheme().len() > 1 => path_of_url(&url),
        _ if text.starts_with("//") => Err(not_local(&text)),
        _ => Ok(text.into()),
    }
}

/// The file that `owner` names by a path.
pub fn named_by_path(owner: &Path, text: &str) -> Result<PathBuf, Fault> {
    Ok(owner.parent().unwrap_or(owner).join(local_path(text)?))
}

/// The file that `owner` names by a URI, in which a space is `%20`.
pub fn named_by_uri(owner: &Path, uri: &str) -> Result<PathBuf, Fault> {
    let base = std::path::absolute(owner).ok().and_then(|owner| Url::from_file_path(owner).ok());
    path_of_url(&base.and_then(|base| base.join(uri).ok()).ok_or_else(|| not_local(uri))?)
}

fn path_of_url(url: &Url) -> Result<PathBuf, Fault> {
    let is_local = url.scheme() == "file" && url.host().is_none() && !url.path().starts_with("//");
    url.to_file_path().ok().filter(|_| is_local).ok_or_else(|| not_local(url.as_str()))
}

fn not_local(text: &str) -> Fault {
    format!("{text} is not a local file")
}

/// One spelling for all paths to a file. A link keeps its own folder, from which the files that it names count.
pub fn identity(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or_else(|| path.into(), |(folder, name)| folder.join(name))
}
