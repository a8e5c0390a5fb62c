//! Writes a sensor's scans to an `.osi` file, for masters that cannot follow a pointer.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use osiray_base::claim::{claim, create_beside, link_target};
use osiray_base::placeholders::SENSOR;
use osiray_config::RigConfig;
use osiray_sensor::osi::{LENGTH_BYTES, write_frame};

const BUSY: &str = "another instance is recording to it";

pub struct Recorder {
    path: PathBuf,
    file: File,
    /// For each scan in the file, the step that gave it and where it ends.
    scans: Vec<(u64, u64)>,
    /// Whether it has got to its first scan. Until then the file is as it was.
    has_begun: bool,
    /// Where the recording that it replaces waits for this one to end well.
    earlier: Option<PathBuf>,
    /// It goes on from a state, so the earlier recording may be the first part of the same run.
    is_resumed: bool,
    /// Why it has stopped.
    pub failure: Option<String>,
}

impl Drop for Recorder {
    /// Closing is not enough: a process that the master has forked would keep the lock.
    fn drop(&mut self) {
        self.finish();
        let _ = self.file.unlock();
    }
}

impl Recorder {
    /// One for each sensor, or none if `pattern` is empty.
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
        let open = |path: String| Self::open(Path::new(&path)).map_err(|error| format!("record: {path}: {error}"));
        rig.sensors.iter().map(|(name, _)| open(pattern.replace(SENSOR, name))).collect()
    }

    fn open(path: &Path) -> io::Result<Self> {
        let file = claim(path, BUSY)?;
        // The master may change its working folder.
        let path = std::path::absolute(path)?;
        Ok(Self { path, file, scans: Vec::new(), has_begun: false, earlier: None, is_resumed: false, failure: None })
    }

    /// Moves an earlier recording aside. Masters read the new one while it grows, so that is the one to have the name.
    fn begin(&mut self) -> io::Result<()> {
        let found = self.file.metadata()?;
        if found.len() > 0 {
            let path = link_target(&self.path)?;
            let (aside, _) = create_beside(&path, "earlier")?;
            fs::rename(&path, &aside).inspect_err(|_| drop(fs::remove_file(&aside)))?;
            self.earlier = Some(aside);
            let _ = std::mem::replace(&mut self.file, claim(&path, BUSY)?).unlock();
            // Some file systems have no permissions to set.
            let _ = self.file.set_permissions(found.permissions());
        }
        self.has_begun = true;
        Ok(())
    }

    /// Deletes the earlier recording, if this one can stand for it.
    pub fn finish(&mut self) {
        if self.failure.is_none() && !self.is_resumed && !self.scans.is_empty() {
            self.earlier.take().iter().for_each(|earlier| drop(fs::remove_file(earlier)));
        }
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
        if let Err(error) = written {
            if self.has_begun {
                let _ = self.trim();
            }
            let (path, scans) = (self.path.display(), self.scans.len());
            self.failure.get_or_insert(format!("record: {path} has stopped after {scans} scans: {error}"));
        }
    }

    pub fn write(&mut self, step: u64, data: &[u8]) {
        if self.failure.is_none() {
            let begun = if self.has_begun { Ok(()) } else { self.begin() };
            let written = begun.and_then(|()| write_frame(&mut self.file, data));
            self.scans.extend(written.is_ok().then_some((step, self.length() + (LENGTH_BYTES + data.len()) as u64)));
            self.stop_on(written);
        }
    }

    /// Takes out the scans of all steps after `step`.
    pub fn roll_back(&mut self, step: u64) {
        self.is_resumed |= !self.has_begun && step > 0;
        let kept = self.scans.partition_point(|&(given_in, _)| given_in <= step);
        if kept < self.scans.len() {
            self.scans.truncate(kept);
            let trimmed = self.trim();
            self.stop_on(trimmed);
        }
    }
}
