//! One point as the bytes that the binary formats share.

use crate::lidar::{Point, PointKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    F32,
    U8,
    U16,
    U32,
    U64,
}

/// The last is only there when a file holds many scans.
const FIELDS: [(&str, Kind); 14] = [
    ("x", Kind::F32),
    ("y", Kind::F32),
    ("z", Kind::F32),
    ("intensity", Kind::F32),
    ("reflectivity", Kind::F32),
    ("radial_velocity", Kind::F32),
    ("pulse_width", Kind::F32),
    ("time", Kind::F32),
    ("ring", Kind::U16),
    ("echo", Kind::U8),
    ("clutter", Kind::U8),
    ("beam_id", Kind::U32),
    ("object_id", Kind::U64),
    ("frame", Kind::U32),
];

const LONGEST: usize = 52;
pub const AFTER_INTENSITY: usize = 16;
pub const OBJECT_ID: std::ops::Range<usize> = 40..48;

pub fn fields(has_frames: bool) -> &'static [(&'static str, Kind)] {
    &FIELDS[..FIELDS.len() - usize::from(!has_frames)]
}

/// How many bytes of a [`record`] its [`fields`] take.
pub fn length(has_frames: bool) -> usize {
    if has_frames { LONGEST } else { OBJECT_ID.end }
}

#[inline(always)]
pub fn record(point: &Point, frame: u64) -> [u8; LONGEST] {
    let [x, y, z] = point.position_m;
    let floats = [
        x,
        y,
        z,
        point.intensity_percent,
        point.reflectivity_percent,
        point.radial_velocity_m_s,
        point.pulse_width_m,
        point.time_s as f32,
    ];
    let mut record = [0; LONGEST];
    record[..32].copy_from_slice(floats.map(f32::to_le_bytes).as_flattened());
    record[32..34].copy_from_slice(&(point.ring as u16).to_le_bytes());
    record[34..36].copy_from_slice(&[point.echo as u8, u8::from(point.kind == PointKind::Clutter)]);
    record[36..40].copy_from_slice(&point.beam_id.to_le_bytes());
    record[OBJECT_ID].copy_from_slice(&point.object_id.to_le_bytes());
    record[OBJECT_ID.end..].copy_from_slice(&(frame as u32).to_le_bytes());
    record
}
