//! Holds the sizes that a LAS or LAZ file states against its length. The crates allocate whatever they are told.

use std::io::{self, Read, Seek, SeekFrom};

use las::raw::{Header, Vlr};
use pcd_rs::byteorder::{LE, ReadBytesExt};

use super::fields::Parsed;

const MAX_POINT_BYTES: u16 = 4096;
/// Where an extended record states its length.
const EXTENDED_LENGTH_AT: u64 = 20;
const LASZIP_RECORD_ID: u16 = 22204;
const UNCHUNKED: u16 = 1;
const VARIABLE_CHUNKS: u32 = u32::MAX;

fn fits(size: u64, limit: u64, what: &str) -> Parsed<()> {
    if size <= limit { Ok(()) } else { Err(format!("it is cut off, or states too large a size for {what}").into()) }
}

pub fn check(source: &mut (impl Read + Seek), length: u64) -> Parsed<()> {
    let header = Header::read_from(&mut *source)?;
    if !(1..=MAX_POINT_BYTES).contains(&header.point_data_record_length) {
        return Err(format!("a point must have from 1 to {MAX_POINT_BYTES} bytes").into());
    }
    let mut laszip = None;
    for _ in 0..header.number_of_variable_length_records {
        let record = Vlr::read_from(&mut *source, false)?;
        laszip = laszip.or((record.record_id == LASZIP_RECORD_ID).then_some(record.data));
    }
    if let Some(extended) = header.evlr {
        source.seek(SeekFrom::Start(extended.start_of_first_evlr.saturating_add(EXTENDED_LENGTH_AT)))?;
        fits(source.read_u64::<LE>()?, length, "an extended record")?;
    }
    let is_compressed = header.point_data_record_format & 0xc0 != 0;
    laszip.filter(|_| is_compressed).map_or(Ok(()), |laszip| check_chunks(source, length, &header, &laszip))
}

fn check_chunks(source: &mut (impl Read + Seek), length: u64, header: &Header, laszip: &[u8]) -> Parsed<()> {
    let from = |at: usize| laszip.get(at..).unwrap_or_default();
    let (compressor, chunk_points) = (from(0).read_u16::<LE>()?, from(12).read_u32::<LE>()?);
    let (mut point_bytes, mut layers) = (0, 0);
    for item in (0..usize::from(from(32).read_u16::<LE>()?)).map(|index| 34 + 6 * index) {
        let (kind, bytes) = (from(item).read_u16::<LE>()?, u64::from(from(item + 2).read_u16::<LE>()?));
        point_bytes += bytes;
        // Of LAS 1.4: the point, colour, colour with infrared, a wave packet, and extra bytes.
        layers += [9, 1, 2, 1, bytes].get(usize::from(kind).wrapping_sub(10)).unwrap_or(&0);
    }
    if point_bytes != u64::from(header.point_data_record_length) || chunk_points == 0 {
        return Err("its compression does not fit its points".into());
    }
    let mut position = u64::from(header.offset_to_point_data);
    if compressor != UNCHUNKED {
        if let Ok(chunks) = chunk_count(source, position) {
            fits(u64::from(chunks) * point_bytes, length, "its table of chunks")?;
        }
        position += 8;
    }
    let legacy_points = u64::from(header.number_of_point_records);
    let mut points = header.large_file.map_or(0, |large| large.number_of_point_records).max(legacy_points);
    while layers > 0 && points > 0 {
        position += point_bytes + 4 + 4 * layers;
        fits(position, length, "a chunk")?;
        source.seek(SeekFrom::Start(position - 4 * layers - 4))?;
        let own_points = source.read_u32::<LE>()?;
        for _ in 0..layers {
            position += u64::from(source.read_u32::<LE>()?);
        }
        fits(position, length, "a chunk")?;
        points = points.saturating_sub(if chunk_points == VARIABLE_CHUNKS { own_points } else { chunk_points }.into());
    }
    Ok(())
}

/// A file can be read without its table of chunks.
fn chunk_count(source: &mut (impl Read + Seek), points_at: u64) -> io::Result<u32> {
    source.seek(SeekFrom::Start(points_at))?;
    let mut table_at = source.read_i64::<LE>()?;
    // A writer that could not go back puts it at the end.
    if table_at <= points_at as i64 {
        source.seek(SeekFrom::End(-8))?;
        table_at = source.read_i64::<LE>()?;
    }
    source.seek(SeekFrom::Start((table_at as u64).saturating_add(4)))?;
    source.read_u32::<LE>()
}
