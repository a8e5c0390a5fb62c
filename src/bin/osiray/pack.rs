//! `osiray pack`.

use std::io::Cursor;
use std::{fs, path::Path, path::PathBuf};

use osiray::files::{Draft, InFile};
use osiray::sensor::Rig;
use osiray_config::SensorKind;
use osiray_fmi::Fmi;
use osiray_tools::fmu::{Library, Package};

use crate::failure::{Failure, Outcome, print, tell};
use crate::options::{RigOptions, require_ending};

/// The FMU's library, from this same build.
#[cfg(not(prebuilt_library))]
const LIBRARY: &[u8] = osiray_embed::shared_library_of!(osiray);
#[cfg(prebuilt_library)]
const LIBRARY: &[u8] = include_bytes!(env!("OSIRAY_PREBUILT_LIBRARY"));

const LICENCES: [(&str, &[u8]); 4] = [
    ("documentation/licenses/license.txt", include_bytes!("../../../licenses/license.txt")),
    ("documentation/licenses/crates.txt", include_bytes!("../../../licenses/crates.txt")),
    ("documentation/licenses/LICENSE-MIT", include_bytes!("../../../LICENSE-MIT")),
    ("documentation/licenses/LICENSE-APACHE", include_bytes!("../../../LICENSE-APACHE")),
];

#[derive(clap::Args)]
pub struct Pack {
    #[command(flatten)]
    sensors: RigOptions,
    /// The version of FMI: 2 or 3
    #[arg(long, default_value = "2", value_name = "VERSION", value_parser = parse_version)]
    fmi: Fmi,
    /// For a TIS: add plain outputs for the first N readings, for masters that cannot follow a pointer
    #[arg(long, default_value_t = 0, value_name = "N")]
    slots: u32,
    /// Add plain outputs with the nearest range in each of N sectors
    #[arg(long, default_value_t = 0, value_name = "N")]
    sectors: u32,
    /// Add this release's library for another platform, or replace the one for this; may be repeated
    #[arg(long, value_name = "PATH")]
    library: Vec<PathBuf>,
    /// The .fmu file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

fn parse_version(text: &str) -> Result<Fmi, &'static str> {
    match text {
        "2" | "2.0" => Ok(Fmi::V2),
        "3" | "3.0" => Ok(Fmi::V3),
        _ => Err("must be 2 or 3"),
    }
}

impl Pack {
    pub fn execute(self) -> Outcome {
        require_ending(&self.output, "fmu")?;
        let read = |path: &PathBuf| Library::new(fs::read(path).in_file(path)?).in_file(path);
        let libraries = self.library.iter().map(read).collect::<Result<_, _>>()?;
        let package =
            Package { rig: self.sensors.load()?, fmi: self.fmi, slots: self.slots, sectors: self.sectors, libraries };
        package.contents().check().map_err(|reason| Failure::Usage(format!("--{reason}")))?;
        if self.slots > 0 && package.rig.sensors.iter().all(|(_, sensor)| matches!(sensor.kind(), SensorKind::Lidar(_)))
        {
            return Err(Failure::Usage("--slots: only a TIS has slots; try --sensor tis".into()));
        }
        let inputs = [self.sensors.inputs(), self.library].concat();
        Draft::of(&archive(package, &self.output)?, &self.output, &inputs)?.publish()?;
        print(format_args!("Wrote {}", self.output.display()))
    }
}

/// The bytes of the FMU that is to be `path`. Adds the program's own library, unless the package has one for that platform.
pub fn archive(mut package: Package, path: &Path) -> Outcome<Vec<u8>> {
    let own = Library::new(LIBRARY.into()).map_err(|reason| Failure::Data(format!("the built-in library {reason}")))?;
    if !package.libraries.iter().any(|given| given.shares_a_platform_with(&own)) {
        package.libraries.push(own);
    }
    package.binaries().map_err(|reason| Failure::Usage(format!("--library: {reason}")))?;
    // Settings that cannot run are better found now than by the master.
    Rig::new(package.rig.clone())?.take_warnings().iter().for_each(|warning| tell("warning", warning));
    let mut archive = Cursor::new(Vec::new());
    package.write(&mut archive, &LICENCES).in_file(path)?;
    Ok(archive.into_inner())
}
