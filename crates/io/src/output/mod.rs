//! Where scans go: one file for all, or one for each sensor or each scan.

mod draft;
mod guard;
mod numbered;
mod recorder;
mod set;

use std::path::{Path, PathBuf};
use std::{io, sync::Arc};

pub use draft::Draft;
use guard::Guard;
pub use guard::real_path;
pub use numbered::frame_of;
use numbered::{FRAME, numbered};
pub use recorder::Recorder;
use set::FileSet;

use super::formats::{self, Compression, Content, Format, Place, RecordFields, Scratch, Sink};
use super::output_scan::OutputScan;
use super::output_spec::{OutputSpec, STANDARD_OUTPUT};
use super::{FileError, InFile};
use osiray_base::placeholders::SENSOR;
use osiray_sensor::Scan;

/// In the name of what has not replaced an earlier output, or not yet.
pub const PARTIAL: &str = "partial";
#[doc(hidden)]
pub const BUSY: &str = "another run is writing it";

enum Destination {
    StandardOutput,
    File(Draft),
    Set(FileSet),
}

/// Touches no file until it has a scan for it, and no earlier output until it is finished.
pub struct Output {
    pattern: String,
    format: Format,
    compression: Compression,
    guard: Arc<Guard>,
    /// Of each sensor that it takes, the index in the rig and the scans so far.
    sources: Vec<(usize, u64)>,
    names: Vec<String>,
    sink: Option<Box<dyn Sink>>,
    destination: Option<Destination>,
    /// After an error its file holds the scans before it, and gets no more.
    failure: Option<FileError>,
    scratch: Scratch,
    has_negative_times: bool,
}

impl Output {
    /// For one sensor. `{frame}` in `pattern` gives each scan its own file, and `{sensor}` stands for `sensor_name`.
    pub fn new(pattern: &str, format: Format, sensor_name: &str, inputs: Vec<PathBuf>) -> Self {
        let target = OutputSpec { pattern: pattern.into(), format };
        Self::of(&target, &[(0, sensor_name)], Compression::default(), Arc::new(Guard::new(inputs)))
    }

    fn of(target: &OutputSpec, sensors: &[(usize, &str)], compression: Compression, guard: Arc<Guard>) -> Self {
        Self {
            pattern: target.pattern.replace(SENSOR, sensors[0].1),
            format: target.format,
            compression,
            guard,
            sources: sensors.iter().map(|&(index, _)| (index, 0)).collect(),
            names: sensors.iter().map(|&(_, name)| name.into()).collect(),
            sink: None,
            destination: None,
            failure: None,
            scratch: Scratch::default(),
            has_negative_times: false,
        }
    }

    /// Adds one scan.
    pub fn write(&mut self, scan: &mut Scan) -> Result<(), FileError> {
        self.offer(0, &mut OutputScan::Scan(scan))
    }

    /// Writes the scan if `sensor` is one of its own.
    fn offer(&mut self, sensor: usize, scan: &mut OutputScan) -> Result<(), FileError> {
        let Some(source) = self.sources.iter().position(|&(own, _)| own == sensor) else { return Ok(()) };
        if self.failure.is_none() {
            self.failure = self.add(Place { source, frame: self.sources[source].1 }, scan).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn add(&mut self, place: Place, scan: &mut OutputScan) -> Result<(), FileError> {
        let (name, is_one_each, is_start) = (self.name(place.frame), self.is_numbered(), self.sink.is_none());
        let mut sink = self.sink.take().map_or_else(|| self.start(scan, &name), Ok)?;
        sink.write(place, scan, &mut self.scratch).in_file(&name)?;
        if is_one_each {
            sink.finish().in_file(&name)?;
            drop(sink);
        } else {
            self.sink = Some(sink);
        }
        match &mut self.destination {
            Some(Destination::File(draft)) => drop(draft.keep()),
            Some(Destination::Set(set)) if is_start => set.add(place.frame).in_file(&name)?,
            _ => {}
        }
        self.sources[place.source].1 += 1;
        self.has_negative_times |= scan.end_ns() < 0;
        Ok(())
    }

    fn is_numbered(&self) -> bool {
        self.pattern.contains(FRAME)
    }

    /// What errors call the file of a scan.
    fn name(&self, frame: u64) -> PathBuf {
        if self.pattern == STANDARD_OUTPUT { "standard output".into() } else { numbered(&self.pattern, frame).into() }
    }

    fn claim(&self, name: &Path) -> Result<Destination, FileError> {
        if self.is_numbered() || self.format == Format::Bag {
            FileSet::start(&self.pattern, self.format, &self.guard).map(Destination::Set)
        } else if self.pattern == STANDARD_OUTPUT {
            self.guard.check_standard_output(name).map(|()| Destination::StandardOutput)
        } else {
            Draft::guarded(name, &self.guard).map(Destination::File)
        }
    }

    fn start(&mut self, first: &OutputScan, name: &Path) -> Result<Box<dyn Sink>, FileError> {
        let destination = self.destination.take().map_or_else(|| self.claim(name), Ok)?;
        let layout =
            RecordFields { has_frames: !self.is_numbered(), has_sensors: matches!(first, OutputScan::Merged(_)) };
        let kind = if let OutputScan::Scan(scan) = first { Some(scan.config().kind()) } else { None };
        let content = Content { layout, kind, names: &self.names, compression: self.compression };
        match self.destination.insert(destination) {
            Destination::StandardOutput => Ok(formats::stream(io::stdout())),
            Destination::File(draft) => draft.file().try_clone().and_then(|file| self.format.start(file, content)),
            Destination::Set(set) => self.format.start_at(&set.next_place(), content),
        }
        .in_file(name)
    }

    fn complete(&mut self) -> Result<(), FileError> {
        let finished = self.sink.take().map_or(Ok(()), |mut sink| sink.finish().in_file(&self.name(0)));
        self.failure.clone().map_or(finished, Err)
    }

    /// Gives warnings of what would mislead a reader of the files.
    fn publish(&mut self) -> Result<Vec<String>, FileError> {
        let mut warnings = Vec::new();
        match self.destination.take() {
            Some(Destination::File(draft)) => draft.publish()?,
            Some(Destination::Set(mut set)) => warnings.extend(set.publish()?.map(|folder| {
                format!("{}: files with later numbers were there, and are now in {}", self.pattern, folder.display())
            })),
            _ => {}
        }
        if self.has_negative_times && matches!(self.format, Format::Mcap | Format::Bag) {
            warnings.push(format!("{}: MCAP has no times before 0, so earlier scans are logged at 0", self.pattern));
        }
        Ok(warnings)
    }

    /// What it has written and where that is, if it is not published.
    fn kept(&mut self) -> Option<String> {
        let scans = Some(self.sources.iter().map(|&(_, scans)| scans).sum::<u64>()).filter(|&scans| scans > 0)?;
        let place = match self.destination.as_mut()? {
            Destination::StandardOutput => Some(self.name(0)),
            Destination::File(draft) => draft.keep().map(Into::into),
            Destination::Set(set) => set.partial_pattern(),
        };
        let place = place.unwrap_or_else(|| self.pattern.clone().into());
        Some(format!("{scans} scan{} to {}", if scans == 1 { "" } else { "s" }, place.display()))
    }

    /// Completes its files, and replaces those of an earlier run with them.
    pub fn finish(&mut self) -> Result<(), FileError> {
        self.complete()?;
        self.publish().map(drop)
    }
}
