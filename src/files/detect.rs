//! Which message a trace holds. An `.osi` file does not say, so its frames are tried as each.

use std::path::Path;

use super::{FileError, TraceReader};
use crate::osi::{InputKind, Message, osi3};

const FRAMES_TRIED: u64 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TraceKind {
    Input(InputKind),
    SensorData,
}

/// The kinds, each with the mark that OSI's naming convention gives its files.
const KINDS: [(TraceKind, &str); 3] = [
    (TraceKind::Input(InputKind::SensorView), "_sv_"),
    (TraceKind::Input(InputKind::GroundTruth), "_gt_"),
    (TraceKind::SensorData, "_sd_"),
];

/// `None` if the frame is not of this kind; else whether it holds something that only this kind can.
fn evidence(kind: TraceKind, frame: &[u8]) -> Option<bool> {
    let has_objects = |truth: osi3::GroundTruth| {
        truth.moving_object.iter().any(|object| object.base.as_ref().is_some_and(|base| base.position.is_some()))
            || truth.stationary_object.iter().any(|object| object.id.is_some() && object.base.is_some())
    };
    Some(match kind {
        TraceKind::Input(InputKind::SensorView) => {
            osi3::SensorView::decode(frame).ok()?.global_ground_truth.is_some_and(has_objects)
        }
        TraceKind::Input(InputKind::GroundTruth) => has_objects(osi3::GroundTruth::decode(frame).ok()?),
        TraceKind::SensorData => {
            let data = osi3::SensorData::decode(frame).ok()?;
            data.feature_data.is_some() || data.sensor_id.is_some_and(|id| id.value.is_some())
        }
    })
}

/// Judges by content, and by the file's name only where the content fits several kinds.
pub fn detect_kind(path: &Path) -> Result<TraceKind, FileError> {
    let mut reader = TraceReader::open(path)?;
    let mut possible = Vec::new();
    while reader.frames() < FRAMES_TRIED {
        let is_first = reader.frames() == 0;
        let frame = match reader.next_frame() {
            Ok(Some(frame)) => frame,
            Ok(None) if is_first => return Err(FileError::new(path, "is empty")),
            Err(error) if is_first => return Err(error),
            _ => break,
        };
        let fitting: Vec<_> = KINDS.into_iter().filter_map(|row| Some((row, evidence(row.0, frame)?))).collect();
        if let Some(((kind, _), _)) = fitting.iter().find(|(_, is_certain)| *is_certain) {
            return Ok(*kind);
        }
        possible.extend(fitting.into_iter().map(|(row, _)| row));
    }
    let name = format!("_{}_", path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase());
    let cause = match possible.iter().find(|(_, mark)| name.contains(mark)) {
        Some((kind, _)) => return Ok(*kind),
        None if possible.is_empty() => "holds neither SensorView nor GroundTruth messages",
        None => {
            "has no object in its first frames, so it could be SensorView or GroundTruth; say which with --input-type"
        }
    };
    Err(FileError::new(path, cause))
}
