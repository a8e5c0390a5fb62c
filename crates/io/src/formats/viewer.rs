//! What the clouds for Lichtblick and for ROS share: their points, and the tree of their frames.

use super::record::{object_id_as_float, pack};
use crate::output_scan::Label;
use crate::output_scan::{OutputScan, ScanPose};
use osiray_world::Pose;

#[derive(Clone, Copy)]
pub enum Number {
    U8,
    U16,
    F32,
    F64,
}

pub const POINT_BYTES: usize = 32;

/// With their offsets. Each lies at a multiple of its size.
const FIELDS: [(&str, u32, Number); 9] = [
    ("x", 0, Number::F32),
    ("y", 4, Number::F32),
    ("z", 8, Number::F32),
    ("intensity", 12, Number::F32),
    ("ring", 16, Number::U16),
    ("class", 18, Number::U8),
    ("sensor", 19, Number::U8),
    ("time", 20, Number::F32),
    ("object_id", 24, Number::F64),
];

pub fn fields(scan: &OutputScan) -> impl Iterator<Item = (&'static str, u32, Number)> + Clone + use<> {
    let is_merged = matches!(scan, OutputScan::Merged(_));
    FIELDS.into_iter().filter(move |&(name, ..)| is_merged || name != "sensor")
}

/// As [`pack`].
pub fn pack_points(scan: &OutputScan, records: &mut Vec<u8>) -> Option<usize> {
    pack(scan, POINT_BYTES, records, |point, tags| {
        let ([x, y, z], mut record) = (point.position_m, [0; POINT_BYTES]);
        record[..16].copy_from_slice([x, y, z, point.intensity_percent].map(f32::to_le_bytes).as_flattened());
        record[16..18].copy_from_slice(&(point.ring as u16).to_le_bytes());
        record[18..20].copy_from_slice(&[Label::of(point, tags.class).class, tags.sensor]);
        record[20..24].copy_from_slice(&(point.time_s as f32).to_le_bytes());
        record[24..].copy_from_slice(&object_id_as_float(point));
        record
    })
}

/// The pose of a child frame in its parent.
pub struct Link<'a> {
    pub parent: &'a str,
    pub child: &'a str,
    pub pose: Pose,
}

/// The frame that a cloud is in, and the link from the vehicle's frame to it, unless they are one.
pub fn cloud_frame<'a>(pose: &ScanPose, vehicle: &'a str, sensor: &'a str) -> (&'a str, Option<Link<'a>>) {
    let link = pose.mounting.map(|pose| Link { parent: vehicle, child: sensor, pose });
    (link.as_ref().map_or(vehicle, |link| link.child), link)
}

/// Whole seconds, and the nanoseconds after them.
pub fn split_time(time_ns: i64) -> (i64, u32) {
    (time_ns.div_euclid(1_000_000_000), time_ns.rem_euclid(1_000_000_000) as u32)
}
