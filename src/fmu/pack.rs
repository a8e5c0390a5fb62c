//! Writes the FMU's archive.

use std::env::consts::DLL_SUFFIX;
use std::io::{self, Seek, Write};

use zip::{CompressionMethod, DateTime, ZipWriter, write::SimpleFileOptions};

use super::{MODEL_IDENTIFIER, PACKED_SENSOR, model_description};
use crate::config::SensorConfig;

/// Where this platform's library lies in an FMU.
pub(super) fn library_path() -> String {
    let system = match std::env::consts::OS {
        "windows" => "win",
        "macos" => "darwin",
        other => other,
    };
    format!("binaries/{system}{}/{MODEL_IDENTIFIER}{DLL_SUFFIX}", usize::BITS)
}

/// Packs `library`, this crate's `cdylib`, with a sensor. The same inputs give the same bytes.
pub fn pack(config: &SensorConfig, library: &[u8], out: impl Write + Seek) -> io::Result<()> {
    let (description, sensor) = (model_description(config), config.to_json());
    let entries: [(&str, &[u8]); 5] = [
        ("modelDescription.xml", description.as_bytes()),
        (&library_path(), library),
        (&format!("resources/{PACKED_SENSOR}"), sensor.as_bytes()),
        ("documentation/licenses/LICENSE-MIT", include_bytes!("../../LICENSE-MIT")),
        ("documentation/licenses/LICENSE-APACHE", include_bytes!("../../LICENSE-APACHE")),
    ];
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::DEFAULT);
    let mut archive = ZipWriter::new(out);
    for (name, content) in entries {
        archive.start_file(name, options.unix_permissions(if content == library { 0o755 } else { 0o644 }))?;
        archive.write_all(content)?;
    }
    archive.finish()?.flush()
}
