//! Files that people give in place of a trace, so that the refusal can say what was found.

use std::path::Path;

use crate::has_ending;

pub const OPENING_BYTES: u64 = 60;

/// Read as a length, each of these is far more than a frame has.
const SIGNATURES: [(&[u8], &str); 14] = [
    (b"\x89MCAP", "an MCAP stream, which can only be read from a plain file"),
    (b"PK\x03\x04", "a ZIP archive, such as an FMU"),
    (b"\x1f\x8b\x08\x00", "compressed with gzip"),
    (b"\x1f\x8b\x08\x08", "compressed with gzip"),
    (b"\xfd7zXZ", "compressed with xz, which is read from a file that ends in .xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"# .PCD", "a PCD point cloud"),
    (b"ply\n", "a PLY file"),
    (b"ply\r", "a PLY file"),
    (b"LASF", "a LAS point cloud"),
    (b"glTF", "a glTF model"),
    (b"\x89PNG", "a PNG picture"),
    (b"#ROSBAG", "a ROS 1 bag"),
    (b"SQLite format", "an SQLite database, such as a ROS 2 bag"),
];

pub fn refuse_by_name(path: &Path) -> Result<(), String> {
    if path.join("metadata.yaml").is_file() {
        Err("is a ROS 2 bag, not an .osi or MCAP trace".into())
    } else if path.is_dir() {
        Err("is a folder, not an .osi or MCAP trace".into())
    } else if has_ending(path, "bin") && path.metadata().is_ok_and(|file| file.len().is_multiple_of(16)) {
        Err("is named like a KITTI point cloud; a trace ends in .osi or .mcap".into())
    } else {
        Ok(())
    }
}

pub fn refuse_by_opening(opening: &[u8]) -> Result<(), String> {
    if let Some((_, found)) = SIGNATURES.iter().find(|(signature, _)| opening.starts_with(signature)) {
        return Err(format!("is not an .osi trace: it is {found}"));
    }
    let text = opening.strip_prefix("\u{feff}".as_bytes()).unwrap_or(opening);
    if text.len() >= 8 && text.iter().take(32).all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) {
        let text = String::from_utf8_lossy(text.trim_ascii_start());
        return Err(format!(
            "is not an .osi trace: it is text that starts \"{:.40}\"",
            text.lines().next().unwrap_or("")
        ));
    }
    Ok(())
}
