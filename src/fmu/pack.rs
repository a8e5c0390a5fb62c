//! Writes the FMU's archive.

use std::env::consts::DLL_SUFFIX;
use std::io::{self, Seek, Write};
use std::path::Path;

use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

use super::{MODEL_IDENTIFIER, PACKED_SENSOR, model_description};
use crate::config::{SensorConfig, visit_paths};
use crate::world::shapes::Bundle;

/// Where this platform's library lies in an FMU.
pub(super) fn library_path() -> String {
    let system = match std::env::consts::OS {
        "windows" => "win",
        "macos" => "darwin",
        other => other,
    };
    format!("binaries/{system}{}/{MODEL_IDENTIFIER}{DLL_SUFFIX}", usize::BITS)
}

/// Packs `library`, this crate's `cdylib`, with a sensor and every file that the sensor needs. The same inputs give
/// the same bytes, wherever they lie. It lists plain outputs for the first `slots` readings of a TIS.
pub fn pack(config: &SensorConfig, slots: u32, library: &[u8], out: impl Write + Seek) -> io::Result<()> {
    let mut bundle = Bundle::default();
    let (sensor, folders) = bundled_settings(config, &mut bundle)?;
    let description = model_description(config, slots);
    let entries: [(&str, &[u8]); 6] = [
        ("modelDescription.xml", description.as_bytes()),
        (&library_path(), library),
        (&format!("resources/{PACKED_SENSOR}"), sensor.as_bytes()),
        ("documentation/tis.proto", include_bytes!("../../osi-proto/tis.proto")),
        ("documentation/licenses/LICENSE-MIT", include_bytes!("../../LICENSE-MIT")),
        ("documentation/licenses/LICENSE-APACHE", include_bytes!("../../LICENSE-APACHE")),
    ];
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::DEFAULT)
        .unix_permissions(0o644);
    let executable = options.unix_permissions(0o755);
    let mut archive = ZipWriter::new(out);
    for (name, content) in entries {
        archive.start_file(name, if name == library_path() { executable } else { options })?;
        archive.write_all(content)?;
    }
    // A folder must exist even if it holds no assets.
    for folder in folders {
        archive.add_directory(format!("resources/{folder}"), executable)?;
    }
    while let Some((name, content)) = bundle.take().map_err(io::Error::other)? {
        archive.start_file(format!("resources/{name}"), options)?;
        archive.write_all(&content)?;
    }
    archive.finish()?.flush()
}

/// Adds what the settings name to `bundle`. Gives the settings with its names for their paths, and the folders among those.
fn bundled_settings(config: &SensorConfig, bundle: &mut Bundle) -> io::Result<(String, Vec<String>)> {
    let (mut settings, mut folders, mut outcome) = (serde_json::to_value(config)?, Vec::new(), Ok(()));
    visit_paths(&mut settings, |key, path| match bundle.add(Path::new(path)) {
        Ok(name) => {
            folders.extend(Path::new(path).is_dir().then(|| name.clone()));
            *path = name;
        }
        Err(fault) => outcome = Err(io::Error::other(format!("{key}: {fault}"))),
    });
    outcome?;
    Ok((serde_json::to_string_pretty(&settings)?, folders))
}
