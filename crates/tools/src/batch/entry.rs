//! One combination of a trace, a sensor or rig, and a point of the sweep.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

use super::job::{Ending, Job};
use super::pattern::{Patterns, SENSOR, file_safe};
use super::{setups::Setup, traces::TraceFile, unit::Unit};
use osiray_config::ConfigError;
use osiray_io::{BAG_FILES, Format, OutputSpec, Recording};
use osiray_io::{Parameter, ParameterError};

/// A job, what it is called, and how it has ended. This is a row of the report.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub trace: String,
    /// The name of the sensor or the rig.
    pub sensor: String,
    pub sweep: Map<String, Value>,
    /// From the manifest's folder, with `{frame}` left in.
    pub outputs: Vec<String>,
    #[serde(flatten)]
    pub ending: Ending,
    #[serde(skip)]
    pub(super) sweep_name: String,
    /// The worker that it is assigned to.
    #[serde(skip)]
    pub(super) pin: Option<String>,
    #[serde(skip)]
    pub(super) job: Job,
}

impl Entry {
    pub fn name(&self) -> String {
        [&self.trace[..], &self.sensor, &self.sweep_name].join(", ").trim_end_matches(", ").into()
    }
}

/// What all entries of a manifest share.
pub struct Template<'a> {
    pub options: &'a [String],
    /// Whether a rig gets a merged cloud.
    pub merges: bool,
    pub folder: &'a Path,
    pub patterns: &'a Patterns,
    pub swept: &'a [&'a str],
}

impl Template<'_> {
    pub fn entry(&self, trace: &TraceFile, setup: &Setup, digest: u64) -> Result<Entry, ConfigError> {
        let Setup { device, point, sensors, .. } = setup;
        let (device_name, merges) = (file_safe(&device.name), self.merges && device.is_rig);
        let value_of = |name: &str| match name {
            "trace" => Some(&trace.name[..]),
            "rig" => Some(&device_name[..]),
            "sensor" if !device.is_rig => Some(&device_name[..]),
            "sweep" => Some(if point.name.is_empty() { "default" } else { &point.name }),
            _ => self.swept.iter().position(|key| *key == name).map(|axis| &point.labels[axis][..]),
        };
        let targets =
            self.patterns.all.iter().map(|each| OutputSpec { pattern: each.fill(value_of), format: each.format });
        let recording =
            Recording { targets: targets.collect(), merges, compression: Default::default(), inputs: Vec::new() };

        let (mut paths, mut units) = (Vec::new(), Vec::new());
        let under_its_key = |fault: ParameterError| {
            let key = if fault.parameter == Parameter::Merge { "merge" } else { "output" };
            setup.fault(format_args!("{key}: {fault}"))
        };
        for (target, group) in recording.groups(sensors).map_err(under_its_key)? {
            let path = target.pattern.replace(SENSOR, group[0].1);
            paths.push(format!("{}{path}", self.patterns.root));
            match target.format {
                Format::Bag => units.push(Unit { path, members: BAG_FILES.map(Into::into).into() }),
                _ => Unit::add(&mut units, &path),
            }
        }
        let option = |format| if format == Format::Bag { "--bag" } else { "--output" }.into();
        let outputs = recording.targets.into_iter().map(|target| (option(target.format), target.pattern)).collect();

        let mut arguments = vec![format!("--{}={}", if device.is_rig { "rig" } else { "sensor" }, device.source)];
        arguments.extend(point.assignments.iter().map(|assignment| format!("--set={assignment}")));
        arguments.extend_from_slice(self.options);
        arguments.extend(merges.then(|| "--merge".into()));
        // With a folder before it, no trace's name reads as an option or as a live source.
        arguments.push(Path::new(".").join(&trace.path).display().to_string());
        let (folder, root) = (self.folder.into(), self.patterns.root.clone());
        Ok(Entry {
            trace: trace.path.clone(),
            sensor: device.name.clone(),
            sweep: point.values.clone(),
            outputs: paths,
            ending: Ending::default(),
            sweep_name: point.name.clone(),
            pin: None,
            job: Job { folder, root, arguments, outputs, units, sources: setup.stamps.clone(), digest },
        })
    }
}
