//! A scan as an encoded SensorData.

use std::ops::Range;

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::osi3::{self, sensor_detection_header as qualifiers};
use crate::world::{Kinematics, Vec3};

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
        let mounting = |[position, angles]: [Vec3; 2]| {
            Some(osi3::MountingPosition {
                position: Some(array(position).into()),
                orientation: Some(array(angles).into()),
            })
        };
        let detection_header = osi3::SensorDetectionHeader {
            measurement_time: time,
            cycle_counter: Some(header.cycle),
            mounting_position: mounting(header.physical_mounting),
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
            mounting_position: mounting(header.virtual_mounting),
            last_measurement_time: time,
            feature_data: None,
        };
        // A radar's list has its header in the same field.
        self.wrap(&osi3::LidarDetectionData { header: Some(detection_header), detection: Vec::new() }, None);
        self.wrap(&osi3::FeatureData { version, ..Default::default() }, Some(sensor_tag));
        self.wrap(&data, Some(FEATURE_DATA_TAG));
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
