//! OSI messages to the world, and measurements to OSI messages.

mod colour;
mod cursor;
mod detected;
mod detections;
mod encoder;
mod framing;
mod input;
mod logical;
mod mountings;
mod objects;
mod output;
mod points;
mod readings;
mod received;
mod sections;
mod skeleton;
mod statics;
mod stencil;
mod values;
mod view_config;
mod weather;
mod wire;

pub use detected::DetectedObject;
pub(crate) use detected::append_objects;
pub(crate) use encoder::Encoder;
pub use framing::{LENGTH_BYTES, write_frame};
pub(crate) use input::{Input, checked_ns};
pub use input::{InputKind, MAX_MESSAGE_BYTES, MAX_MOVING_OBJECTS};
pub(crate) use logical::{LONGEST_LOGICAL_DETECTION, MeasuredFields, append_logical_detections};
pub(crate) use mountings::{Mountings, Places, StatedMounting, Technology};
#[doc(hidden)]
pub use objects::vehicle_class_by_size;
pub use osiray_proto::{DESCRIPTORS, TisData, VERSION, osi3, tis_data};
pub(crate) use output::Header;
pub use output::SensorDataBuffer;
pub use points::points_of;
pub use prost::Message;
pub(crate) use readings::{encode_detections, encode_table};
pub(crate) use received::Received;
pub(crate) use statics::{SavedStatics, StaticMemory, Timing, Window};
#[doc(hidden)]
pub use view_config::view_config_request;
pub use wire::for_each_field;

/// Why an input cannot be used at all.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum FrameError {
    /// It is not a message of the expected type.
    #[error("{0}")]
    Malformed(String),
    /// It holds more than a limit allows.
    #[error("{0}")]
    OverLimit(String),
    /// A value that everything depends on is absurd.
    #[error("{0}")]
    Absurd(&'static str),
}

impl From<prost::DecodeError> for FrameError {
    fn from(error: prost::DecodeError) -> Self {
        Self::Malformed(error.to_string())
    }
}
