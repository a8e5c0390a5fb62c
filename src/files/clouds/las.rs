//! LAS and LAZ, with the fields that their extra bytes describe.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use las::{Header, Reader};
use pcd_rs::ValueKind as Kind;

use super::fields::{Parsed, Rows, Wanted, at_point};
use super::pcd::read_value;

/// LAS spreads intensities over 16 bits.
pub const LAS_STEPS_PER_PERCENT: f64 = 655.35;
/// The user and record id of the description of extra bytes, and the length of each of its entries.
pub const EXTRA_BYTES: (&str, u16) = ("LASF_Spec", 4);
pub const EXTRA_BYTES_ENTRY: usize = 192;

const BATCH_POINTS: u64 = 4096;

/// The names and types of the extra fields, up to the first that is not a plain number.
fn extra_fields(header: &Header) -> (Vec<String>, Vec<Kind>) {
    const KINDS: [Kind; 10] =
        [Kind::U8, Kind::I8, Kind::U16, Kind::I16, Kind::U32, Kind::I32, Kind::U64, Kind::I64, Kind::F32, Kind::F64];
    let descriptions = header.vlrs().iter().filter(|vlr| (vlr.user_id.as_str(), vlr.record_id) == EXTRA_BYTES);
    let entries = descriptions.flat_map(|vlr| vlr.data.as_chunks::<EXTRA_BYTES_ENTRY>().0);
    entries
        .map_while(|entry| {
            let kind = *KINDS.get(usize::from(entry[2]).checked_sub(1)?)?;
            Some((String::from_utf8_lossy(&entry[4..36]).replace('\0', ""), kind))
        })
        .collect()
}

/// The decompressor panics on some damaged data.
fn guarded<T>(read: impl FnOnce() -> las::Result<T>) -> Parsed<T> {
    Ok(catch_unwind(AssertUnwindSafe(read)).map_err(|_| "it cannot be decoded")??)
}

pub fn open<const N: usize>(path: &Path, wanted: Wanted<N>) -> Parsed<Rows<N>> {
    path.metadata()?;
    let mut reader =
        guarded(|| Reader::from_path(path)).map_err(|cause| format!("has no usable LAS header: {cause}"))?;
    let (count, (extra_names, kinds)) = (reader.header().number_of_points(), extra_fields(reader.header()));
    let names = ["x", "y", "z", "intensity"].into_iter().chain(extra_names.iter().map(String::as_str));
    let places = wanted.places(&names.collect::<Vec<_>>())?;
    let mut values = Vec::new();
    let mut read_batch = move || -> Parsed<Vec<[f64; N]>> {
        let batch = guarded(|| reader.read_points(BATCH_POINTS))?;
        let rows = batch.points().map(|point| {
            let point = point?;
            values.clear();
            values.extend([point.x, point.y, point.z, f64::from(point.intensity) / LAS_STEPS_PER_PERCENT]);
            let mut extra = point.extra_bytes.as_slice();
            values.extend(kinds.iter().map_while(|&kind| read_value(&mut extra, kind).ok()));
            Ok(places.pick(&values))
        });
        rows.collect()
    };
    let mut batch = Vec::new().into_iter();
    Ok(Box::new((1..=count).map(move |number| {
        if batch.len() == 0 {
            batch = read_batch().map_err(|cause| at_point(number, count, cause))?.into_iter();
        }
        batch.next().ok_or_else(|| at_point(number, count, "the file is cut off"))
    })))
}
