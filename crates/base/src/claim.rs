//! What the program and the FMU share to keep one writer to a file, and to keep two versions of it side by side.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// Locks a file against every other claim, until it is unlocked or its process ends. `taken` is the error if another
/// has it.
pub fn lock(file: &File, taken: &str) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other(taken)),
        // A file system that has no locks gives another error, which is no reason not to write.
        _ => Ok(()),
    }
}

/// Opens a file for writing, with what it holds intact, and locks it unless it is a device or a pipe. Creates it and
/// its folders if need be.
pub fn claim(path: &Path, taken: &str) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    if file.metadata()?.is_file() {
        lock(&file, taken)?;
    }
    Ok(file)
}

/// Creates the first of `name_for(WORD)`, `name_for(WORD-2)` and so on that does not exist.
pub fn create_unused<T>(
    word: &str,
    name_for: impl Fn(&str) -> PathBuf,
    create: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<(PathBuf, T)> {
    let (mut path, mut number) = (name_for(word), 1);
    loop {
        match create(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
            Ok(created) => return Ok((path, created)),
        }
        path = name_for(&format!("{word}-{number}"));
    }
}

/// A new file beside `path`, such as `scans.WORD.osi`. It keeps the ending, so that readers take it.
pub fn create_beside(path: &Path, word: &str) -> io::Result<(PathBuf, File)> {
    let name_for = |word: &str| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{word}"));
        path.extension().iter().for_each(|ending| name.push(format!(".{}", ending.display())));
        path.with_file_name(name)
    };
    create_unused(word, name_for, |path| File::create_new(path))
}

/// Where a file really is, so that replacing it leaves a link to it in place.
pub fn link_target(path: &Path) -> io::Result<PathBuf> {
    if path.is_symlink() { path.canonicalize() } else { Ok(path.into()) }
}
