//! Which files a rig's scans are to go to.

use osiray_base::placeholders::{FRAME, SENSOR};
use std::path::{Path, PathBuf};

use super::formats::{Compression, Format};
use super::{Parameter, ParameterError};

/// The name that the merged cloud has among the sensors.
pub const MERGED: &str = "merged";
pub(super) const STANDARD_OUTPUT: &str = "-";

/// One place to write to.
#[derive(Debug, Clone)]
pub struct OutputSpec {
    /// A path, which may hold `{sensor}` and `{frame}`.
    pub pattern: String,
    /// What to write there.
    pub format: Format,
}

impl OutputSpec {
    /// The ending picks the format, and `-` is `.osi` on standard output.
    pub fn parse(pattern: &str) -> Result<Self, ParameterError> {
        let format = if pattern == STANDARD_OUTPUT { Some(Format::Osi) } else { Format::of(Path::new(pattern)) };
        let endings = || Format::ENDINGS.map(|(ending, _)| ending).join(", .");
        let format = format
            .ok_or_else(|| Parameter::Output.error(format_args!("{pattern} must end in one of .{}", endings())))?;
        let rest = pattern.replace(FRAME, "").replace(SENSOR, "").to_lowercase();
        if rest.contains("{frame") || rest.contains("{sensor") {
            return Err(Parameter::Output
                .error(format_args!("{pattern} has an unknown placeholder; there are {FRAME} and {SENSOR}")));
        }
        Ok(Self { pattern: pattern.into(), format })
    }

    /// Whether its pattern is `-`.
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
        if self.pattern.contains(SENSOR) {
            Ok(all.map(|sensor| vec![sensor]).collect())
        } else if matches!(self.format, Format::Mcap | Format::Bag) && !self.pattern.contains(FRAME) {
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
    /// Where the scans go.
    pub targets: Vec<OutputSpec>,
    /// Adds one cloud of all sensors, in the vehicle frame.
    pub merges: bool,
    /// Of MCAP files and bags.
    pub compression: Compression,
    /// The files that no output may replace.
    pub inputs: Vec<PathBuf>,
}

/// The sensors that share a file, each with its index in the rig. The first fills `{sensor}`.
type Group<'a> = Vec<(usize, &'a str)>;

impl Recording {
    /// The files that a rig with these sensors gets.
    pub fn groups<'a>(&self, names: &'a [String]) -> Result<Vec<(&OutputSpec, Group<'a>)>, ParameterError> {
        let sensors: Vec<(usize, &str)> = names.iter().map(String::as_str).enumerate().collect();
        let merged = self.merges.then_some((sensors.len(), MERGED));
        if self.merges && sensors.iter().any(|(_, name)| name.eq_ignore_ascii_case(MERGED)) {
            return Err(Parameter::Merge
                .error(format_args!("a sensor is named \"{MERGED}\", which is the name of the merged cloud")));
        }
        if self.merges && self.targets.iter().all(|target| target.format == Format::Osi) {
            return Err(
                Parameter::Merge.error("SensorData cannot hold a merged cloud; write a cloud format, .mcap or a bag")
            );
        }
        let mut files = Vec::new();
        for target in &self.targets {
            let groups = target.groups(&sensors, merged).map_err(|cause| Parameter::Output.error(cause))?;
            files.extend(groups.into_iter().map(|group| (target, group)));
        }
        Ok(files)
    }
}
