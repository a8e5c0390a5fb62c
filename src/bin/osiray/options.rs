//! Options that several commands share.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use osiray::SensorConfig;
use osiray::config::{DEFAULT_PRESET, RigConfig};
use osiray::files::{Origin, Trace, TraceKind, TraceSelection, has_ending};
use osiray::osi::InputKind;

use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub struct Assignments {
    /// Change one setting, such as scan.rate_hz=20; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Args)]
pub struct SensorOptions {
    /// A preset's name, a sensor file, or inline JSON
    #[arg(long, value_name = "S", default_value = DEFAULT_PRESET)]
    sensor: String,
    #[command(flatten)]
    assignments: Assignments,
    /// Those that the loaded settings refer to.
    #[arg(skip)]
    files: OnceCell<Vec<PathBuf>>,
}

fn files_of(config: &SensorConfig) -> Vec<PathBuf> {
    config.files.0.iter().cloned().chain(config.named_paths().into_iter().map(Into::into)).collect()
}

impl SensorOptions {
    pub fn load(&self) -> Outcome<SensorConfig> {
        let config = SensorConfig::load_with(&self.sensor, &self.assignments.set)?;
        self.files.get_or_init(|| files_of(&config));
        Ok(config)
    }

    /// As the user typed it.
    pub fn source(&self) -> &str {
        &self.sensor
    }

    /// The preset's name, or the file's without its ending.
    pub fn name(&self) -> &str {
        let stem = Path::new(&self.sensor).file_stem().and_then(|stem| stem.to_str());
        stem.filter(|_| !self.sensor.trim_start().starts_with('{')).unwrap_or("sensor")
    }

    /// The files that no output may replace. Those of the settings are among them once they have been loaded.
    pub fn inputs(&self, trace: Option<&Path>) -> Vec<PathBuf> {
        let loaded = self.files.get().into_iter().flatten().cloned();
        loaded.chain(trace.map(Into::into)).collect()
    }
}

#[derive(Args)]
pub struct RigOptions {
    /// A rig file, or inline JSON: several sensors by name. --set is for all, and --set sensors.NAME.KEY=VALUE for one
    #[arg(long, value_name = "FILE", conflicts_with = "sensor")]
    rig: Option<String>,
    #[command(flatten)]
    lone: SensorOptions,
}

impl RigOptions {
    /// A lone sensor is a rig of one.
    pub fn load(&self) -> Outcome<RigConfig> {
        let Some(source) = &self.rig else { return Ok(RigConfig::single(self.lone.name(), self.lone.load()?)) };
        let rig = RigConfig::load_with(source, &self.lone.assignments.set)?;
        self.lone.files.get_or_init(|| rig.sensors.iter().flat_map(|(_, sensor)| files_of(sensor)).collect());
        Ok(rig)
    }

    /// As [`SensorOptions::inputs`].
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.lone.inputs(self.rig.as_deref().map(Path::new))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum InputType {
    SensorView,
    GroundTruth,
}

#[derive(Args)]
pub struct TraceOptions {
    /// An .osi, .mcap, .txth, .xz or .lzma file
    pub trace: PathBuf,
    /// The topic to read from an MCAP file that has several of use
    #[arg(long, value_name = "TOPIC")]
    channel: Option<String>,
    /// What the trace holds, where its content does not tell
    #[arg(long, value_name = "TYPE")]
    input_type: Option<InputType>,
}

impl TraceOptions {
    /// `wanted` are the kinds that are of use, the preferred one first.
    pub fn open(&self, origin: &Origin, wanted: &'static [TraceKind]) -> Outcome<Trace> {
        let stated = self.input_type.map(|stated| match stated {
            InputType::SensorView => InputKind::SensorView,
            InputType::GroundTruth => InputKind::GroundTruth,
        });
        Ok(Trace::open(origin, TraceSelection { wanted, channel: self.channel.as_deref(), stated })?)
    }
}

/// Refuses an output whose name promises another format.
pub fn require_ending(output: &Path, ending: &str) -> Outcome {
    match has_ending(output, ending) {
        true => Ok(()),
        false => Err(Failure::Usage(format!("--output: {} must end in .{ending}", output.display()))),
    }
}
