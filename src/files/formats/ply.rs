//! Points as the vertices of a binary PLY file.

use std::fs::File;
use std::io::{self, Seek, Write};

use ply_rs_bw::ply::{Addable, DefaultElement, ElementDef, Encoding, Header, PropertyDef, PropertyType, ScalarType};
use ply_rs_bw::writer::Writer;

use super::Sink;
use super::record::{self, Kind, OBJECT_ID, record};
use crate::osi::SensorDataBuffer;
use crate::sensor::Scan;
use crate::world::NO_OBJECT;

pub struct PlySink {
    file: File,
    has_frames: bool,
    points: usize,
    records: Vec<u8>,
}

impl PlySink {
    pub fn new(file: File, has_frames: bool) -> io::Result<Self> {
        let mut sink = Self { file, has_frames, points: 0, records: Vec::new() };
        sink.write_header()?;
        Ok(sink)
    }

    /// Always of one length, so that the count can be filled in at the end of a stream.
    fn write_header(&mut self) -> io::Result<()> {
        let mut vertex = ElementDef { count: self.points, ..ElementDef::new("vertex".into()) };
        for &(name, kind) in record::fields(self.has_frames) {
            let scalar = match kind {
                Kind::F32 => ScalarType::Float,
                Kind::U8 => ScalarType::UChar,
                Kind::U16 => ScalarType::UShort,
                Kind::U32 => ScalarType::UInt,
                // PLY has no 64-bit integers.
                Kind::U64 => ScalarType::Double,
            };
            vertex.properties.add(PropertyDef::new(name.into(), PropertyType::Scalar(scalar)));
        }
        let comment = format!("written by osiray{:1$}", "", 20 - self.points.to_string().len());
        let mut header = Header { encoding: Encoding::BinaryLittleEndian, comments: vec![comment], ..Header::new() };
        header.elements.add(vertex);
        self.records.clear();
        Writer::<DefaultElement>::new().write_header(&mut self.records, &header)?;
        self.file.rewind()?;
        self.file.write_all(&self.records)
    }
}

impl Sink for PlySink {
    fn write(&mut self, frame: u64, scan: &mut Scan, _: &mut SensorDataBuffer) -> io::Result<()> {
        self.records.clear();
        for point in scan.returns() {
            let mut record = record(&point, frame);
            let object_id = if point.object_id == NO_OBJECT { -1.0 } else { point.object_id as f64 };
            record[OBJECT_ID].copy_from_slice(&object_id.to_le_bytes());
            self.records.extend_from_slice(&record[..record::length(self.has_frames)]);
            self.points += 1;
        }
        self.file.write_all(&self.records)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.write_header()
    }
}
