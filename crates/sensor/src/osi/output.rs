//! A scan as an encoded SensorData.

use std::ops::Range;

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint, key_len};

use super::StatedMounting;
use super::osi3::{self, sensor_detection_header as qualifiers};
use osiray_world::{Kinematics, Pose, Vec3, pose};

const FEATURE_DATA_TAG: u32 = 26;
pub(super) const RADAR_SENSOR_TAG: u32 = 2;
pub(super) const LIDAR_SENSOR_TAG: u32 = 3;

/// All that precedes the detections is written backwards from here, once their length is known.
const HEADROOM: usize = 1024;

/// Holds one encoded SensorData. Reuse it: its memory is allocated once.
#[derive(Debug, Clone, Default)]
pub struct SensorDataBuffer {
    memory: Vec<u8>,
    message: Range<usize>,
    detections: usize,
    scratch: Vec<u8>,
}

impl SensorDataBuffer {
    /// The encoded message.
    pub fn bytes(&self) -> &[u8] {
        &self.memory[self.message.clone()]
    }

    /// Not counting the empty slots of an organised cloud.
    pub fn detection_count(&self) -> usize {
        self.detections
    }

    /// Where to write up to `longest` bytes of detections.
    pub(super) fn room(&mut self, longest: usize) -> &mut [u8] {
        if self.memory.len() < HEADROOM + longest {
            // Zeroed memory takes no room until it is written.
            self.memory = vec![0; (HEADROOM + longest).max(2 * self.memory.len())];
        }
        &mut self.memory[HEADROOM..]
    }

    /// Makes the content so far the last field, with `tag`, of a message whose other fields are `outer`.
    fn wrap(&mut self, outer: &impl Message, tag: Option<u32>) {
        self.scratch.clear();
        outer.encode(&mut self.scratch).expect("a Vec grows");
        if let Some(tag) = tag {
            encode_key(tag, WireType::LengthDelimited, &mut self.scratch);
            encode_varint(self.message.len() as u64, &mut self.scratch);
        }
        self.message.start -= self.scratch.len();
        self.memory[self.message.start..][..self.scratch.len()].copy_from_slice(&self.scratch);
    }

    /// Builds the SensorData around `count` detections that take the first `length` bytes of the room.
    pub(super) fn complete(&mut self, header: &Header, sensor_tag: u32, length: usize, count: usize) {
        (self.message, self.detections) = (HEADROOM..HEADROOM + length, count);
        let (version, time) = (Some(osi3::InterfaceVersion::current()), Some(osi3::Timestamp::from_ns(header.end_ns)));
        let array = |vector: Vec3| <[f64; 3]>::from(vector);
        let detection_header = osi3::SensorDetectionHeader {
            measurement_time: time,
            cycle_counter: Some(header.cycle),
            mounting_position: Some(Header::message_of(header.physical_mounting)),
            data_qualifier: Some(qualifiers::DataQualifier::Available.into()),
            number_of_valid_detections: Some(count as u32),
            sensor_id: Some(header.physical_id.into()),
            extended_qualifier: Some(qualifiers::ExtendedQualifier::NormalOperationMode.into()),
        };
        let host = osi3::BaseMoving {
            dimension: Some(array(header.host_size_m).into()),
            position: Some(array(header.host.position_m()).into()),
            orientation: Some(<[f64; 3]>::from(header.host.pose.rotation.euler_angles()).into()),
            velocity: Some(array(header.host.velocity_m_s).into()),
            ..Default::default()
        };
        let data = osi3::SensorData {
            version,
            timestamp: time,
            host_vehicle_location: Some(host),
            sensor_id: Some(header.virtual_id.into()),
            mounting_position: Some(Header::message_of(header.virtual_mounting)),
            last_measurement_time: time,
            ..Default::default()
        };
        // A radar's list has its header in the same field.
        self.wrap(&osi3::LidarDetectionData { header: Some(detection_header), detection: Vec::new() }, None);
        self.wrap(&osi3::FeatureData { version, ..Default::default() }, Some(sensor_tag));
        self.wrap(&data, Some(FEATURE_DATA_TAG));
    }

    /// Where to write `longest` bytes after the message.
    fn tail(&mut self, longest: usize) -> &mut [u8] {
        let end = self.message.end + longest;
        self.memory.resize(self.memory.len().max(end), 0);
        &mut self.memory[self.message.end..end]
    }

    /// Adds these fields to a complete SensorData. Protobuf takes fields in any order.
    pub(super) fn append(&mut self, fields: &osi3::SensorData) {
        let length = fields.encoded_len();
        fields.encode(&mut self.tail(length)).expect("there is room");
        self.message.end += length;
    }

    /// Adds one nested message to a complete SensorData. `write` gets `longest` bytes, and tells how many it used.
    pub(super) fn append_field(&mut self, tag: u32, longest: usize, write: impl FnOnce(&mut [u8]) -> usize) {
        let start_of = |length: usize| key_len(tag) + encoded_len_varint(length as u64);
        let mut out = self.tail(start_of(longest) + longest);
        let length = write(&mut out[start_of(longest)..]);
        if start_of(length) < start_of(longest) {
            out.copy_within(start_of(longest)..start_of(longest) + length, start_of(length));
        }
        encode_key(tag, WireType::LengthDelimited, &mut out);
        encode_varint(length as u64, &mut out);
        self.message.end += start_of(length) + length;
    }
}

/// What is said of a scan beside its detections. Mountings are a position and roll, pitch and yaw.
#[derive(Debug, Clone, Copy, Default)]
pub struct Header {
    pub end_ns: i64,
    pub cycle: u64,
    pub virtual_id: u64,
    pub physical_id: u64,
    pub virtual_mounting: [Vec3; 2],
    pub physical_mounting: [Vec3; 2],
    pub host: Kinematics,
    pub host_size_m: Vec3,
}

impl Header {
    /// A mounting's pose in the vehicle frame.
    pub fn pose_of([position_m, angles_rad]: [Vec3; 2]) -> Pose {
        pose(position_m, angles_rad.into())
    }

    pub(super) fn message_of(mounting: [Vec3; 2]) -> osi3::MountingPosition {
        let [position_m, angles_rad] = mounting.map(Some);
        StatedMounting { position_m, angles_rad }.into()
    }
}
