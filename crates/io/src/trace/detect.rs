//! Which message a trace holds. An `.osi` file does not say, so its frames are tried as each.

use std::path::Path;

use super::{Step, carried, outlines};
use osiray_sensor::osi::{InputKind, Message};

pub const FRAMES_TRIED: usize = 50;
const BYTES_TRIED: usize = 1 << 28;

/// Which message a trace holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TraceKind {
    /// One that a sensor takes.
    Input(InputKind),
    /// A sensor's output.
    SensorData,
}

impl TraceKind {
    /// What a sensor takes.
    pub const SCENES: &[Self] = &[Self::Input(InputKind::SensorView), Self::Input(InputKind::GroundTruth)];
    /// Every kind.
    pub const ALL: &[Self] = &[Self::SCENES[0], Self::SCENES[1], Self::SensorData];

    pub(crate) fn schema_name(self) -> &'static str {
        match self {
            Self::Input(InputKind::SensorView) => "osi3.SensorView",
            Self::Input(InputKind::GroundTruth) => "osi3.GroundTruth",
            Self::SensorData => "osi3.SensorData",
        }
    }
}

/// The kinds, each with the mark that OSI's naming convention gives its files.
const KINDS: [(TraceKind, &str); 3] = [
    (TraceKind::Input(InputKind::SensorView), "_sv_"),
    (TraceKind::Input(InputKind::GroundTruth), "_gt_"),
    (TraceKind::SensorData, "_sd_"),
];

/// `None` if the frame is not of this kind; else whether it holds something that only this kind can.
fn evidence(kind: TraceKind, frame: &[u8]) -> Option<bool> {
    let has_objects = |truth: outlines::GroundTruth| {
        truth.moving_objects.is_some_and(|object| object.base.is_some_and(|base| base.position.is_some()))
            || truth.stationary_objects.is_some_and(|object| object.id.is_some() && object.base.is_some())
    };
    Some(match kind {
        TraceKind::Input(InputKind::SensorView) => {
            outlines::SensorView::decode(frame).ok()?.global_ground_truth.is_some_and(has_objects)
        }
        TraceKind::Input(InputKind::GroundTruth) => has_objects(outlines::GroundTruth::decode(frame).ok()?),
        TraceKind::SensorData => {
            let data = outlines::SensorData::decode(frame).ok()?;
            let has_view = || carried::view_in(frame).is_ok_and(|view| view.is_some());
            data.feature_data.is_some() || data.sensor_id.is_some_and(|id| id.value.is_some()) || has_view()
        }
    })
}

/// Call it after each of a trace's first `steps` until it gives a kind. It judges by content, and by the file's name
/// only where the content fits several kinds.
pub fn kind_of(steps: &[Result<Step, String>], path: &Path) -> Result<Option<TraceKind>, Box<dyn std::error::Error>> {
    let frames = steps.iter().filter_map(|step| if let Ok(Step::Frame(frame, _)) = step { Some(frame) } else { None });
    match steps {
        [Err(cause)] => return Err(cause.clone().into()),
        [Ok(Step::End(_))] => return Err("is empty".into()),
        [.., Ok(Step::Frame(frame, _))] => {
            if let Some((kind, _)) = KINDS.into_iter().find(|&(kind, _)| evidence(kind, frame) == Some(true)) {
                return Ok(Some(kind));
            }
            if steps.len() < FRAMES_TRIED && frames.clone().map(Vec::len).sum::<usize>() < BYTES_TRIED {
                return Ok(None);
            }
        }
        [.., Ok(Step::Lost(_))] if steps.len() < FRAMES_TRIED => return Ok(None),
        // With no frame to judge by, the first fault says the most.
        [Ok(Step::Lost(cause)), ..] if frames.clone().next().is_none() => return Err(cause.clone().into()),
        _ => {}
    }
    let fits = |(kind, _): &(TraceKind, &str)| frames.clone().any(|frame| evidence(*kind, frame).is_some());
    let possible: Vec<_> = KINDS.into_iter().filter(fits).collect();
    let name = format!("_{}_", path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase());
    match possible.iter().find(|(_, mark)| name.contains(mark)) {
        Some((kind, _)) => Ok(Some(*kind)),
        None if possible.is_empty() => Err("holds neither SensorView nor GroundTruth messages".into()),
        None => {
            let cause = "has no object in its first frames, so it could be SensorView or GroundTruth, and its type must be stated";
            Err(crate::Parameter::InputType.error(cause).into())
        }
    }
}
