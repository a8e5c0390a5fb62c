//! Points as KITTI stores them: x, y, z and a reflectance from 0 to 1, with no header.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::Sink;
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;

pub struct KittiSink(BufWriter<File>);

impl KittiSink {
    pub fn new(file: File) -> Self {
        Self(BufWriter::with_capacity(1 << 18, file))
    }
}

impl Sink for KittiSink {
    fn write(&mut self, _: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        scan.returns().try_for_each(|point| {
            let [x, y, z] = point.position_m;
            self.0.write_all([x, y, z, point.intensity_percent / 100.0].map(f32::to_le_bytes).as_flattened())
        })
    }

    fn finish(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
