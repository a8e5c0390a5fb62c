//! All outputs of one run.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::Output;
use super::guard::{Guard, real_path};
use crate::merge::Merger;
use crate::output_scan::OutputScan;
use crate::{BAG_FILES, FileError, Format, Parameter, ParameterError, Recording};
use osiray_config::Carrier;
use osiray_sensor::{Rig, Scan, ScanOutput};

/// Writes the scans of a rig to all targets.
pub struct Recorder {
    outputs: Vec<Output>,
    /// With the index that the merged cloud has among the sensors.
    merger: Option<(usize, Merger)>,
}

impl Recorder {
    /// Checks that the outputs fit the rig. No file is touched before the first scan.
    pub fn new(recording: Recording, rig: &Rig) -> Result<Self, ParameterError> {
        let (guard, mut outputs) = (Arc::new(Guard::new(recording.inputs.clone())), Vec::<Output>::new());
        let (folder, mut places) = (std::env::current_dir().unwrap_or_default(), BTreeSet::new());
        for (target, group) in recording.groups(rig.names())? {
            let output = Output::of(target, &group, recording.compression, guard.clone());
            let place = real_path(&folder, Path::new(&output.pattern));
            let members = BAG_FILES.iter().filter(|_| target.format == Format::Bag).map(|name| place.join(name));
            if !members.chain([place.clone()]).all(|place| places.insert(place)) {
                return Err(Parameter::Output.error(format_args!("{} would be written twice", output.pattern)));
            }
            // Each sensor that stands in the world has a frame of its own.
            let hosts = BTreeSet::from_iter(group.iter().filter_map(|&(index, _)| {
                let config = rig.sensors().get(index)?.config();
                Some((config.host_id, (config.carrier == Carrier::World).then_some(index)))
            }));
            if hosts.len() > 1 {
                return Err(Parameter::Output.error(format_args!(
                    "{} has the frames of one vehicle, and the sensors differ in host_id or carrier; put {{sensor}} in it",
                    output.pattern
                )));
            }
            outputs.push(output);
        }
        Ok(Self { outputs, merger: recording.merges.then(|| (rig.names().len(), Merger::new(rig))) })
    }

    fn write_merged(&mut self, is_end: bool) -> Result<(), FileError> {
        let Some((index, merger)) = &mut self.merger else { return Ok(()) };
        while let Some(cloud) = merger.next_cloud(is_end) {
            self.outputs.iter_mut().try_for_each(|output| output.offer(*index, &mut OutputScan::Merged(cloud)))?;
        }
        Ok(())
    }

    /// Completes all files, even if one fails. Call it after an error too, to keep the scans so far.
    pub fn complete(&mut self) -> Result<(), FileError> {
        let mut outcome = self.write_merged(true);
        for output in &mut self.outputs {
            outcome = outcome.and(output.complete());
        }
        outcome
    }

    /// Replaces the outputs of an earlier run with the completed ones. Gives warnings of what would mislead a reader.
    pub fn publish(mut self) -> Result<Vec<String>, FileError> {
        let warnings = self.outputs.iter_mut().map(Output::publish).collect::<Result<Vec<_>, _>>()?;
        Ok(warnings.concat())
    }

    /// Leaves the outputs of an earlier run as they are. Says what has been written, and where it is.
    pub fn abandon(mut self) -> Option<String> {
        let places: Vec<String> = self.outputs.iter_mut().filter_map(Output::kept).collect();
        (!places.is_empty()).then(|| places.join(", "))
    }
}

impl ScanOutput for Recorder {
    type Error = FileError;

    fn write(&mut self, sensor: usize, scan: &mut Scan) -> Result<(), FileError> {
        let mut scan = OutputScan::Scan(scan);
        self.merger.iter_mut().for_each(|(_, merger)| merger.add(sensor, &scan));
        self.outputs.iter_mut().try_for_each(|output| output.offer(sensor, &mut scan))
    }

    fn end_frame(&mut self) -> Result<(), FileError> {
        self.write_merged(false)
    }
}
