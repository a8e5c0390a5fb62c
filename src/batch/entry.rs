//! One combination of a trace, a sensor or rig, and a point of the sweep.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

use super::job::{Ending, Job};
use super::pattern::{Patterns, SENSOR, file_safe};
use super::{Manifest, setups::Setup, target::Target, traces::Trace};

const MERGED: &str = "merged";
const BAG_FILES: [&str; 2] = ["metadata.yaml", "scans_0.mcap"];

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
    pub manifest: &'a Manifest,
    pub folder: &'a Path,
    pub patterns: &'a Patterns,
    pub swept: &'a [&'a str],
}

impl Template<'_> {
    pub fn entry(&self, trace: &Trace, Setup { device, point, sensors, .. }: &Setup, digest: u64) -> Entry {
        let (device_name, merges) = (file_safe(&device.name), self.manifest.merge && device.is_rig);
        let (mut outputs, mut paths, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for pattern in &self.patterns.all {
            let output = pattern.fill(|name| match name {
                "trace" => Some(&trace.name[..]),
                "rig" => Some(&device_name),
                "sensor" if !device.is_rig => Some(&device_name),
                "sweep" => Some(if point.name.is_empty() { "default" } else { &point.name }),
                _ => self.swept.iter().position(|key| *key == name).map(|axis| &point.labels[axis][..]),
            });
            let mut names: Vec<&str> = sensors.iter().map(String::as_str).collect();
            names.extend(merges.then_some(MERGED));
            for path in names.iter().map(|name| output.replace(SENSOR, name)) {
                match pattern.is_bag {
                    false => Target::add(&mut targets, &path),
                    true => targets.push(Target { path: path.clone(), members: BAG_FILES.map(Into::into).into() }),
                }
                paths.push(format!("{}{path}", self.patterns.root));
            }
            outputs.push((if pattern.is_bag { "--bag" } else { "--output" }.into(), output));
        }

        let mut arguments = vec![format!("--{}={}", if device.is_rig { "rig" } else { "sensor" }, device.source)];
        arguments.extend(point.assignments.iter().map(|assignment| format!("--set={assignment}")));
        arguments.extend(self.manifest.options());
        arguments.extend(merges.then(|| "--merge".into()));
        // With a folder before it, no trace's name reads as an option or as a live source.
        arguments.push(Path::new(".").join(&trace.path).display().to_string());
        let (folder, root) = (self.folder.into(), self.patterns.root.clone());
        Entry {
            trace: trace.path.clone(),
            sensor: device.name.clone(),
            sweep: point.values.clone(),
            outputs: paths,
            ending: Ending::default(),
            sweep_name: point.name.clone(),
            pin: None,
            job: Job { folder, root, arguments, outputs, targets, digest },
        }
    }
}
