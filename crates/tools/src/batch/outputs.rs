//! Keeps the outputs of a batch apart from each other and from its inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use osiray_config::ConfigError;

/// The longest name that common file systems take.
const MAX_NAME_BYTES: usize = 255;

/// Finds two `outputs` of which one is the other or lies in it. Each comes with its job, which `describe` names.
pub fn check_apart<'a>(
    outputs: impl Iterator<Item = (&'a str, usize)>,
    describe: impl Fn(usize) -> String,
) -> Result<(), ConfigError> {
    let collision = |path: &str, first: usize, second: usize| {
        let jobs = match first == second {
            true => format!("two outputs of {}", describe(first)),
            false => format!("{} and {}", describe(first), describe(second)),
        };
        let cure =
            "{trace}, {sensor}, {rig} or {sweep} must tell them apart, and before any {frame} in a folder's name";
        ConfigError::setting("output", format_args!("{jobs} would both write \"{path}\"; {cure}"))
    };
    // Windows and macOS take no notice of letter case.
    let mut owners = BTreeMap::new();
    for (path, job) in outputs {
        if let Some(name) = path.split('/').find(|name| name.len() > MAX_NAME_BYTES) {
            let cure = "give long swept values names, as in {\"NAME\": VALUE}";
            return Err(ConfigError::setting(
                "output",
                format_args!("\"{name}\" is too long for a file's name; {cure}"),
            ));
        }
        if let Some((_, first)) = owners.insert(path.to_lowercase(), (path, job)) {
            return Err(collision(path, first, job));
        }
    }
    for (folded, (_, inner)) in &owners {
        if let Some((path, outer)) = folded.match_indices('/').find_map(|(slash, _)| owners.get(&folded[..slash])) {
            return Err(collision(path, *outer, *inner));
        }
    }
    Ok(())
}

/// The files that a batch reads, and the folders that hold them.
pub struct Inputs(BTreeSet<PathBuf>);

impl Inputs {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let distinct: BTreeSet<&Path> = paths.collect();
        Self(distinct.into_iter().filter_map(|path| path.canonicalize().ok()).collect())
    }

    pub fn check_spared_by(&self, output: &Path) -> Result<(), ConfigError> {
        let Ok(real) = output.canonicalize() else { return Ok(()) };
        // What lies in a folder sorts right after it.
        match self.0.range(real.clone()..).next().filter(|input| input.starts_with(&real)) {
            Some(input) => {
                Err(ConfigError::setting("output", format_args!("would replace the input {}", input.display())))
            }
            None => Ok(()),
        }
    }
}
