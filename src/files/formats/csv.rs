//! Points as comma-separated text.

use std::{fs::File, io};

use super::Sink;
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;
use crate::world::NO_OBJECT;

const HEADER: [&str; 13] = [
    "frame",
    "time_s",
    "x",
    "y",
    "z",
    "intensity",
    "range_m",
    "azimuth_deg",
    "elevation_deg",
    "radial_velocity_m_s",
    "ring",
    "beam_id",
    "object_id",
];

pub struct CsvSink {
    out: csv::Writer<File>,
    has_header: bool,
}

impl CsvSink {
    pub fn new(file: File) -> Self {
        Self { out: csv::WriterBuilder::new().buffer_capacity(1 << 18).from_writer(file), has_header: false }
    }
}

impl Sink for CsvSink {
    fn write(&mut self, frame: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            self.out.write_record(HEADER)?;
        }
        for point in scan.points() {
            let time_s = (scan.end_ns() as f64 + (point.time_s * 1e9).round()) / 1e9;
            let [azimuth_deg, elevation_deg] =
                [point.azimuth_rad, point.elevation_rad].map(|angle| angle.to_degrees() as f32);
            let measured =
                [point.intensity_percent, point.range_m, azimuth_deg, elevation_deg, point.radial_velocity_m_s];
            let object_id = (point.object_id != NO_OBJECT).then_some(point.object_id);
            self.out.serialize((frame, time_s, point.position_m, measured, point.ring, point.beam_id, object_id))?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
