//! One file that is being written, and that replaces an earlier one only when it is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::guard::Guard;
use super::{BUSY, PARTIAL};
use crate::{FileError, InFile};
use osiray_base::claim::{claim, create_beside, link_target, lock};

/// Where there is no earlier content, it is written under its own name. Otherwise it lies beside that file until it is
/// published. Dropping it removes it.
pub struct Draft {
    path: PathBuf,
    file: File,
    /// The file that it is to replace, held for its lock.
    earlier: Option<(PathBuf, File)>,
    is_kept: bool,
}

impl Draft {
    /// Refuses to replace one of `inputs`, or a file that another run is writing.
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Self, FileError> {
        Self::guarded(path, &Guard::new(inputs.into()))
    }

    /// The same, with all of its content.
    pub fn of(content: &[u8], path: &Path, inputs: &[PathBuf]) -> Result<Self, FileError> {
        let mut draft = Self::create(path, inputs)?;
        draft.write_all(content).map(|()| draft).in_file(path)
    }

    pub(super) fn guarded(path: &Path, guard: &Guard) -> Result<Self, FileError> {
        // First, since a path with ".." in it may lead to an input only once its folders are there.
        path.parent().map_or(Ok(()), fs::create_dir_all).in_file(path)?;
        guard.check(path)?;
        Self::start(path).in_file(path)
    }

    fn start(path: &Path) -> io::Result<Self> {
        let is_new = !path.exists();
        let claimed = claim(path, BUSY)?;
        let found = claimed.metadata()?;
        if !found.is_file() || found.len() == 0 {
            let path = if is_new { link_target(path)? } else { path.into() };
            return Ok(Self { path, file: claimed, earlier: None, is_kept: !is_new });
        }
        let target = link_target(path)?;
        let (path, file) = create_beside(&target, PARTIAL)?;
        let draft = Self { path, file, earlier: Some((target, claimed)), is_kept: false };
        lock(&draft.file, BUSY)?;
        // Some file systems have no permissions to set.
        let _ = draft.file.set_permissions(found.permissions());
        Ok(draft)
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// Leaves it and any earlier file where they are. Gives its path if that is not the one that was asked for.
    pub(super) fn keep(&mut self) -> Option<&Path> {
        self.is_kept = true;
        self.earlier.is_some().then_some(&self.path)
    }

    /// Gives it the earlier file's place.
    pub fn publish(mut self) -> Result<(), FileError> {
        self.is_kept = true;
        // Windows does not replace a file that is open.
        let close = |(target, claimed): (PathBuf, File)| {
            drop(claimed);
            target
        };
        // A network file system may tell of a full disk only now, and a power cut must not leave the name alone.
        if self.earlier.is_some() {
            self.file.sync_data().in_file(&self.path)?;
        }
        let Some(target) = self.earlier.take().map(close) else { return Ok(()) };
        let stuck = |error| format!("cannot be replaced: {error}; the new file is {}", self.path.display());
        fs::rename(&self.path, &target).map_err(stuck).in_file(&target)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_file(&self.path);
        }
    }
}
