//! Points as LAS 1.4, plain or compressed. What LAS has no field for goes into described extra bytes.

use std::fs::File;
use std::io::{self, BufWriter};

use las::point::{Classification, Format};
use las::{Builder, Transform, Vector, Vlr, Writer};

use super::record::{self, AFTER_INTENSITY, Kind, record};
use super::{Sink, time_s};
use crate::files::clouds::{EXTRA_BYTES, EXTRA_BYTES_ENTRY, LAS_STEPS_PER_PERCENT};
use crate::lidar::{Point, PointKind};
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;

/// With 32 bits this reaches 214 km.
const STEP_M: f64 = 1e-4;

pub struct LasSink {
    writer: Option<Writer<BufWriter<File>>>,
    record_length: usize,
    points: Vec<Point>,
}

impl LasSink {
    pub fn new(file: File, has_frames: bool, is_compressed: bool) -> io::Result<Self> {
        let record_length = record::length(has_frames);
        let extra_bytes = (record_length - AFTER_INTENSITY) as u16;
        let step = Transform { scale: STEP_M, offset: 0.0 };
        let mut builder = Builder::from((1, 4));
        // A date would make the same run give other bytes tomorrow.
        builder.date = None;
        builder.generating_software = "osiray".into();
        builder.has_wkt_crs = true;
        builder.transforms = Vector { x: step, y: step, z: step };
        builder.point_format = Format { is_compressed, extra_bytes, ..Format::new(6).map_err(io::Error::other)? };
        builder.vlrs.push(Vlr {
            user_id: EXTRA_BYTES.0.into(),
            record_id: EXTRA_BYTES.1,
            description: String::new(),
            data: record::fields(has_frames)[AFTER_INTENSITY / 4..].iter().flat_map(describe).collect(),
        });
        let writer = builder.into_header().and_then(|header| Writer::new(BufWriter::new(file), header));
        Ok(Self { writer: Some(writer.map_err(io::Error::other)?), record_length, points: Vec::new() })
    }
}

fn describe(&(name, kind): &(&str, Kind)) -> [u8; EXTRA_BYTES_ENTRY] {
    let mut entry = [0; EXTRA_BYTES_ENTRY];
    entry[2] = match kind {
        Kind::U8 => 1,
        Kind::U16 => 3,
        Kind::U32 => 5,
        Kind::U64 => 7,
        Kind::F32 => 9,
    };
    entry[4..4 + name.len()].copy_from_slice(name.as_bytes());
    entry
}

impl Sink for LasSink {
    fn write(&mut self, frame: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        let writer = self.writer.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        self.points.clear();
        self.points.extend(scan.returns());
        for echoes in self.points.chunk_by(|a, b| a.beam_id == b.beam_id) {
            for (point, return_number) in echoes.iter().zip(1..) {
                let [x, y, z] = point.position_m.map(f64::from);
                let is_clutter = point.kind == PointKind::Clutter;
                let stored = las::Point {
                    x,
                    y,
                    z,
                    intensity: (f64::from(point.intensity_percent) * LAS_STEPS_PER_PERCENT).round() as u16,
                    return_number,
                    number_of_returns: echoes.len() as u8,
                    classification: if is_clutter { Classification::HighNoise } else { Classification::default() },
                    gps_time: Some(time_s(scan, point)),
                    extra_bytes: record(point, frame)[AFTER_INTENSITY..self.record_length].to_vec(),
                    ..Default::default()
                };
                writer.write_point(stored).map_err(io::Error::other)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        let Some(mut writer) = self.writer.take() else { return Ok(()) };
        let closed = writer.close();
        if closed.is_err() {
            // Dropped, it would try again and panic.
            std::mem::forget(writer);
        }
        closed.map_err(io::Error::other)
    }
}
