//! Where scans go: one file for all, or one for each sensor or each scan.

use std::path::{Path, PathBuf};
use std::{io, rc::Rc};

use super::formats::{self, Compression, Content, Format, Layout, Place, Scratch, Sink};
use super::guard::Guard;
use super::merge::Merger;
use super::sweep::Sweep;
use super::{FileError, InFile};
use crate::sensor::{Rig, Scan};

/// The name that the merged cloud has among the sensors.
pub const MERGED: &str = "merged";
const STANDARD_OUTPUT: &str = "-";

/// Opens a file only when it has a scan for it, so that a failed run replaces nothing.
pub struct Output {
    pattern: String,
    format: Format,
    compression: Compression,
    guard: Rc<Guard>,
    /// Of each sensor that it takes, the index in the rig and the scans so far.
    sources: Vec<(usize, u64)>,
    names: Vec<String>,
    open: Option<(PathBuf, Box<dyn Sink>)>,
    scratch: Scratch,
}

impl Output {
    /// For one sensor. `{frame}` in `pattern` gives each scan its own file, and `{sensor}` stands for `sensor_name`.
    pub fn new(pattern: &str, format: Format, sensor_name: &str, inputs: Vec<PathBuf>) -> Self {
        let target = Target { pattern: pattern.into(), format };
        Self::of(&target, &[(0, sensor_name)], Compression::default(), Rc::new(Guard::new(inputs)))
    }

    fn of(target: &Target, sensors: &[(usize, &str)], compression: Compression, guard: Rc<Guard>) -> Self {
        Self {
            pattern: target.pattern.replace("{sensor}", sensors[0].1),
            format: target.format,
            compression,
            guard,
            sources: sensors.iter().map(|&(index, _)| (index, 0)).collect(),
            names: sensors.iter().map(|&(_, name)| name.into()).collect(),
            open: None,
            scratch: Scratch::default(),
        }
    }

    pub fn write(&mut self, scan: &mut Scan) -> Result<(), FileError> {
        self.offer(0, &mut Sweep::Scan(scan))
    }

    /// Writes the scan if `sensor` is one of its own.
    fn offer(&mut self, sensor: usize, sweep: &mut Sweep) -> Result<(), FileError> {
        let Some(source) = self.sources.iter().position(|&(own, _)| own == sensor) else { return Ok(()) };
        let (frame, is_one_each) = (self.sources[source].1, self.pattern.contains("{frame}"));
        if self.open.is_none() {
            self.open = Some(self.start(frame, sweep, !is_one_each)?);
        }
        if let Some((path, sink)) = &mut self.open {
            sink.write(Place { source, frame }, sweep, &mut self.scratch).in_file(path)?;
        }
        self.sources[source].1 += 1;
        if is_one_each { self.finish() } else { Ok(()) }
    }

    fn start(&self, frame: u64, first: &Sweep, has_frames: bool) -> Result<(PathBuf, Box<dyn Sink>), FileError> {
        if self.pattern == STANDARD_OUTPUT {
            let name = PathBuf::from("standard output");
            self.guard.check_standard_output(&name)?;
            return Ok((name, formats::stream(io::stdout())));
        }
        let path = PathBuf::from(self.pattern.replace("{frame}", &format!("{frame:06}")));
        let layout = Layout { has_frames, has_sensors: matches!(first, Sweep::Merged(_)) };
        let tis = if let Sweep::Scan(scan) = first { scan.config().tis.as_ref() } else { None };
        let content = Content { layout, tis, names: &self.names, compression: self.compression };
        self.format.start(&path, &self.guard, content).map(|sink| (path, sink))
    }

    /// Completes the open file. Call it after an error too, to keep the scans so far.
    pub fn finish(&mut self) -> Result<(), FileError> {
        self.open.take().map_or(Ok(()), |(path, mut sink)| sink.finish().in_file(&path))
    }
}

/// One place to write to.
#[derive(Debug, Clone)]
pub struct Target {
    pub pattern: String,
    pub format: Format,
}

impl Target {
    /// The ending picks the format, and `-` is `.osi` on standard output.
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let format = if pattern == STANDARD_OUTPUT { Some(Format::Osi) } else { Format::of(Path::new(pattern)) };
        let endings = || Format::ENDINGS.map(|(ending, _)| ending).join(", .");
        let format = format.ok_or_else(|| format!("{pattern} must end in one of .{}", endings()))?;
        Ok(Self { pattern: pattern.into(), format })
    }

    pub fn is_standard_output(&self) -> bool {
        self.pattern == STANDARD_OUTPUT
    }

    /// The sensors of each of its files. `merged` follows the rig's own.
    fn groups<'a>(
        &self,
        sensors: &[(usize, &'a str)],
        merged: Option<(usize, &'a str)>,
    ) -> Result<Vec<Group<'a>>, String> {
        let merged = merged.filter(|_| self.format != Format::Osi);
        let all = sensors.iter().copied().chain(merged);
        if self.pattern.contains("{sensor}") {
            Ok(all.map(|sensor| vec![sensor]).collect())
        } else if matches!(self.format, Format::Mcap | Format::Bag) && !self.pattern.contains("{frame}") {
            Ok(vec![all.collect()])
        } else if let Some(only) = merged.or((sensors.len() == 1).then(|| sensors[0])) {
            Ok(vec![vec![only]])
        } else {
            Err(format!("{} takes one sensor and the rig has {}; put {{sensor}} in it", self.pattern, sensors.len()))
        }
    }
}

/// What to make of a rig's scans.
pub struct Recording {
    pub targets: Vec<Target>,
    /// Adds one cloud of all sensors, in the vehicle frame.
    pub merges: bool,
    pub compression: Compression,
    /// The files that no output may replace.
    pub inputs: Vec<PathBuf>,
}

/// The sensors that share a file, each with its index in the rig. The first fills `{sensor}`.
type Group<'a> = Vec<(usize, &'a str)>;

impl Recording {
    /// The files that a rig with these sensors gets. The error names the option at fault.
    pub(crate) fn groups<'a>(&self, names: &'a [String]) -> Result<Vec<(&Target, Group<'a>)>, String> {
        let sensors: Vec<(usize, &str)> = names.iter().map(String::as_str).enumerate().collect();
        let merged = self.merges.then_some((sensors.len(), MERGED));
        if self.merges && sensors.iter().any(|(_, name)| name.eq_ignore_ascii_case(MERGED)) {
            return Err(format!("--merge: a sensor is named \"{MERGED}\", which is the name of the merged cloud"));
        }
        if self.merges && self.targets.iter().all(|target| target.format == Format::Osi) {
            return Err("--merge: SensorData cannot hold a merged cloud; write a cloud format, .mcap or a --bag".into());
        }
        let mut files = Vec::new();
        for target in &self.targets {
            let groups = target.groups(&sensors, merged).map_err(|cause| format!("--output: {cause}"))?;
            files.extend(groups.into_iter().map(|group| (target, group)));
        }
        Ok(files)
    }
}

/// Writes the scans of a rig to all targets.
pub struct Recorder {
    outputs: Vec<Output>,
    /// With the index that the merged cloud has among the sensors.
    merger: Option<(usize, Merger)>,
}

impl Recorder {
    /// The error names the option at fault.
    pub fn new(recording: Recording, rig: &Rig) -> Result<Self, String> {
        let (guard, mut outputs) = (Rc::new(Guard::new(recording.inputs.clone())), Vec::<Output>::new());
        for (target, group) in recording.groups(rig.names())? {
            let output = Output::of(target, &group, recording.compression, guard.clone());
            let place = |output: &Output| std::path::absolute(&output.pattern).ok();
            if outputs.iter().any(|other| place(other) == place(&output)) {
                return Err(format!("--output: {} would be written twice", output.pattern));
            }
            outputs.push(output);
        }
        Ok(Self { outputs, merger: recording.merges.then(|| (rig.names().len(), Merger::new(rig))) })
    }

    /// `sensor` is an index into the rig.
    pub fn write(&mut self, sensor: usize, scan: &mut Scan) -> Result<(), FileError> {
        let mut sweep = Sweep::Scan(scan);
        self.merger.iter_mut().for_each(|(_, merger)| merger.add(sensor, &sweep));
        self.outputs.iter_mut().try_for_each(|output| output.offer(sensor, &mut sweep))
    }

    /// Call it when all scans of an input frame have been written.
    pub fn end_frame(&mut self) -> Result<(), FileError> {
        self.write_merged(false)
    }

    fn write_merged(&mut self, is_end: bool) -> Result<(), FileError> {
        let Some((index, merger)) = &mut self.merger else { return Ok(()) };
        while let Some(cloud) = merger.next_cloud(is_end) {
            self.outputs.iter_mut().try_for_each(|output| output.offer(*index, &mut Sweep::Merged(cloud)))?;
        }
        Ok(())
    }

    /// Completes all files, even if one fails. Call it after an error too, to keep the scans so far.
    pub fn finish(&mut self) -> Result<(), FileError> {
        let mut outcome = self.write_merged(true);
        for output in &mut self.outputs {
            outcome = outcome.and(output.finish());
        }
        outcome
    }
}
