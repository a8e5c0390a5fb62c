//! Writes an MCAP file, for OSI's convention or for a ROS 2 bag.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};

use ::mcap::records::{MessageHeader, Metadata};
use ::mcap::{McapError, Summary, WriteOptions, Writer};

/// Of the chunks of an MCAP file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Compression {
    #[default]
    None,
    Lz4,
    Zstd,
}

pub struct Schema<'a> {
    pub name: &'a str,
    pub encoding: &'a str,
    pub definition: &'a [u8],
    pub message_encoding: &'a str,
}

pub struct Container {
    writer: Writer<BufWriter<File>>,
    /// The id of each topic.
    channels: BTreeMap<String, u16>,
}

/// The crate's own text for an error of I/O leaves out the cause.
fn cause(error: McapError) -> io::Error {
    match error {
        McapError::Io(error) => error,
        McapError::Parse(error) => io::Error::other(error.root_cause().to_string()),
        other => io::Error::other(other),
    }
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
        let options = WriteOptions::new().profile(profile).library(concat!("osiray ", env!("CARGO_PKG_VERSION")));
        // Each chunk has its own checksum. Level 1 is the fastest, and one thread gives one result on every machine.
        let options = options.calculate_data_section_crc(false).compression_level(1).compression_threads(0);
        let writer = options.compression(compression).create(BufWriter::new(file)).map_err(cause)?;
        Ok(Self { writer, channels: BTreeMap::new() })
    }

    pub fn add_metadata(&mut self, name: &str, pairs: &[(&str, &str)]) -> io::Result<()> {
        self.writer.write_metadata(&Metadata { name: name.into(), metadata: owned(pairs) }).map_err(cause)
    }

    /// A topic's first message adds its channel, with `metadata`. MCAP has no times before 0.
    pub fn write(
        &mut self,
        (topic, schema, metadata): (&str, &Schema, &[(&str, &str)]),
        time_ns: i64,
        message: &[u8],
    ) -> io::Result<()> {
        if !self.channels.contains_key(topic) {
            let schema_id = self.writer.add_schema(schema.name, schema.encoding, schema.definition).map_err(cause)?;
            let id = self.writer.add_channel(schema_id, topic, schema.message_encoding, &owned(metadata));
            self.channels.insert(topic.into(), id.map_err(cause)?);
        }
        let time_ns = time_ns.max(0) as u64;
        let header =
            MessageHeader { channel_id: self.channels[topic], sequence: 0, log_time: time_ns, publish_time: time_ns };
        self.writer.write_to_known_channel(&header, message).map_err(cause)
    }

    pub fn finish(&mut self) -> io::Result<Summary> {
        self.writer.finish().map_err(cause)
    }
}
