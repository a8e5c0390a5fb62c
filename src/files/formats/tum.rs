//! The sensor's pose in the world at the end of each scan, as a TUM trajectory.

use std::fs::File;
use std::io::{self, Write};

use super::Sink;
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;

pub struct TumSink(pub File);

impl Sink for TumSink {
    fn write(&mut self, _: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        let pose = scan.scene().sensor_at(0.0).pose;
        let (at_m, turn) = (pose.translation, pose.rotation);
        let values = [scan.end_ns() as f64 / 1e9, at_m.x, at_m.y, at_m.z, turn.i, turn.j, turn.k, turn.w];
        writeln!(self.0, "{}", values.map(|value| value.to_string()).join(" "))
    }

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}
