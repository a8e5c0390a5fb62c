//! What appears in one step when a job ends: a file, or a whole folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, time::UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{digest, pattern::FRAME};
use osiray_base::claim::claim;
use osiray_io::{BAG_FILES, BUSY, FileError, InFile, check_bag_is_ours, frame_of, is_signed};

/// File managers leave these in any folder that they show.
const LITTER: [&str; 2] = [".DS_Store", "Thumbs.db"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unit {
    /// From the root of the outputs.
    pub path: String,
    /// For a folder: the paths of the job's files in it, with `{frame}`.
    pub members: Vec<String>,
}

impl Unit {
    /// Adds a file to a job's units, or files with `{frame}` in their `path` to the unit that is their folder.
    pub fn add(units: &mut Vec<Self>, path: &str) {
        let Some(slash) = path.find(FRAME).and_then(|frame| path[..frame].rfind('/')) else {
            return units.push(Self { path: path.into(), members: Vec::new() });
        };
        let (folder, member) = (&path[..slash], path[slash + 1..].to_owned());
        let has_room = |unit: &&mut Self| !unit.members.is_empty() && !unit.members.contains(&member);
        match units.iter_mut().filter(has_room).find(|unit| unit.path == folder) {
            Some(unit) => unit.members.push(member),
            None => units.push(Self { path: folder.into(), members: vec![member] }),
        }
    }

    /// The files that are there: those that the job writes, and others.
    fn files(&self, root: &Path) -> io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let (place, mut files) = (root.join(&self.path), Vec::new());
        gather(&place, &mut files)?;
        files.sort();
        Ok(files.into_iter().partition(|file| {
            let name = file.strip_prefix(&place).unwrap_or(file).to_string_lossy().replace('\\', "/");
            if self.members.is_empty() { name.is_empty() } else { self.members.iter().any(|own| fits(own, &name)) }
        }))
    }

    /// Changes with any of the job's files. `None` if there are none.
    pub fn stamp(&self, root: &Path) -> Option<u64> {
        let (own, _) = self.files(root).ok().filter(|(own, _)| !own.is_empty())?;
        Some(digest(own.iter().map(|file| file_stamp(file)).collect::<Option<Vec<_>>>()?))
    }

    /// Replacing it must lose nothing but an earlier output.
    pub fn check_replaceable(&self, root: &Path) -> Result<(), FileError> {
        let place = root.join(&self.path);
        let (own, others) = self.files(root).in_file(&place)?;
        let is_of_bag = |file: &&PathBuf| !self.members.is_empty() && BAG_FILES.iter().any(|name| file.ends_with(name));
        own.iter().filter(is_of_bag).filter_map(|file| file.parent()).try_for_each(check_bag_is_ours)?;
        match others.iter().find(|file| !LITTER.iter().any(|name| file.ends_with(name))) {
            Some(file) => Err(would_be_lost(file, &place)),
            None => Ok(()),
        }
    }

    /// For a job that has never run here: numbered files that it has no new one for may be anybody's.
    pub fn check_covered(&self, staged: &Path, root: &Path) -> Result<(), FileError> {
        let place = root.join(&self.path);
        let is_covered = |file: &Path| file.strip_prefix(root).is_ok_and(|name| staged.join(name).exists());
        let (own, _) = self.files(root).in_file(&place)?;
        let lost = own.iter().find(|file| !is_covered(file) && !is_signed(file));
        lost.map_or(Ok(()), |file| Err(would_be_lost(file, &place)))
    }

    /// Moves it from the root `staged` to `root`. An earlier folder goes to `bin`, since none can be renamed over.
    pub fn publish(&self, staged: &Path, root: &Path, bin: &Path) -> Result<(), FileError> {
        let place = root.join(&self.path);
        let steps = || {
            // Else a power cut could leave the name without the content.
            for file in self.files(staged)?.0 {
                File::options().write(true).open(file)?.sync_all()?;
            }
            place.parent().map_or(Ok(()), fs::create_dir_all)?;
            if place.is_dir() {
                fs::rename(&place, bin)?;
            } else if place.metadata().is_ok_and(|found| found.is_file() && !found.permissions().readonly()) {
                claim(&place, BUSY)?;
            }
            fs::rename(staged.join(&self.path), &place)
        };
        steps().in_file(&place)
    }
}

fn would_be_lost(file: &Path, place: &Path) -> FileError {
    FileError::new(file, format_args!("is not this job's, and would be lost when {} is replaced", place.display()))
}

/// Adds every file at or under `path`. A link counts as a file.
fn gather(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::read_dir(path)?.try_for_each(|entry| gather(&entry?.path(), files))?,
        Ok(_) => files.push(path.into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// Whether `name` is `pattern` with some frame's number.
fn fits(pattern: &str, name: &str) -> bool {
    pattern == name || frame_of(pattern, name).is_some()
}

/// A file's size, and when it was last written in nanoseconds.
pub fn file_stamp(path: &Path) -> Option<(u64, u128)> {
    let found = path.metadata().ok()?;
    Some((found.len(), found.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()))
}
