//! Points as comma-separated text.

use std::{fs::File, io};

use serde::Serialize;

use super::{Sink, time_s};
use crate::lidar::PointKind;
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;
use crate::world::NO_OBJECT;

#[derive(Serialize)]
struct Row {
    frame: u64,
    time_s: f64,
    x: f32,
    y: f32,
    z: f32,
    intensity: f32,
    reflectivity: f32,
    range_m: f32,
    azimuth_deg: f32,
    elevation_deg: f32,
    radial_velocity_m_s: f32,
    pulse_width_m: f32,
    ring: u32,
    echo: u32,
    beam_id: u32,
    clutter: u8,
    object_id: Option<u64>,
}

pub struct CsvSink(csv::Writer<File>);

impl CsvSink {
    pub fn new(file: File) -> Self {
        Self(csv::WriterBuilder::new().buffer_capacity(1 << 18).from_writer(file))
    }
}

impl Sink for CsvSink {
    fn write(&mut self, frame: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        for point in scan.points() {
            let [x, y, z] = point.position_m;
            self.0.serialize(Row {
                frame,
                time_s: time_s(scan, &point),
                x,
                y,
                z,
                intensity: point.intensity_percent,
                reflectivity: point.reflectivity_percent,
                range_m: point.range_m,
                azimuth_deg: point.azimuth_rad.to_degrees() as f32,
                elevation_deg: point.elevation_rad.to_degrees() as f32,
                radial_velocity_m_s: point.radial_velocity_m_s,
                pulse_width_m: point.pulse_width_m,
                ring: point.ring,
                echo: point.echo,
                beam_id: point.beam_id,
                clutter: u8::from(point.kind == PointKind::Clutter),
                object_id: (point.object_id != NO_OBJECT).then_some(point.object_id),
            })?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
