//! The sensor's pose in the world at the end of each scan, as a TUM trajectory. For a merged cloud, the vehicle's.

use std::fs::File;
use std::io::{self, Write};

use super::{Place, Scratch, Sink};
use crate::output_scan::OutputScan;

pub struct TumSink(pub File);

impl Sink for TumSink {
    fn write(&mut self, _: Place, scan: &mut OutputScan, _: &mut Scratch) -> io::Result<()> {
        let pose = match scan {
            OutputScan::Scan(scan) => scan.pose(),
            OutputScan::Merged(cloud) => cloud.pose.vehicle(),
        };
        let (at_m, turn) = (pose.translation, pose.rotation);
        let values = [scan.end_ns() as f64 / 1e9, at_m.x, at_m.y, at_m.z, turn.i, turn.j, turn.k, turn.w];
        self.0.write_all((values.map(|value| value.to_string()).join(" ") + "\n").as_bytes())
    }
}
