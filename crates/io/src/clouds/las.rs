//! LAS and LAZ, with the fields that their extra bytes describe.

use std::io::{BufReader, Seek};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{fs::File, panic, path::Path, thread};

use las::{Header, LazParallelism, PointData, Reader, ReaderOptions};
use pcd_rs::ValueKind as Kind;

use super::fields::{Parsed, Rows, Wanted, at_point};
use super::las_sizes;
use super::pcd::read_value;

/// LAS spreads intensities over 16 bits.
pub const LAS_STEPS_PER_PERCENT: f64 = 655.35;
/// The user and record id of the description of extra bytes, and the length of each of its entries.
pub const EXTRA_BYTES: (&str, u16) = ("LASF_Spec", 4);
pub const EXTRA_BYTES_ENTRY: usize = 192;

const BATCH_POINTS: u64 = 16_384;
const DECODER_THREAD: &str = "LAS decoder";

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

/// The decompressor panics on some damaged data, so it has a thread of its own. This keeps the text of such a panic off
/// standard error, for the whole process. The reader's error tells of it.
pub fn hush_decoder_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if thread::current().name() != Some(DECODER_THREAD) {
            report(panic);
        }
    }));
}

/// Gives the header, and then the points, until they fail or are no longer wanted.
fn decode(
    source: BufReader<File>,
    header: &SyncSender<las::Result<Header>>,
    points: &SyncSender<las::Result<PointData>>,
) {
    // The parallel decompressor trusts more sizes, and would panic on other threads.
    match Reader::with_options(source, ReaderOptions::default().with_laz_parallelism(LazParallelism::No)) {
        Err(error) => drop(header.send(Err(error))),
        Ok(mut reader) => {
            let _ = header.send(Ok(reader.header().clone()));
            while points.send(reader.read_points(BATCH_POINTS)).is_ok() {}
        }
    }
}

fn receive<T>(decoded: &Receiver<las::Result<T>>) -> Parsed<T> {
    Ok(decoded.recv().map_err(|_| "it cannot be decoded")??)
}

pub fn open<const N: usize>(path: &Path, wanted: Wanted<N>) -> Parsed<Rows<N>> {
    let file = File::open(path)?;
    let (length, mut source) = (file.metadata()?.len(), BufReader::new(file));
    let unusable = |cause| format!("has no usable LAS header: {cause}");
    las_sizes::check(&mut source, length).map_err(unusable)?;
    source.rewind()?;
    let ((header_out, header), (batches_out, batches)) = (sync_channel(0), sync_channel(0));
    thread::Builder::new().name(DECODER_THREAD.into()).spawn(move || decode(source, &header_out, &batches_out))?;
    let header = receive(&header).map_err(unusable)?;

    let (count, (extra_names, kinds)) = (header.number_of_points(), extra_fields(&header));
    let names = ["x", "y", "z", "intensity"].into_iter().chain(extra_names.iter().map(String::as_str));
    let places = wanted.places(&names.collect::<Vec<_>>())?;
    let mut values = Vec::new();
    let mut read_batch = move || -> Parsed<Vec<[f64; N]>> {
        let batch = receive(&batches)?;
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
