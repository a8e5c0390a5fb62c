//! Writes a sensor's scans to an `.osi` file, for masters that cannot follow a pointer.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::config::RigConfig;

const SENSOR: &str = "{sensor}";

pub struct Recorder {
    path: PathBuf,
    file: File,
    /// For each scan in the file, the step that gave it and where it ends.
    scans: Vec<(u64, u64)>,
    /// Why it has stopped.
    pub failure: Option<String>,
}

impl Drop for Recorder {
    /// Closing is not enough: a process that the master has forked would keep the lock.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl Recorder {
    /// One for each sensor, or none if `pattern` is empty. Existing files are replaced.
    pub fn start_all(pattern: &str, rig: &RigConfig) -> Result<Vec<Self>, String> {
        if pattern.is_empty() {
            return Ok(Vec::new());
        }
        if !Path::new(pattern).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("osi")) {
            return Err(format!("record: {pattern} must end in .osi"));
        }
        if rig.sensors.len() > 1 && !pattern.contains(SENSOR) {
            return Err(format!("record: {pattern} must hold {SENSOR}, so that each sensor has its own file"));
        }
        let paths = rig.sensors.iter().map(|(name, _)| pattern.replace(SENSOR, name));
        let fault = |path: &Path, error| format!("record: {}: {error}", path.display());
        let open = |path: String| Self::open(Path::new(&path)).map_err(|error| fault(Path::new(&path), error));
        // None is emptied until all are open.
        let mut recorders: Vec<Self> = paths.map(open).collect::<Result<_, _>>()?;
        recorders.iter_mut().try_for_each(|recorder| recorder.trim().map_err(|error| fault(&recorder.path, error)))?;
        Ok(recorders)
    }

    fn open(path: &Path) -> io::Result<Self> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        // A file system that has no locks gives another error, which is no reason not to record.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another instance is recording to it"));
        }

        Ok(Self { path: path.into(), file, scans: Vec::new(), failure: None })
    }

    fn length(&self) -> u64 {
        self.scans.last().map_or(0, |&(_, end)| end)
    }

    /// Ends the file after the last of its scans.
    fn trim(&mut self) -> io::Result<()> {
        self.file.set_len(self.length())?;
        self.file.seek(SeekFrom::Start(self.length())).map(drop)
    }

    /// After an error it leaves whole scans in the file, and adds no more.
    fn stop_on(&mut self, written: io::Result<()>) {
        if let Err(error) = written.or_else(|error| self.trim().and(Err(error))) {
            let (path, scans) = (self.path.display(), self.scans.len());
            self.failure.get_or_insert(format!("record: {path} has stopped after {scans} scans: {error}"));
        }
    }

    pub fn write(&mut self, step: u64, data: &[u8]) {
        if self.failure.is_none() {
            let length = (data.len() as u32).to_le_bytes();
            let written = self.file.write_all(&length).and_then(|()| self.file.write_all(data));
            self.scans.extend(written.is_ok().then_some((step, self.length() + (length.len() + data.len()) as u64)));
            self.stop_on(written);
        }
    }

    /// Takes out the scans of all steps after `step`.
    pub fn roll_back(&mut self, step: u64) {
        let kept = self.scans.partition_point(|&(given_in, _)| given_in <= step);
        if kept < self.scans.len() {
            self.scans.truncate(kept);
            let trimmed = self.trim();
            self.stop_on(trimmed);
        }
    }
}
