//! Writes an MCAP file, for OSI's convention or for a ROS 2 bag.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ::mcap::records::{MessageHeader, Metadata, op};
use ::mcap::{MAGIC, WriteOptions, Writer};

use super::whole::{all_or_nothing, write_at};

/// How the header names its writer, before the version.
pub const LIBRARY: &str = "osiray ";

/// Of the chunks of an MCAP file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Compression {
    /// The fastest to write.
    #[default]
    None,
    /// Fast, and larger than Zstandard.
    Lz4,
    /// Zstandard.
    Zstd,
}

impl Compression {
    /// Each with the name that users give it.
    pub const NAMES: [(&str, Self); 3] = [("none", Self::None), ("lz4", Self::Lz4), ("zstd", Self::Zstd)];

    /// The one with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|(known, _)| *known == name).map(|(_, compression)| compression)
    }
}

pub struct Schema<'a> {
    pub name: &'a str,
    pub encoding: &'a str,
    pub definition: &'a [u8],
    pub message_encoding: &'a str,
}

/// What the writer has made and the file lacks.
#[derive(Default)]
struct Unwritten {
    /// Where in the file it belongs.
    start: u64,
    bytes: Cursor<Vec<u8>>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Unwritten>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Unwritten> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Shared {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let Unwritten { start, bytes } = &mut *self.lock();
        let to = match to {
            SeekFrom::Start(at) => SeekFrom::Start(at.checked_sub(*start).ok_or(io::ErrorKind::NotSeekable)?),
            relative => relative,
        };
        Ok(*start + bytes.seek(to)?)
    }
}

/// The file ends as a valid one without a summary at all times, since most readers refuse one that does not.
pub struct Container {
    file: File,
    writer: Writer<Shared>,
    unwritten: Shared,
    /// The id of each topic.
    channels: BTreeMap<String, u16>,
}

/// MCAP leaves the opcodes from this one on to applications.
const PRIVATE_OPCODE: u8 = 0x80;
const RECORD_HEADER_BYTES: usize = 9;

fn record_header(opcode: u8, length: usize) -> Vec<u8> {
    [&[opcode][..], &(length as u64).to_le_bytes()].concat()
}

/// The end of the data and a footer, whose zeros say that there is no checksum and no summary.
fn ending() -> Vec<u8> {
    let record = |opcode: u8, length: usize| [record_header(opcode, length), vec![0; length]].concat();
    [&record(op::DATA_END, 4), &record(op::FOOTER, 20), MAGIC].concat()
}

fn owned(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

impl Container {
    pub fn new(file: File, profile: &str, compression: Compression) -> io::Result<Self> {
        let compression = match compression {
            Compression::None => None,
            Compression::Lz4 => Some(::mcap::Compression::Lz4),
            Compression::Zstd => Some(::mcap::Compression::Zstd),
        };
        let options = WriteOptions::new().profile(profile).library(format!("{LIBRARY}{}", env!("CARGO_PKG_VERSION")));
        // Each chunk has its own checksum. Level 1 is the fastest, and one thread gives one result on every machine.
        let options = options.calculate_data_section_crc(false).compression_level(1).compression_threads(0);
        let unwritten = Shared::default();
        let writer = options.compression(compression).create(unwritten.clone()).map_err(io::Error::other)?;
        let mut container = Self { file, writer, unwritten, channels: BTreeMap::new() };
        container.seal().map(|()| container)
    }

    pub fn add_metadata(&mut self, name: &str, pairs: &[(&str, &str)]) -> io::Result<()> {
        self.writer.write_metadata(&Metadata { name: name.into(), metadata: owned(pairs) }).map_err(io::Error::other)
    }

    /// A topic's first message adds its channel, with `metadata`. MCAP has no times before 0.
    pub fn write(
        &mut self,
        (topic, schema, metadata): (&str, &Schema, &[(&str, &str)]),
        time_ns: i64,
        message: &[u8],
    ) -> io::Result<()> {
        if !self.channels.contains_key(topic) {
            let schema_id =
                self.writer.add_schema(schema.name, schema.encoding, schema.definition).map_err(io::Error::other)?;
            let id = self.writer.add_channel(schema_id, topic, schema.message_encoding, &owned(metadata));
            self.channels.insert(topic.into(), id.map_err(io::Error::other)?);
        }
        let time_ns = time_ns.max(0) as u64;
        let header =
            MessageHeader { channel_id: self.channels[topic], sequence: 0, log_time: time_ns, publish_time: time_ns };
        self.writer.write_to_known_channel(&header, message).map_err(io::Error::other)
    }

    /// Puts the messages so far into the file.
    pub fn seal(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(io::Error::other)?;
        self.replace_ending(&ending())
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.writer.finish().map_err(io::Error::other)?;
        self.replace_ending(&[])
    }

    /// Writes all that is unwritten, and then `suffix`, in place of the file's ending.
    fn replace_ending(&mut self, suffix: &[u8]) -> io::Result<()> {
        let Unwritten { start, bytes } = &mut *self.unwritten.lock();
        let (length, ending_bytes) = (bytes.get_ref().len(), ending().len());
        bytes.get_mut().extend_from_slice(suffix);
        // The new ending goes first and the old one is covered last, so that readers find one from either side.
        let new = bytes.get_ref();
        let middle_at = ending_bytes.min(new.len());
        let last_at = new.len().saturating_sub(ending_bytes).max(middle_at);
        let write = |part: Range<usize>| write_at(&self.file, *start + part.start as u64, &new[part]);
        // Some readers go on to the last footer, so until the middle is whole, a record that they skip spans it.
        let is_spanned = *start > 0 && last_at == length;
        all_or_nothing(&self.file, || {
            write(last_at..new.len())?;
            if is_spanned {
                write_at(&self.file, *start, &record_header(PRIVATE_OPCODE, length - RECORD_HEADER_BYTES))?;
            }
            let restore = |_: &io::Error| drop(write_at(&self.file, *start, &ending()[..RECORD_HEADER_BYTES]));
            write(middle_at..last_at).inspect_err(restore)?;
            write(0..middle_at)
        })?;
        *start += length as u64;
        bytes.get_mut().clear();
        bytes.rewind()
    }
}
