//! The protobuf messages that osiray reads and writes, generated from the schemas beside this crate.

#![forbid(unsafe_code)]

mod values;

/// The messages of OSI 3.8, with the fields that osiray reads or writes.
#[allow(clippy::enum_variant_names, reason = "the names are the standard's")]
pub mod osi3 {
    include!(concat!(env!("OUT_DIR"), "/osi3.rs"));
}

/// The message of the port `TisDataOut`, which is our own.
pub mod tis_data {
    include!(concat!(env!("OUT_DIR"), "/osiray.rs"));
}
pub use tis_data::TisData;

/// The schemas of [`osi3`] and [`tis_data`], as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/osi3.descriptors"));

/// The release of OSI that the output follows.
pub const VERSION: [u32; 3] = [3, 8, 0];

/// The schema of [`TisData`], as it is written.
pub const TIS_SCHEMA: &str = include_str!("../tis.proto");

/// What protobuf's text format needs beyond [`DESCRIPTORS`], as an encoded `FileDescriptorSet`.
pub const TEXT_DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/supplement.descriptors"));

/// The messages that Lichtblick and Foxglove draw.
pub mod foxglove {
    include!(concat!(env!("OUT_DIR"), "/foxglove.rs"));

    /// Their schemas, as an encoded `FileDescriptorSet`.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/foxglove.descriptors"));
}

/// The timestamp that [`foxglove`] uses.
pub mod google {
    pub mod protobuf {
        include!(concat!(env!("OUT_DIR"), "/google.protobuf.rs"));
    }
}
