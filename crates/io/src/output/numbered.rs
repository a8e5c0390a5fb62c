//! Names with `{frame}` in them.

use std::io;
use std::path::{Path, PathBuf};

pub use osiray_base::placeholders::FRAME;
const DIGITS: usize = 6;

pub fn numbered(pattern: &str, frame: u64) -> String {
    pattern.replace(FRAME, &format!("{frame:0DIGITS$}"))
}

/// The frame for which `pattern` gives `name`.
pub fn frame_of(pattern: &str, name: &str) -> Option<u64> {
    let rest = name.get(pattern.find(FRAME)?..)?;
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    (DIGITS..=digits).filter_map(|length| rest[..length].parse().ok()).find(|&frame| numbered(pattern, frame) == name)
}

/// The files under `folder` that a run with this `pattern` could have written, by their paths from there. If the
/// pattern has `{frame}`, its first part does.
pub fn files_fitting(folder: &Path, pattern: &Path) -> io::Result<Vec<PathBuf>> {
    let first_part = pattern.iter().next().unwrap_or_default().to_string_lossy();
    let mut frames = Vec::new();
    if first_part.contains(FRAME) {
        for entry in Path::new(".").join(folder).read_dir()? {
            frames.extend(frame_of(&first_part, &entry?.file_name().to_string_lossy()));
        }
    } else {
        frames.push(0);
    }
    // A longer number that no run has counted up to is something else, such as a date.
    let end = 10_u64.pow(DIGITS as u32).max(frames.len() as u64);
    let files =
        frames.into_iter().filter(|&frame| frame < end).map(|frame| numbered(&pattern.to_string_lossy(), frame));
    Ok(files
        .map(PathBuf::from)
        .filter(|file| folder.join(file).symlink_metadata().is_ok_and(|found| !found.is_dir()))
        .collect())
}
