//! Options that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use osiray::SensorConfig;
use osiray::config::{DEFAULT_PRESET, visit_paths};
use osiray::files::{TraceKind, detect_kind};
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
}

impl SensorOptions {
    pub fn load(&self) -> Outcome<SensorConfig> {
        Ok(SensorConfig::load_with(&self.sensor, &self.assignments.set)?)
    }

    /// The preset's name, or the file's without its ending.
    pub fn name(&self) -> &str {
        let stem = Path::new(&self.sensor).file_stem().and_then(|stem| stem.to_str());
        stem.filter(|_| !self.sensor.trim_start().starts_with('{')).unwrap_or("sensor")
    }

    /// The files that no output may replace.
    pub fn inputs(&self, trace: Option<&Path>) -> Vec<PathBuf> {
        let mut inputs: Vec<PathBuf> = trace.into_iter().chain([Path::new(&self.sensor)]).map(Into::into).collect();
        if let Ok(config) = self.load() {
            visit_paths(&mut serde_json::json!(config), |_, path| inputs.push(path.as_str().into()));
        }
        inputs
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum InputType {
    SensorView,
    GroundTruth,
}

#[derive(Args)]
pub struct TraceOptions {
    /// An .osi file
    pub trace: PathBuf,
    /// What the trace holds, where its content does not tell
    #[arg(long, value_name = "TYPE")]
    input_type: Option<InputType>,
}

impl TraceOptions {
    pub fn kind(&self) -> Outcome<TraceKind> {
        Ok(match self.input_type {
            Some(InputType::SensorView) => TraceKind::Input(InputKind::SensorView),
            Some(InputType::GroundTruth) => TraceKind::Input(InputKind::GroundTruth),
            None => detect_kind(&self.trace)?,
        })
    }
}

/// Refuses an output whose name promises another format.
pub fn require_ending(output: &Path, ending: &str) -> Outcome {
    match output.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending)) {
        true => Ok(()),
        false => Err(Failure::Usage(format!("--output: {} must end in .{ending}", output.display()))),
    }
}
