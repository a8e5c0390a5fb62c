//! From a manifest's paths and globs to traces with names.

use std::collections::BTreeSet;
use std::path::Path;

use glob::{MatchOptions, Pattern};

use osiray_config::ConfigError;
use osiray_io::unpacked_name;

/// As in a shell, a wildcard passes over hidden files, and so over work in progress.
const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

pub struct TraceFile {
    pub path: String,
    /// Its path from the first wildcard on, or else its file's name, without the ending. No other trace changes it.
    pub name: String,
}

#[derive(Default)]
pub struct Traces {
    pub found: Vec<TraceFile>,
    globs: Vec<Pattern>,
}

/// A path as any system writes it, with `/` and without `./`.
pub fn plain_path(text: &str) -> String {
    let text = text.trim().replace('\\', "/");
    text.split('/').filter(|part| *part != ".").collect::<Vec<_>>().join("/")
}

impl Traces {
    pub fn find(entries: &[String]) -> Result<Self, ConfigError> {
        let (mut traces, mut seen) = (Self::default(), BTreeSet::new());
        for entry in entries.iter().map(|entry| plain_path(entry)) {
            let (paths, fixed_length) = match Path::new(&entry).is_file() {
                true => (vec![entry.clone()], entry.len()),
                false => (traces.expand(&entry)?, entry.find(['*', '?', '[']).unwrap_or(entry.len())),
            };
            let fixed_folders = entry[..fixed_length].split('/').rev().skip(1).filter(|part| !part.is_empty()).count();
            for path in paths.into_iter().filter(|path| seen.insert(path.clone())) {
                let stem = unpacked_name(Path::new(&path)).with_extension("");
                let stem = stem.to_string_lossy();
                let parts =
                    stem.split('/').filter(|part| !part.is_empty()).skip(fixed_folders).filter(|part| *part != "..");
                // Braces would be taken for placeholders.
                let name = parts.collect::<Vec<_>>().join("/").replace(['{', '}'], "_");
                traces.found.push(TraceFile { path, name });
            }
        }
        match traces.found.is_empty() {
            true => Err(ConfigError::setting("traces", "is empty")),
            false => Ok(traces),
        }
    }

    fn expand(&mut self, glob: &str) -> Result<Vec<String>, ConfigError> {
        let fault =
            |reason: &dyn std::fmt::Display| ConfigError::setting("traces", format_args!("\"{glob}\" {reason}"));
        if Path::new(glob).is_dir() {
            return Err(fault(&"is a folder; name its traces with a glob, such as FOLDER/*.osi"));
        }
        let invalid = |error| fault(&format_args!("is not a valid glob: {error}"));
        self.globs.push(Pattern::new(glob).map_err(invalid)?);
        let mut paths = Vec::new();
        for path in glob::glob_with(glob, MATCHING).map_err(invalid)? {
            let path = path.map_err(|error| fault(&format_args!("cannot be searched: {error}")))?;
            paths.extend((!path.is_dir()).then(|| plain_path(&path.to_string_lossy())));
        }
        if paths.is_empty() { Err(fault(&"matches no file")) } else { Ok(paths) }
    }

    /// The glob that would take a new file at `path` for a trace.
    pub fn glob_for(&self, path: &str) -> Option<&str> {
        self.globs.iter().find(|glob| glob.matches_with(path, MATCHING)).map(Pattern::as_str)
    }
}
