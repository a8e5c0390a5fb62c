//! Where scans go: one file for all, or one for each sensor or each scan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{io, rc::Rc};

use super::formats::{self, Compression, Content, Format, Layout, Place, Scratch, Sink};
use super::guard::{Guard, real_path};
use super::merge::Merger;
use super::sweep::Sweep;
use super::target::{Recording, STANDARD_OUTPUT, Target};
use super::{BAG_FILES, FileError, InFile};
use crate::sensor::{Rig, Scan};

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
    has_negative_times: bool,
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
            has_negative_times: false,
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
        self.has_negative_times |= sweep.end_ns() < 0;
        if is_one_each { self.finish() } else { Ok(()) }
    }

    fn path_of(&self, frame: u64) -> PathBuf {
        self.pattern.replace("{frame}", &format!("{frame:06}")).into()
    }

    /// What would mislead a reader of the files.
    fn warnings(&self) -> impl Iterator<Item = String> {
        let next =
            Some(self.path_of(self.sources[0].1)).filter(|next| self.pattern.contains("{frame}") && next.exists());
        let stale = next.map(|next| format!("{} and any files after it are left from an earlier run", next.display()));
        let is_clamped = self.has_negative_times && matches!(self.format, Format::Mcap | Format::Bag);
        stale.into_iter().chain(
            is_clamped
                .then(|| format!("{}: MCAP has no times before 0, so earlier scans are logged at 0", self.pattern)),
        )
    }

    fn start(&self, frame: u64, first: &Sweep, has_frames: bool) -> Result<(PathBuf, Box<dyn Sink>), FileError> {
        if self.pattern == STANDARD_OUTPUT {
            let name = PathBuf::from("standard output");
            self.guard.check_standard_output(&name)?;
            return Ok((name, formats::stream(io::stdout())));
        }
        let path = self.path_of(frame);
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
        let (folder, mut places) = (std::env::current_dir().unwrap_or_default(), BTreeSet::new());
        for (target, group) in recording.groups(rig.names())? {
            let output = Output::of(target, &group, recording.compression, guard.clone());
            let place = real_path(&folder, Path::new(&output.pattern));
            let members = BAG_FILES.iter().filter(|_| target.format == Format::Bag).map(|name| place.join(name));
            if !members.chain([place.clone()]).all(|place| places.insert(place)) {
                return Err(format!("--output: {} would be written twice", output.pattern));
            }
            let hosts = BTreeSet::from_iter(
                group.iter().filter_map(|&(index, _)| Some(rig.sensors().get(index)?.config().host_id)),
            );
            if hosts.len() > 1 {
                return Err(format!(
                    "--output: {} has the frames of one vehicle, and the sensors differ in host_id; put {{sensor}} in it",
                    output.pattern
                ));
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

    /// For when all scans have been written.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.outputs.iter().flat_map(Output::warnings)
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
