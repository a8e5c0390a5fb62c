//! The manifest's `output` and `bag`: paths with placeholders.

use std::{fmt::Display, path::Path};

use super::{Manifest, traces::plain_path};
use osiray_config::{ConfigError, nearest};
use osiray_io::{Format, OutputSpec};

pub use osiray_base::placeholders::{FRAME, SENSOR};
const NAMES: [&str; 5] = ["trace", "sensor", "rig", "sweep", "frame"];

pub struct Patterns {
    /// The folder that all outputs lie in: empty, or with a `/` at its end.
    pub root: String,
    pub all: Vec<OutputPattern>,
}

pub struct OutputPattern {
    pub format: Format,
    /// Below the root: text and placeholders' names in turn.
    pieces: Vec<String>,
}

impl Patterns {
    /// Each swept setting is a placeholder too.
    pub fn of(manifest: &Manifest, swept: &[&str]) -> Result<Self, ConfigError> {
        let outputs = manifest.output.all().iter().map(|text| ("output", plain_path(text)));
        let bag = manifest.bag.iter().map(|text| ("bag", plain_path(text).trim_end_matches('/').to_owned()));
        let texts: Vec<_> = outputs.chain(bag).collect();
        let Some((_, first)) = texts.first() else {
            return Err(ConfigError::setting(
                "output",
                "is missing; an example is \"out/{trace}/{sensor}/{sweep}.osi\"",
            ));
        };
        let fixed = first.split('{').next().unwrap_or_default();
        let mut folders = fixed.rmatch_indices('/').map(|(slash, _)| &fixed[..=slash]);
        let root = folders.find(|folder| texts.iter().all(|(_, text)| text.starts_with(folder))).unwrap_or_default();
        let all =
            texts.iter().map(|(key, text)| OutputPattern::parse(key, text, root, swept)).collect::<Result<_, _>>()?;
        Ok(Self { root: root.into(), all })
    }
}

impl OutputPattern {
    fn parse(key: &str, text: &str, root: &str, swept: &[&str]) -> Result<Self, ConfigError> {
        let fault = |reason: &dyn Display| Err(ConfigError::setting(key, format_args!("\"{text}\" {reason}")));
        let (below, is_bag) = (&text[root.len()..], key == "bag");
        if is_bag && text.contains(FRAME) {
            return fault(&"holds all scans, so it takes no {frame}");
        }
        let format = match OutputSpec::parse(text) {
            _ if is_bag => Format::Bag,
            Ok(target) if target.is_standard_output() => return fault(&"is not a file"),
            parsed => parsed.map_err(|cause| ConfigError::setting(key, cause))?.format,
        };
        if Path::new(below).is_absolute() || below.split('/').any(|part| part.is_empty() || part == "..") {
            return fault(&format_args!("leads out of \"./{root}\", the folder of all outputs, or has an empty part"));
        }
        if below.split('/').next().is_some_and(|first| first.contains(FRAME)) {
            return fault(&"needs a folder for each job's frames, as in \"out/{trace}/{sensor}/{frame}.pcd\"");
        }
        if !text.matches(['{', '}']).collect::<String>().replace("{}", "").is_empty() {
            return fault(&"has a brace without its partner");
        }
        let pieces: Vec<String> = below.split(['{', '}']).map(Into::into).collect();
        let valid = || NAMES.into_iter().chain(swept.iter().copied());
        if let Some(name) = pieces.iter().skip(1).step_by(2).find(|name| !valid().any(|known| known == *name)) {
            let meant = nearest(name, valid()).unwrap_or_default();
            return fault(&format_args!("has the unknown placeholder {{{name}}}; did you mean {{{meant}}}?"));
        }
        Ok(Self { format, pieces })
    }

    /// The path below the root. A placeholder without a value stays, for `osiray run` to fill.
    pub fn fill<'a>(&self, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
        let mut path = String::new();
        for pair in self.pieces.chunks(2) {
            path += &pair[0];
            if let Some(name) = pair.get(1) {
                match value_of(name) {
                    Some(value) => path += value,
                    None => path.extend(["{", name, "}"]),
                }
            }
        }
        path
    }
}

/// Text as part of a file's name on any system.
pub fn file_safe(text: &str) -> String {
    let is_safe = |letter: char| letter.is_alphanumeric() || "._-+=,".contains(letter);
    let words: Vec<&str> = text.split(|letter| !is_safe(letter)).filter(|word| !word.is_empty()).collect();
    match words.join("_").trim_matches('.') {
        "" => "_".into(),
        name => name.into(),
    }
}
