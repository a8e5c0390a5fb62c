//! Which files a rig's scans are to go to.

use std::path::{Path, PathBuf};

use super::formats::{Compression, Format};

/// The name that the merged cloud has among the sensors.
pub const MERGED: &str = "merged";
pub(super) const STANDARD_OUTPUT: &str = "-";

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
        let rest = pattern.replace("{frame}", "").replace("{sensor}", "").to_lowercase();
        if rest.contains("{frame") || rest.contains("{sensor") {
            return Err(format!("{pattern} has an unknown placeholder; there are {{frame}} and {{sensor}}"));
        }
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
    pub fn groups<'a>(&self, names: &'a [String]) -> Result<Vec<(&Target, Group<'a>)>, String> {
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
