//! The compressed points of a LAZ file: the position of a table of chunks, the chunks, and that table.
//!
//! The `laz` crate compresses each chunk. Its own writers hold points back and write the table last, so that no reader
//! takes the file of a run that was killed. Here the chunks end with each scan, and there is a table at all times.

use std::fs::File;
use std::io;
use std::num::NonZero;

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{LayeredPointRecordCompressor, RecordCompressor};
use laz::{LazVlr, LazVlrBuilder};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::whole::write_at;

/// A scan is split evenly into chunks of at most this many points, so the bytes do not depend on the number of threads.
const CHUNK_POINTS: usize = 32_768;
const MOST_THREADS: usize = 8;

pub struct Chunks {
    format: LazVlr,
    table: ChunkTable,
    /// Where the file states the position of the table.
    pointer_at: u64,
    /// Of the last chunk.
    end: u64,
    /// The position and the bytes of the table in the file.
    stored: (u64, Vec<u8>),
    pool: ThreadPool,
}

impl Chunks {
    /// The compression of point format 6, and the record that states it in the header.
    pub fn describe(extra_bytes: u16) -> io::Result<(LazVlr, las::Vlr)> {
        let builder = LazVlrBuilder::default().with_point_format(6, extra_bytes).map_err(io::Error::other)?;
        let (format, mut data) = (builder.with_variable_chunk_size().build(), Vec::new());
        format.write_to(&mut data)?;
        let [user_id, description] = [LazVlr::USER_ID, LazVlr::DESCRIPTION].map(String::from);
        Ok((format, las::Vlr { user_id, record_id: LazVlr::RECORD_ID, description, data }))
    }

    pub fn start(file: &File, pointer_at: u64, format: LazVlr) -> io::Result<Self> {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
        let end = pointer_at + ChunkTable::OFFSET_SIZE as u64;
        let mut chunks =
            Self { format, table: ChunkTable::default(), pointer_at, end, stored: (end, Vec::new()), pool };
        chunks.table.write_to(&mut chunks.stored.1, &chunks.format)?;
        chunks.store_table(file, &chunks.stored).map(|()| chunks)
    }

    /// Each addition writes the whole table. This keeps the cost of that below the points' own in a run of many tiny scans.
    pub fn is_worth_appending(&self, points: usize) -> bool {
        points == 0 || points >= self.table.len()
    }

    /// If it fails, the file has its earlier table again.
    pub fn append(&mut self, file: &File, records: &[u8]) -> io::Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let record_bytes = self.format.items_size() as usize;
        let points = records.len() / record_bytes;
        let parts = records.par_chunks(points.div_ceil(points.div_ceil(CHUNK_POINTS)) * record_bytes);
        let compress = |part: &[u8]| Ok((part.len() / record_bytes, compressed(part, &self.format)?));
        let mut added = Vec::new();
        for (points, chunk) in self.pool.install(|| parts.map(compress).collect::<io::Result<Vec<_>>>())? {
            self.table.push(ChunkTableEntry { point_count: points as u64, byte_count: chunk.len() as u64 });
            added.extend(chunk);
        }
        // The new table is in place before the chunks cover the old one. The header does not count their points yet.
        let end = self.end + added.len() as u64;
        let mut new = (end.max(self.stored.0 + self.stored.1.len() as u64), Vec::new());
        self.table.write_to(&mut new.1, &self.format)?;
        let written = self.store_table(file, &new).and_then(|()| write_at(file, self.end, &added));
        written.inspect_err(|_| drop(self.store_table(file, &self.stored)))?;
        (self.end, self.stored) = (end, new);
        Ok(())
    }

    fn store_table(&self, file: &File, (position, table): &(u64, Vec<u8>)) -> io::Result<()> {
        write_at(file, *position, table)?;
        write_at(file, self.pointer_at, &position.to_le_bytes())
    }
}

fn compressed(records: &[u8], format: &LazVlr) -> io::Result<Vec<u8>> {
    let mut compressor = LayeredPointRecordCompressor::new(Vec::new());
    compressor.set_fields_from(format.items()).map_err(io::Error::other)?;
    compressor.compress_many(records)?;
    compressor.done()?;
    Ok(compressor.into_inner())
}
