//! Points as the vertices of a binary PLY file.

use std::fs::File;
use std::io::{self, Write};

use ply_rs_bw::ply::{Addable, DefaultElement, ElementDef, Encoding, Header, PropertyDef, PropertyType, ScalarType};
use ply_rs_bw::writer::Writer;

use super::record::{FieldType, OBJECT_ID, RecordFields, object_id_as_float};
use super::whole::write_header;
use super::{Place, Scratch, Sink};
use crate::clouds::signature;
use crate::output_scan::OutputScan;

pub struct PlySink {
    file: File,
    layout: RecordFields,
    scans: u64,
    points: usize,
}

impl PlySink {
    pub fn new(file: File, layout: RecordFields) -> io::Result<Self> {
        let sink = Self { file, layout, scans: 0, points: 0 };
        sink.update_header()?;
        Ok(sink)
    }

    /// Always of one length, so that it can be brought up to date after each scan.
    fn update_header(&self) -> io::Result<()> {
        let mut vertex = ElementDef { count: self.points, ..ElementDef::new("vertex".into()) };
        for (name, kind) in self.layout.fields() {
            let scalar = match kind {
                FieldType::F32 => ScalarType::Float,
                FieldType::U8 => ScalarType::UChar,
                FieldType::U16 => ScalarType::UShort,
                FieldType::U32 => ScalarType::UInt,
                // PLY has no 64-bit integers.
                FieldType::U64 => ScalarType::Double,
            };
            vertex.properties.add(PropertyDef::new(name.into(), PropertyType::Scalar(scalar)));
        }
        let comment = format!("written by {:1$}", signature(self.scans), 50 - self.points.to_string().len());
        let mut header = Header { encoding: Encoding::BinaryLittleEndian, comments: vec![comment], ..Header::new() };
        header.elements.add(vertex);
        let mut text = Vec::new();
        Writer::<DefaultElement>::new().write_header(&mut text, &header)?;
        write_header(&self.file, &text)
    }
}

impl Sink for PlySink {
    fn write(&mut self, place: Place, scan: &mut OutputScan, Scratch { points, .. }: &mut Scratch) -> io::Result<()> {
        points.clear();
        scan.for_each_return(|point, tags| {
            let mut record = self.layout.record(point, tags, place.frame);
            record[OBJECT_ID].copy_from_slice(&object_id_as_float(point));
            points.extend_from_slice(&record[..self.layout.length()]);
        });
        self.file.write_all(points)?;
        self.points += points.len() / self.layout.length();
        self.scans += 1;
        self.update_header()
    }
}
