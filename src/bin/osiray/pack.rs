//! `osiray pack`.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use osiray::files::{InFile, create_file};
use osiray::fmu::{pack, variables::MAX_SLOTS};
use osiray::{Sensor, SensorConfig};

use crate::failure::{Failure, Outcome, print, tell};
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
    /// For a TIS: add plain outputs for the first N readings, for masters that cannot follow a pointer
    #[arg(long, default_value_t = 0, value_name = "N")]
    slots: u32,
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
        let config = self.sensor.load()?;
        if self.slots > MAX_SLOTS {
            return Err(Failure::Usage(format!("--slots: must be from 0 to {MAX_SLOTS}, not {}", self.slots)));
        }
        if self.slots > 0 && config.tis.is_none() {
            return Err(Failure::Usage("--slots: only a TIS has slots; try --sensor tis".into()));
        }
        write_fmu(&config, self.slots, &self.output, &self.sensor.inputs(None))?;
        print(format_args!("Wrote {}", self.output.display()))
    }
}

pub fn write_fmu(config: &SensorConfig, slots: u32, path: &Path, inputs: &[PathBuf]) -> Outcome {
    // Settings that cannot run are better found now than by the master.
    Sensor::new(config.clone())?.take_warnings().iter().for_each(|warning| tell("warning", warning));
    // In memory first, so that a failure leaves an earlier FMU as it was.
    let mut archive = Cursor::new(Vec::new());
    pack(config, slots, LIBRARY, &mut archive).in_file(path)?;
    Ok(create_file(path, inputs)?.write_all(archive.get_ref()).in_file(path)?)
}
