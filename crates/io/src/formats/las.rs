//! Points as LAS 1.4, plain or compressed. What LAS has no field for goes into described extra bytes.

use std::fs::File;
use std::io::{self, Write};

use las::point::Format;
use las::{Builder, Header, PointData, PointDataBuilder, Transform, Vector, Vlr};

use super::laz::Chunks;
use super::record::{AFTER_INTENSITY, FieldType, RecordFields};
use super::whole::write_header;
use super::{Place, Scratch, Sink};
use crate::clouds::{EXTRA_BYTES, EXTRA_BYTES_ENTRY, LAS_STEPS_PER_PERCENT, signature};
use crate::output_scan::OutputScan;
use osiray_models::cloud::{Point, PointKind};

/// With 32 bits this reaches 214 km.
const STEPS_PER_M: f64 = 1e4;
/// Of point format 6.
const STANDARD_BYTES: usize = 30;
const RETURNS_AT: usize = 14;
/// "Low point", since most ghosts lie under the road.
const LOW_NOISE_CLASS: u8 = 7;
const HIGH_NOISE_CLASS: u8 = 18;
/// Where the header names the program.
const SOFTWARE_AT: usize = 58;

pub struct LasSink {
    file: File,
    header: Header,
    layout: RecordFields,
    scans: u64,
    /// The records of scans that are not in the file yet.
    pending: Vec<u8>,
    batch: PointData,
    /// Those of a compressed file.
    chunks: Option<Chunks>,
}

impl LasSink {
    pub fn new(file: File, layout: RecordFields, is_compressed: bool) -> io::Result<Self> {
        let extra_bytes = (layout.length() - AFTER_INTENSITY) as u16;
        let step = Transform { scale: 1.0 / STEPS_PER_M, offset: 0.0 };
        let mut builder = Builder::from((1, 4));
        // A date would make the same run give other bytes tomorrow.
        builder.date = None;
        builder.generating_software = String::new();
        builder.has_wkt_crs = true;
        builder.transforms = Vector { x: step, y: step, z: step };
        builder.point_format = Format { is_compressed, extra_bytes, ..Format::new(6).map_err(io::Error::other)? };
        builder.vlrs.push(Vlr {
            user_id: EXTRA_BYTES.0.into(),
            record_id: EXTRA_BYTES.1,
            description: String::new(),
            data: layout.fields().skip(AFTER_INTENSITY / 4).flat_map(describe).collect(),
        });
        let compression = is_compressed.then(|| Chunks::describe(extra_bytes)).transpose()?;
        builder.vlrs.extend(compression.as_ref().map(|(_, record)| record.clone()));
        let header = builder.into_header().map_err(io::Error::other)?;
        let batch = PointDataBuilder::new().for_header(&header).build();
        let mut sink = Self { file, header, layout, scans: 0, pending: Vec::new(), batch, chunks: None };
        let points_at = sink.update_header()?;
        sink.chunks = compression.map(|(format, _)| Chunks::start(&sink.file, points_at, format)).transpose()?;
        Ok(sink)
    }

    /// Gives its length.
    fn update_header(&self) -> io::Result<u64> {
        let (mut bytes, software) = (Vec::new(), signature(self.scans));
        self.header.write_to(&mut bytes).map_err(io::Error::other)?;
        // The crate has no way to change this field of a header.
        bytes[SOFTWARE_AT..][..software.len()].copy_from_slice(software.as_bytes());
        write_header(&self.file, &bytes).map(|()| bytes.len() as u64)
    }

    fn write_pending(&mut self) -> io::Result<()> {
        match &mut self.chunks {
            Some(chunks) => chunks.append(&self.file, &self.pending)?,
            None => self.file.write_all(&self.pending)?,
        }
        self.batch.resize_for(self.pending.len() / self.batch.record_len()).copy_from_slice(&self.pending);
        self.header.add_point_data(&self.batch);
        self.pending.clear();
        self.update_header().map(drop)
    }
}

fn describe((name, kind): (&str, FieldType)) -> [u8; EXTRA_BYTES_ENTRY] {
    let mut entry = [0; EXTRA_BYTES_ENTRY];
    entry[2] = match kind {
        FieldType::U8 => 1,
        FieldType::U16 => 3,
        FieldType::U32 => 5,
        FieldType::U64 => 7,
        FieldType::F32 => 9,
    };
    entry[4..4 + name.len()].copy_from_slice(name.as_bytes());
    entry
}

/// With no return numbers yet.
#[inline(always)]
fn standard_fields(point: &Point, time_ns: i64) -> [u8; STANDARD_BYTES] {
    let steps = |axis_m: f32| (f64::from(axis_m) * STEPS_PER_M + 0.5_f64.copysign(axis_m.into())) as i32;
    let intensity = (f64::from(point.intensity_percent) * LAS_STEPS_PER_PERCENT + 0.5) as u16;
    let mut fields = [0; STANDARD_BYTES];
    fields[..12].copy_from_slice(point.position_m.map(|axis_m| steps(axis_m).to_le_bytes()).as_flattened());
    fields[12..RETURNS_AT].copy_from_slice(&intensity.to_le_bytes());
    fields[16] = match point.kind {
        PointKind::Clutter => HIGH_NOISE_CLASS,
        PointKind::Ghost => LOW_NOISE_CLASS,
        PointKind::Surface | PointKind::Missing => 0,
    };
    fields[22..].copy_from_slice(&(time_ns as f64 / 1e9).to_le_bytes());
    fields
}

impl Sink for LasSink {
    fn write(&mut self, place: Place, scan: &mut OutputScan, _: &mut Scratch) -> io::Result<()> {
        let (layout, pending, length) = (self.layout, &mut self.pending, self.batch.record_len());
        let (mut firing, mut returns) = (None, 0);
        scan.for_each_return(|point, tags| {
            let time_ns = scan.time_ns(point);
            pending.extend_from_slice(&standard_fields(point, time_ns));
            pending.extend_from_slice(&layout.record(point, tags, place.frame)[AFTER_INTENSITY..layout.length()]);
            let own = Some((tags.sensor, point.beam_id, time_ns));
            returns = if std::mem::replace(&mut firing, own) == own && returns < 15 { returns + 1 } else { 1 };
            // Each return of a firing holds its own number and, above that, how many there are.
            for (record, number) in pending.rchunks_exact_mut(length).zip((1..=returns).rev()) {
                record[RETURNS_AT] = returns << 4 | number;
            }
        });
        self.scans += 1;
        let is_due = self.chunks.as_ref().is_none_or(|chunks| chunks.is_worth_appending(self.pending.len() / length));
        if is_due { self.write_pending() } else { Ok(()) }
    }

    fn finish(&mut self) -> io::Result<()> {
        self.write_pending()
    }
}
