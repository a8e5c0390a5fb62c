//! Keeps outputs from replacing inputs.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use same_file::Handle;

use crate::{FileError, InFile};
use osiray_world::asset_files;

/// Where a path leads, links followed, also if its end does not exist yet.
pub fn real_path(start: &Path, path: &Path) -> PathBuf {
    let mut real = start.to_owned();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            Component::Normal(name) => {
                real.push(name);
                real = real.canonicalize().unwrap_or(real);
            }
            _ => real.push(part),
        }
    }
    real
}

/// The files that a command reads. Standard input is always one.
pub struct Guard {
    inputs: Vec<PathBuf>,
    /// What the assets among the inputs are made of. It takes reading them, so it waits for a file to be at stake.
    asset_files: OnceLock<Vec<PathBuf>>,
}

/// Only of a regular file: opening a pipe would wait for its other end.
fn handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

impl Guard {
    pub fn new(inputs: Vec<PathBuf>) -> Self {
        Self { inputs, asset_files: OnceLock::new() }
    }

    fn refuse(&self, output: Option<Handle>, name: &Path) -> Result<(), FileError> {
        let Some(output) = output else { return Ok(()) };
        let of_assets = self.asset_files.get_or_init(|| asset_files(&self.inputs));
        let mut inputs = self.inputs.iter().chain(of_assets).filter_map(|input| handle(input)).chain(Handle::stdin());
        match inputs.any(|input| input == output) {
            true => Err(FileError::new(name, "is an input, and is not overwritten")),
            false => Ok(()),
        }
    }

    pub fn check(&self, path: &Path) -> Result<(), FileError> {
        self.refuse(handle(path), path)
    }

    pub fn check_standard_output(&self, name: &Path) -> Result<(), FileError> {
        let is_file = |output: &Handle| output.as_file().metadata().is_ok_and(|file| file.is_file());
        self.refuse(Handle::stdout().ok().filter(is_file), name)
    }

    /// Refuses a folder in which an input lies.
    pub fn check_folder(&self, folder: &Path) -> Result<(), FileError> {
        let entries = folder.read_dir().in_file(folder)?.filter_map(Result::ok);
        let refusal = |_| FileError::new(folder, "holds an input, and is not overwritten");
        entries.map(|entry| entry.path()).try_for_each(|path| self.check(&path)).map_err(refusal)
    }
}
