//! Points as LAS 1.4, plain or compressed. What LAS has no field for goes into described extra bytes.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::num::NonZero;

use las::point::Format;
use las::{Builder, PointData, PointDataBuilder, Transform, Vector, Vlr, Writer};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::record::{AFTER_INTENSITY, Kind, Layout};
use super::{Place, Scratch, Sink};
use crate::files::clouds::{EXTRA_BYTES, EXTRA_BYTES_ENTRY, LAS_STEPS_PER_PERCENT, signature};
use crate::files::sweep::Sweep;
use crate::lidar::{Point, PointKind};

/// With 32 bits this reaches 214 km.
const STEPS_PER_M: f64 = 1e4;
/// Of point format 6.
const STANDARD_BYTES: usize = 30;
const RETURNS_AT: usize = 14;
const HIGH_NOISE_CLASS: u8 = 18;
/// Where the header names the program.
const SOFTWARE_AT: u64 = 58;
/// LAZ compresses this many points together, so the bytes do not depend on the number of threads.
const CHUNK_POINTS: usize = 50_000;
const MOST_THREADS: usize = 8;

pub struct LasSink {
    writer: Option<Writer<BufWriter<File>>>,
    /// The same file, for what the crate does not rewrite.
    file: File,
    layout: Layout,
    scans: u64,
    /// Records that wait for a whole batch.
    pending: Vec<u8>,
    batch: PointData,
    /// Compresses the chunks of a batch.
    pool: Option<ThreadPool>,
}

impl LasSink {
    pub fn new(file: File, layout: Layout, is_compressed: bool) -> io::Result<Self> {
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
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        let pool = is_compressed.then(|| ThreadPoolBuilder::new().num_threads(threads).build());
        let pool = pool.transpose().map_err(io::Error::other)?;
        let header = builder.into_header().map_err(io::Error::other)?;
        let batch = PointDataBuilder::new().for_header(&header).build();
        let writer = Writer::new(BufWriter::new(file.try_clone()?), header).map_err(io::Error::other)?;
        Ok(Self { writer: Some(writer), file, layout, scans: 0, pending: Vec::new(), batch, pool })
    }

    /// Writes whole batches, or all that is pending.
    fn flush(&mut self, is_end: bool) -> io::Result<()> {
        let writer = self.writer.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        let (length, threads) = (self.batch.record_len(), self.pool.as_ref().map(ThreadPool::current_num_threads));
        let batch_points = threads.filter(|_| !is_end).map_or(1, |threads| threads * CHUNK_POINTS);
        let points = self.pending.len() / length / batch_points * batch_points;
        self.batch.resize_for(points).copy_from_slice(&self.pending[..points * length]);
        self.pending.drain(..points * length);
        let mut write = || writer.write_points(&self.batch).map_err(io::Error::other);
        match &self.pool {
            Some(pool) => pool.install(write),
            None => write(),
        }
    }
}

fn describe((name, kind): (&str, Kind)) -> [u8; EXTRA_BYTES_ENTRY] {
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

/// With no return numbers yet.
#[inline(always)]
fn standard_fields(point: &Point, time_ns: i64) -> [u8; STANDARD_BYTES] {
    let steps = |axis_m: f32| (f64::from(axis_m) * STEPS_PER_M + 0.5_f64.copysign(axis_m.into())) as i32;
    let intensity = (f64::from(point.intensity_percent) * LAS_STEPS_PER_PERCENT + 0.5) as u16;
    let mut fields = [0; STANDARD_BYTES];
    fields[..12].copy_from_slice(point.position_m.map(|axis_m| steps(axis_m).to_le_bytes()).as_flattened());
    fields[12..RETURNS_AT].copy_from_slice(&intensity.to_le_bytes());
    fields[16] = if point.kind == PointKind::Clutter { HIGH_NOISE_CLASS } else { 0 };
    fields[22..].copy_from_slice(&(time_ns as f64 / 1e9).to_le_bytes());
    fields
}

impl Sink for LasSink {
    fn write(&mut self, place: Place, sweep: &mut Sweep, _: &mut Scratch) -> io::Result<()> {
        let (layout, pending, length) = (self.layout, &mut self.pending, self.batch.record_len());
        let (mut firing, mut returns) = (None, 0);
        sweep.for_each_return(|point, tags| {
            let time_ns = sweep.time_ns(point);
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
        self.flush(false)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.flush(true)?;
        self.writer.as_mut().map_or(Ok(()), Writer::close).map_err(io::Error::other)?;
        self.writer
            .take()
            .map(Writer::into_inner)
            .transpose()
            .map_err(io::Error::other)?
            .as_mut()
            .map_or(Ok(()), Write::flush)?;
        self.file.seek(SeekFrom::Start(SOFTWARE_AT))?;
        self.file.write_all(signature(self.scans).as_bytes())
    }
}

impl Drop for LasSink {
    /// A writer that could not be closed would try again, and panic.
    fn drop(&mut self) {
        std::mem::forget(self.writer.take());
    }
}
