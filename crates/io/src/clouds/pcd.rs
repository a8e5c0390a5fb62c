//! PCD: ascii, binary and compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use pcd_rs::byteorder::{LE, ReadBytesExt};
use pcd_rs::{DataKind, PcdDeserialize, PcdMeta, Reader, Schema, ValueKind};

use super::fields::{Parsed, Rows, Wanted, at_point, numbers_of_line};

/// More values in a point than any descriptor has.
const MOST_VALUES: u64 = 1 << 16;

/// Three bytes stand for at most 264.
const LZF_BEST_RATIO: u32 = 88;

/// All values of a point. The crate's own record would allocate for each of them.
struct Values(Vec<f64>);

fn value_count(schema: &Schema) -> usize {
    schema.iter().map(|field| field.count as usize).sum()
}

impl PcdDeserialize for Values {
    fn is_dynamic() -> bool {
        true
    }

    fn read_spec() -> Vec<(Option<String>, ValueKind, Option<usize>)> {
        Vec::new()
    }

    fn read_chunk<R: BufRead>(source: &mut R, schema: &Schema) -> pcd_rs::Result<Self> {
        let mut values = Vec::with_capacity(schema.len());
        for field in schema.iter() {
            for _ in 0..field.count {
                values.push(read_value(source, field.kind)?);
            }
        }
        Ok(Self(values))
    }

    fn read_line<R: BufRead>(source: &mut R, schema: &Schema) -> pcd_rs::Result<Self> {
        Ok(Self(numbers_of_line(source, value_count(schema)).map_err(|cause| io::Error::other(cause.to_string()))?))
    }
}

#[inline]
pub fn read_value(source: &mut impl io::Read, kind: ValueKind) -> io::Result<f64> {
    Ok(match kind {
        ValueKind::U8 => source.read_u8()?.into(),
        ValueKind::I8 => source.read_i8()?.into(),
        ValueKind::U16 => source.read_u16::<LE>()?.into(),
        ValueKind::I16 => source.read_i16::<LE>()?.into(),
        ValueKind::U32 => source.read_u32::<LE>()?.into(),
        ValueKind::I32 => source.read_i32::<LE>()?.into(),
        ValueKind::U64 => source.read_u64::<LE>()? as f64,
        ValueKind::I64 => source.read_i64::<LE>()? as f64,
        ValueKind::F32 => source.read_f32::<LE>()?.into(),
        ValueKind::F64 => source.read_f64::<LE>()?,
    })
}

pub fn open<const N: usize>(path: &Path, wanted: Wanted<N>) -> Parsed<Rows<N>> {
    let mut source = BufReader::with_capacity(1 << 16, File::open(path)?);
    let meta = PcdMeta::from_reader(&mut source).map_err(|cause| format!("has no usable PCD header: {cause}"))?;
    let (fields, count) = (&meta.field_defs, meta.num_points);
    if fields.iter().fold(0, |sum: u64, field| sum.saturating_add(field.count)) > MOST_VALUES {
        return Err(format!("its header gives a point more than {MOST_VALUES} values").into());
    }
    // The crate trusts these two sizes.
    if meta.data == DataKind::BinaryCompressed && count > 0 {
        let record_length: u64 = fields.iter().map(|field| field.kind.byte_size() as u64 * field.count).sum();
        let (packed, unpacked) = (source.read_u32::<LE>()?, source.read_u32::<LE>()?);
        let is_possible = u64::from(packed) <= path.metadata()?.len() && unpacked / LZF_BEST_RATIO <= packed;
        if !is_possible || Some(unpacked.into()) != record_length.checked_mul(count) {
            return Err(format!("its compressed data is cut off, or does not hold the {count} points it states").into());
        }
    }
    let names =
        fields.iter().flat_map(|field| (0..field.count).map(|at| if at == 0 { field.name.as_str() } else { "" }));
    let places = wanted.places(&names.collect::<Vec<_>>())?;
    source.rewind()?;
    let mut reader = Reader::<Values, _>::from_reader(source)?;
    Ok(Box::new((1..=count).map(move |number| {
        let values = reader.next().ok_or_else(|| at_point(number, count, "the file is cut off"))?;
        values.map(|values| places.pick(&values.0)).map_err(|cause| at_point(number, count, cause))
    })))
}
