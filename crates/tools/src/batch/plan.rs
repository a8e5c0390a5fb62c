//! From a manifest to its jobs, with every check that can be made before one runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;

use super::entry::{Entry, Template};
use super::job::{STATE, Status, clear_abandoned_work};
use super::outputs::{Inputs, check_apart};
use super::pattern::{FRAME, Patterns};
use super::setups::{Device, Setup, SweepPoint};
use super::traces::Traces;
use super::unit::file_stamp;
use super::{Manifest, all_or_first_fault, assignment::pins, digest};
use osiray_config::ConfigError;
use osiray_io::{FileError, InFile, real_path};
use osiray_world::asset_files;

const MAX_JOBS: usize = 1_000_000;

pub struct Plan {
    pub entries: Vec<Entry>,
    /// The folder of all outputs.
    pub(super) root: PathBuf,
    pub report_path: PathBuf,
}

impl Plan {
    /// The paths in `manifest` count from the current folder, where it lies as `file_name`. Nothing is written.
    pub fn new(manifest: &Manifest, file_name: &Path) -> Result<Self, ConfigError> {
        let (traces, devices) = (Traces::find(manifest.traces.all())?, Device::all_of(manifest)?);
        let sweep = manifest.sweep.by_setting("sweep")?;
        let sizes = sweep.values().map(|values| values.0.len().max(1)).chain([traces.found.len(), devices.len()]);
        if sizes.fold(1, usize::saturating_mul) > MAX_JOBS {
            return Err(ConfigError::setting("sweep", format_args!("a batch may have at most {MAX_JOBS} jobs")));
        }
        let swept: Vec<&str> = sweep.into_keys().collect();
        let patterns = Patterns::of(manifest, &swept)?;
        let points = SweepPoint::all_of(manifest)?;
        let setups = Setup::all_of(&devices, &points)?;
        let pins = pins(&manifest.assignment, &setups)?;

        let unknown = |what: &str, error| ConfigError::Source(format!("cannot read {what}: {error}"));
        let folder = env::current_dir().map_err(|error| unknown("the manifest's folder", error))?;
        // Two builds of one version can differ, so the program counts by its content.
        let program = env::current_exe().and_then(fs::read).map_err(|error| unknown("this program", error))?;
        let (options, merges) = (&manifest.options()?, manifest.merge);
        let common = digest((crc32fast::hash(&program), options, merges));
        let template = Template { options, merges, folder: &folder, patterns: &patterns, swept: &swept };
        let entries = traces.found.par_iter().flat_map(|trace| {
            let of_trace = digest((common, &trace.path, file_stamp(Path::new(&trace.path))));
            let (template, pins) = (&template, &pins);
            setups.par_iter().map(move |setup| {
                let pin = pins.get(&setup.device.name[..]).map(|&worker| worker.into());
                Ok(Entry { pin, ..template.entry(trace, setup, digest((of_trace, setup.digest)))? })
            })
        });

        let root = folder.join(&patterns.root);
        let report_path = root.join(file_name.with_extension("report.json"));
        let mut plan = Self { entries: all_or_first_fault(entries)?, root, report_path };
        let read = traces.found.iter().map(|trace| &trace.path).chain(devices.iter().map(|device| &device.source));
        let named = BTreeSet::from_iter(setups.iter().flat_map(|setup| &setup.stamps).map(|(path, _)| path.clone()));
        let of_assets = asset_files(&Vec::from_iter(named.iter().cloned()));
        let read = read.map(Path::new).chain(named.iter().chain(&of_assets).map(PathBuf::as_path)).chain([file_name]);
        plan.check_outputs(&Inputs::new(read), &traces, &real_path(&folder, Path::new(&patterns.root)))?;
        plan.entries.par_iter_mut().for_each(|entry| entry.ending = entry.job.earlier_ending().unwrap_or_default());
        let blocked =
            plan.entries.par_iter().filter(|entry| entry.ending.status == Status::Pending).find_map_first(|entry| {
                entry.job.units.iter().find_map(|unit| unit.check_replaceable(&plan.root).err())
            });
        blocked.map_or(Ok(plan), |error| Err(ConfigError::setting("output", error)))
    }

    fn check_outputs(&self, inputs: &Inputs, traces: &Traces, real_root: &Path) -> Result<(), ConfigError> {
        let units = self.entries.iter().enumerate();
        let units = units.flat_map(|(index, entry)| entry.job.units.iter().map(move |to| (&to.path[..], index)));
        check_apart(units, |index| format!("({})", self.entries[index].name()))?;
        inputs.check_spared_by(&self.report_path)?;
        let check = |entry: &Entry| {
            entry.job.units.iter().try_for_each(|unit| inputs.check_spared_by(&real_root.join(&unit.path)))?;
            entry.outputs.iter().try_for_each(|path| match traces.glob_for(&path.replace(FRAME, "000000")) {
                Some(glob) => Err(ConfigError::setting(
                    "output",
                    format_args!("the next run would take \"{path}\" for a trace, since it matches \"{glob}\""),
                )),
                None => Ok(()),
            })
        };
        self.entries.par_iter().find_map_first(|entry| check(entry).err()).map_or(Ok(()), Err)
    }

    /// The indices of the entries that are still to run.
    pub fn pending(&self) -> Vec<usize> {
        (0..self.entries.len()).filter(|&index| self.entries[index].ending.status == Status::Pending).collect()
    }

    pub fn has_pins(&self) -> bool {
        self.entries.iter().any(|entry| entry.pin.is_some())
    }

    /// Makes the folder of the outputs ready, and clears it of what killed jobs have left.
    pub fn tidy(&self) -> Result<(), FileError> {
        clear_abandoned_work(&self.root);
        fs::create_dir_all(self.root.join(STATE)).in_file(&self.root)
    }
}
