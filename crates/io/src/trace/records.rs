//! The records of an MCAP file, chunks unpacked.
//!
//! The `mcap` crate only unpacks the chunks. Its readers allocate whatever a length claims, and stop at the first
//! damaged chunk.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use ::mcap::records::op;
use ::mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use ::mcap::{MAGIC, McapError};

use super::osi::read_up_to;
use osiray_sensor::osi::MAX_MESSAGE_BYTES;

/// An opcode and a length.
const PREFIX_BYTES: usize = 9;
const FOOTER_BYTES: usize = PREFIX_BYTES + 20;

/// The unread part of a record. Each method gives `None` past its end.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// A little-endian number of `bytes` bytes.
    pub fn number(&mut self, bytes: usize) -> Option<u64> {
        Some(self.0.split_off(..bytes)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    /// A text or a map, which follows its length.
    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let length = self.number(4)?;
        self.0.split_off(..length as usize)
    }
}

/// How reading one record went.
pub enum ReadState {
    Whole,
    /// Its content is not to be trusted, but the next record can be read.
    Damaged(String),
    /// What has been given of it is all there is.
    CutOff(String),
    /// The data, or the summary, is at its end.
    Complete,
    /// The file ends between two records.
    Unfinished,
}

pub struct Records {
    source: BufReader<File>,
    length: u64,
    position: u64,
    record: Vec<u8>,
}

impl Records {
    pub fn new(file: File) -> Result<Self, String> {
        let length = file.metadata().map_err(|error| error.to_string())?.len();
        Ok(Self { source: BufReader::with_capacity(1 << 16, file), length, position: 0, record: Vec::new() })
    }

    fn go_to(&mut self, position: u64) -> Result<(), String> {
        self.position = self.source.seek(SeekFrom::Start(position)).map_err(|error| error.to_string())?;
        Ok(())
    }

    pub fn go_to_data(&mut self) -> Result<(), String> {
        self.go_to(MAGIC.len() as u64)
    }

    /// False if the file has none.
    pub fn go_to_summary(&mut self) -> Result<bool, String> {
        let mut end = [0; FOOTER_BYTES + MAGIC.len()];
        let Some(footer_at) = self.length.checked_sub(end.len() as u64) else { return Ok(false) };
        self.go_to(footer_at)?;
        self.source.read_exact(&mut end).map_err(|error| error.to_string())?;
        let is_summary = |start: &u64| end[0] == op::FOOTER && end.ends_with(MAGIC) && (1..footer_at).contains(start);
        Fields(&end[PREFIX_BYTES..]).number(8).filter(is_summary).map_or(Ok(false), |at| self.go_to(at).map(|()| true))
    }

    /// Reads one record. Gives it to `visit` with its opcode or, if it is a chunk, gives the records in it.
    pub fn read(&mut self, mut visit: impl FnMut(u8, Fields)) -> Result<ReadState, String> {
        let start = self.position;
        self.record.clear();
        self.position += read_up_to(&mut self.source, PREFIX_BYTES as u64, &mut self.record)?;
        let mut prefix = Fields(&self.record);
        let Some(opcode) = prefix.number(1).map(|opcode| opcode as u8) else { return Ok(ReadState::Unfinished) };
        if [op::DATA_END, op::FOOTER].contains(&opcode) {
            return Ok(ReadState::Complete);
        }
        let (length, left) = (prefix.number(8).unwrap_or(u64::MAX), self.length.saturating_sub(self.position));
        let cut = || ReadState::CutOff(format!("is cut off in the record at byte {start}"));
        // A file that was allotted its room and never filled holds zeros, and no record has that opcode.
        if opcode == 0 {
            return Ok(cut());
        }
        if ![op::SCHEMA, op::CHANNEL, op::MESSAGE, op::CHUNK, op::STATISTICS].contains(&opcode) {
            self.go_to(self.position + length.min(left))?;
            return Ok(if length > left { cut() } else { ReadState::Whole });
        }
        if length.min(left) > MAX_MESSAGE_BYTES as u64 {
            return Err(format!("the record at byte {start} claims {length} bytes; the limit is {MAX_MESSAGE_BYTES}"));
        }
        self.position += read_up_to(&mut self.source, length.min(left), &mut self.record)?;
        let unpacked = if opcode == op::CHUNK { unpack(&self.record, &mut visit) } else { Ok(()) };
        if opcode != op::CHUNK && length <= left {
            visit(opcode, Fields(&self.record[PREFIX_BYTES..]));
        }
        Ok(match unpacked {
            _ if length > left => cut(),
            Err(error @ McapError::UnsupportedCompression(_)) => return Err(format!("{:.100}", error.to_string())),
            Err(error) => ReadState::Damaged(format!("the chunk at byte {start} is damaged: {error}")),
            Ok(()) => ReadState::Whole,
        })
    }
}

fn unpack(mut chunk: &[u8], mut visit: impl FnMut(u8, Fields)) -> Result<(), McapError> {
    // The size follows the times of the first and the last message.
    let size = chunk.get(PREFIX_BYTES + 16..).and_then(|rest| Fields(rest).number(8)).unwrap_or(0);
    if size > MAX_MESSAGE_BYTES as u64 {
        return Err(McapError::ChunkTooLarge(size));
    }
    let options = LinearReaderOptions::default().with_skip_start_magic(true).with_skip_end_magic(true);
    let options = options.with_validate_chunk_crcs(true).with_record_length_limit(chunk.len().max(size as usize));
    let mut reader = LinearReader::new_with_options(options);
    while let Some(event) = reader.next_event() {
        match event? {
            LinearReadEvent::ReadRequest(wanted) => {
                let read = chunk.read(reader.insert(wanted.min(chunk.len())))?;
                reader.notify_read(read);
            }
            LinearReadEvent::Record { opcode, data } => visit(opcode, Fields(data)),
        }
    }
    Ok(())
}
