//! `osiray pack`.

use std::{io::BufWriter, path::Path, path::PathBuf};

use osiray::SensorConfig;
use osiray::files::{InFile, create_file};

use crate::failure::{Failure, Outcome, print};
use crate::options::{SensorOptions, require_ending};

/// The FMU's library, which `build.rs` built from this same source.
const LIBRARY: &[u8] = include_bytes!(env!("OSIRAY_EMBEDDED_LIBRARY"));

#[derive(clap::Args)]
pub struct Pack {
    #[command(flatten)]
    sensor: SensorOptions,
    /// The version of FMI
    #[arg(long, default_value_t = 2, value_name = "VERSION")]
    fmi: u8,
    /// The .fmu file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Pack {
    pub fn execute(self) -> Outcome {
        if self.fmi != 2 {
            return Err(Failure::Usage(format!("--fmi: only FMI 2 is supported, not {}", self.fmi)));
        }
        require_ending(&self.output, "fmu")?;
        write_fmu(&self.sensor.load()?, &self.output, &self.sensor.inputs(None))?;
        print(format_args!("Wrote {}", self.output.display()))
    }
}

pub fn write_fmu(config: &SensorConfig, path: &Path, inputs: &[PathBuf]) -> Outcome {
    Ok(osiray::fmu::pack(config, LIBRARY, BufWriter::new(create_file(path, inputs)?)).in_file(path)?)
}
