//! One point as the bytes that the binary formats share.

use crate::output_scan::Label;
use crate::output_scan::{OutputScan, Tags};
use osiray_models::cloud::Point;
use osiray_sensor::Grid;
use osiray_world::NO_OBJECT;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    F32,
    U8,
    U16,
    U32,
    U64,
}

const FIELDS: [(&str, FieldType); 14] = [
    ("x", FieldType::F32),
    ("y", FieldType::F32),
    ("z", FieldType::F32),
    ("intensity", FieldType::F32),
    ("reflectivity", FieldType::F32),
    ("radial_velocity", FieldType::F32),
    ("pulse_width", FieldType::F32),
    ("time", FieldType::F32),
    ("ring", FieldType::U16),
    ("echo", FieldType::U8),
    ("clutter", FieldType::U8),
    ("beam_id", FieldType::U32),
    ("object_id", FieldType::U64),
    ("class", FieldType::U8),
];

const CLASS: usize = 48;
pub const LONGEST: usize = CLASS + 6;
pub const AFTER_INTENSITY: usize = 16;
pub const OBJECT_ID: std::ops::Range<usize> = 40..CLASS;

/// Which of the fields that not every file has follow the others.
#[derive(Clone, Copy)]
pub struct RecordFields {
    pub has_sensors: bool,
    pub has_frames: bool,
}

impl RecordFields {
    pub fn fields(self) -> impl Iterator<Item = (&'static str, FieldType)> {
        let sensor = self.has_sensors.then_some(("sensor", FieldType::U8));
        FIELDS.into_iter().chain(sensor).chain(self.has_frames.then_some(("frame", FieldType::U32)))
    }

    /// How many bytes of a [`record`](Self::record) its [`fields`](Self::fields) take.
    #[inline(always)]
    pub fn length(self) -> usize {
        CLASS + 1 + usize::from(self.has_sensors) + 4 * usize::from(self.has_frames)
    }

    #[inline(always)]
    pub fn record(self, point: &Point, tags: Tags, frame: u64) -> [u8; LONGEST] {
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
        record[34..36].copy_from_slice(&[point.echo as u8, point.kind.clutter_code()]);
        record[36..40].copy_from_slice(&point.beam_id.to_le_bytes());
        record[OBJECT_ID].copy_from_slice(&point.object_id.to_le_bytes());
        record[CLASS..][..2].copy_from_slice(&[Label::of(point, tags.class).class, tags.sensor]);
        record[CLASS + 1 + usize::from(self.has_sensors)..][..4].copy_from_slice(&(frame as u32).to_le_bytes());
        record
    }
}

/// For formats that have no 64-bit integers.
pub fn object_id_as_float(point: &Point) -> [u8; 8] {
    if point.object_id == NO_OBJECT { -1.0 } else { point.object_id as f64 }.to_le_bytes()
}

/// Replaces `records` with the first `length` bytes of each point's, and an organised cloud's row by row. Gives the
/// points in a row of an organised cloud.
#[inline(always)]
pub fn pack<const N: usize>(
    scan: &OutputScan,
    length: usize,
    records: &mut Vec<u8>,
    record: impl Fn(&Point, Tags) -> [u8; N],
) -> Option<usize> {
    let grid = scan.grid();
    records.resize(grid.map_or(0, |grid| grid.columns * grid.rows * grid.echoes * length), 0);
    scan.for_each(|point, tags| {
        let record = &record(point, tags)[..length];
        match grid {
            None => records.extend_from_slice(record),
            Some(Grid { columns, rows, echoes }) => {
                let (column, row) = (point.beam_id as usize / rows, point.beam_id as usize % rows);
                let slot = (row * columns + column) * echoes + point.echo as usize;
                records[slot * length..][..length].copy_from_slice(record);
            }
        }
    });
    grid.map(|grid| grid.columns * grid.echoes)
}
