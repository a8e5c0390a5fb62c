//! Files that belong together, and that replace those of an earlier run all at once: numbered files, or a bag.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::guard::Guard;
use super::numbered::{FRAME, files_fitting, numbered};
use super::{BUSY, PARTIAL};
use crate::formats::{check_bag_is_ours, is_signed};
use crate::{BAG_FILES, FileError, Format, InFile};
use osiray_base::claim::{claim, create_unused};

/// Where there is no earlier set, its files get their own names. Otherwise they lie in a folder of their own until they
/// are published.
pub struct FileSet {
    /// The deepest one that holds all files. Their paths count from here.
    folder: PathBuf,
    /// What a scan is written to: a file, or the folder of a bag. It has `{frame}` in it, or is empty for one bag.
    pattern: String,
    is_bag: bool,
    /// For the names of what it keeps in the folder beside its files.
    name: String,
    earlier: Vec<PathBuf>,
    written: Vec<PathBuf>,
    /// The folder that stands in for `folder` while there are earlier files.
    partial: Option<PathBuf>,
    _lock: FolderLock,
}

/// A hidden file that is there while a set is written.
struct FolderLock(PathBuf, #[expect(dead_code, reason = "it is held for its lock")] Handle);

impl FolderLock {
    fn take(path: PathBuf) -> io::Result<Self> {
        let held = Handle::from_file(claim(&path, BUSY)?)?;
        // A run that was just ending may have removed it in between.
        match Handle::from_path(&path).is_ok_and(|named| named == held) {
            true => Ok(Self(path, held)),
            false => Err(io::Error::other(BUSY)),
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl FileSet {
    pub fn start(whole_pattern: &str, format: Format, guard: &Guard) -> Result<Self, FileError> {
        let (folder, pattern) = match whole_pattern.find(FRAME) {
            Some(at) => {
                whole_pattern.split_at(whole_pattern[..at].rfind(std::path::is_separator).map_or(0, |at| at + 1))
            }
            None => (whole_pattern, ""),
        };
        let name = if pattern.is_empty() { "bag" } else { pattern };
        let name = name.replace(FRAME, "frame").replace(std::path::is_separator, "-");
        let (folder, shown, is_bag) = (PathBuf::from(folder), Path::new(whole_pattern), format == Format::Bag);
        let lock = FolderLock::take(folder.join(format!(".{name}.lock"))).in_file(shown)?;
        let mut earlier = Vec::new();
        for member in members(Path::new(pattern), is_bag) {
            earlier.extend(files_fitting(&folder, &member).in_file(shown)?);
        }
        for path in earlier.iter().map(|file| folder.join(file)) {
            guard.check(&path)?;
            if let Some(bag) = path.parent().filter(|_| is_bag) {
                guard.check_folder(bag)?;
                check_bag_is_ours(bag)?;
            }
            // One that is read-only, or another run's own output, is not to be replaced.
            if path.is_file() {
                claim(&path, BUSY).in_file(&path)?;
            }
        }
        let partial =
            (!earlier.is_empty()).then(|| create_folder(&folder, &name, PARTIAL)).transpose().in_file(shown)?;
        let set =
            Self { folder, pattern: pattern.into(), is_bag, name, earlier, written: Vec::new(), partial, _lock: lock };
        set.remove_unfinished();
        Ok(set)
    }

    fn destination(&self) -> &Path {
        self.partial.as_ref().unwrap_or(&self.folder)
    }

    /// Where to write the next scan. A numbered file gets its name only when it is whole.
    pub fn next_place(&self) -> PathBuf {
        if self.pattern.is_empty() {
            self.destination().into()
        } else {
            self.folder.join(format!(".{}.next", self.name))
        }
    }

    /// Takes in what has been written to [`Self::next_place`].
    pub fn add(&mut self, frame: u64) -> io::Result<()> {
        let files = members(Path::new(&numbered(&self.pattern, frame)), self.is_bag);
        for (from, file) in members(&self.next_place(), self.is_bag).iter().zip(files) {
            if !self.pattern.is_empty() {
                move_file(from, &self.destination().join(&file))?;
            }
            self.written.push(file);
        }
        Ok(())
    }

    /// What a scan that was not added has left.
    fn remove_unfinished(&self) {
        if !self.pattern.is_empty() || self.written.is_empty() {
            members(&self.next_place(), self.is_bag).iter().for_each(|file| drop(fs::remove_file(file)));
        }
        if !self.pattern.is_empty() {
            let _ = fs::remove_dir(self.next_place());
        }
    }

    /// The pattern of its files, if that is not the one that was asked for.
    pub fn partial_pattern(&self) -> Option<PathBuf> {
        let with_pattern =
            |folder: &PathBuf| folder.components().chain(Path::new(&self.pattern).components()).collect();
        self.partial.as_ref().map(with_pattern)
    }

    /// Gives its files the place of the earlier ones. Of those that it has no new file for, it deletes only what osiray
    /// has signed. The result is the folder to which it has moved the rest, if there is any.
    pub fn publish(&mut self) -> Result<Option<PathBuf>, FileError> {
        let Some(partial) = self.partial.clone() else { return Ok(None) };
        for path in self.written.iter().map(|file| partial.join(file)) {
            File::options().write(true).open(&path).and_then(|file| file.sync_data()).in_file(&path)?;
        }
        // All earlier files go before a new one comes, so that even a kill leaves no mixture.
        let mut aside = None;
        for file in &self.earlier {
            let path = self.folder.join(file);
            if self.is_bag || partial.join(file).exists() || is_signed(&path) {
                fs::remove_file(&path).in_file(&path)?;
            } else {
                let folder = aside
                    .take()
                    .map_or_else(|| create_folder(&self.folder, &self.name, "earlier"), Ok)
                    .in_file(&path)?;
                move_file(&path, &aside.insert(folder).join(file)).in_file(&path)?;
            }
            remove_empty_folders(&self.folder, file);
        }
        for file in &self.written {
            let path = self.folder.join(file);
            move_file(&partial.join(file), &path).in_file(&path)?;
            remove_empty_folders(&partial, file);
        }
        Ok(aside)
    }
}

impl Drop for FileSet {
    fn drop(&mut self) {
        self.remove_unfinished();
        self.partial.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

/// The files at a place that scans are written to.
fn members(place: &Path, is_bag: bool) -> Vec<PathBuf> {
    if is_bag { BAG_FILES.map(|name| place.join(name)).into() } else { vec![place.into()] }
}

fn create_folder(parent: &Path, name: &str, word: &str) -> io::Result<PathBuf> {
    let name_for = |word: &str| parent.join(format!("{name}.{word}"));
    create_unused(word, name_for, |path| fs::create_dir(path)).map(|(path, ())| path)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}

/// Those between `folder` and where its `file` was.
fn remove_empty_folders(folder: &Path, file: &Path) {
    let inner = file.ancestors().skip(1).filter(|inner| !inner.as_os_str().is_empty());
    inner.for_each(|inner| drop(fs::remove_dir(folder.join(inner))));
}
