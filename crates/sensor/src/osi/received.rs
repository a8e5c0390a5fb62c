//! Passes an input on, as the `sensor_view` of a SensorData.

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::input::GLOBAL_GROUND_TRUTH_TAG;
use super::output::{Header, SensorDataBuffer};
use super::{InputKind, osi3};

const SENSOR_VIEW_TAG: u32 = 8;

/// A copy of one input, with the fields that osiray does not know.
#[derive(Debug)]
pub struct Received {
    pub kind: InputKind,
    pub encoded: Vec<u8>,
}

impl Received {
    /// A GroundTruth gets a SensorView around it, for which it needs its time and its host.
    pub fn append(&self, header: &Header, time_ns: i64, host_id: Option<u64>, buffer: &mut SensorDataBuffer) {
        let mut opening = Vec::new();
        if self.kind == InputKind::GroundTruth {
            let view = osi3::SensorView {
                version: Some(osi3::InterfaceVersion::current()),
                timestamp: Some(osi3::Timestamp::from_ns(time_ns)),
                sensor_id: Some(header.virtual_id.into()),
                mounting_position: Some(Header::message_of(header.virtual_mounting)),
                host_vehicle_id: host_id.map(Into::into),
                ..Default::default()
            };
            opening = view.encode_to_vec();
            encode_key(GLOBAL_GROUND_TRUTH_TAG, WireType::LengthDelimited, &mut opening);
            encode_varint(self.encoded.len() as u64, &mut opening);
        }
        let length = opening.len() + self.encoded.len();
        buffer.append_field(SENSOR_VIEW_TAG, length, |out| {
            out[..opening.len()].copy_from_slice(&opening);
            out[opening.len()..length].copy_from_slice(&self.encoded);
            length
        });
    }
}
