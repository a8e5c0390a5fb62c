//! Points as KITTI stores them, and their labels as SemanticKITTI does. Neither has a header.

use crate::output_scan::Label;
use std::fs::File;
use std::io::{self, Write};

use super::{Place, Scratch, Sink};
use crate::output_scan::OutputScan;
use osiray_world::NO_OBJECT;

/// x, y, z and a reflectance from 0 to 1.
pub struct PointSink(pub File);

impl Sink for PointSink {
    fn write(&mut self, _: Place, scan: &mut OutputScan, Scratch { points, .. }: &mut Scratch) -> io::Result<()> {
        points.clear();
        scan.for_each_return(|point, _| {
            let [x, y, z] = point.position_m;
            points.extend_from_slice([x, y, z, point.intensity_percent / 100.0].map(f32::to_le_bytes).as_flattened());
        });
        self.0.write_all(points)
    }
}

/// A class and an instance, of 16 bits each.
pub struct LabelSink(pub File);

impl Sink for LabelSink {
    fn write(&mut self, _: Place, scan: &mut OutputScan, Scratch { points, .. }: &mut Scratch) -> io::Result<()> {
        points.clear();
        scan.for_each_return(|point, tags| {
            let instance = if point.object_id == NO_OBJECT { 0 } else { point.object_id % u64::from(u16::MAX) + 1 };
            points.extend_from_slice(
                &((instance as u32) << 16 | u32::from(Label::of(point, tags.class).semantic_kitti)).to_le_bytes(),
            );
        });
        self.0.write_all(points)
    }
}
