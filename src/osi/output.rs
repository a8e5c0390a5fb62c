//! A scan as an encoded SensorData.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::detections::DetectionWriter;
use super::osi3::{self, sensor_detection_header as qualifiers};
use crate::lidar::Cloud;
use crate::scan::Pattern;
use crate::workers::Workers;
use crate::world::{Kinematics, Vec3};

const FEATURE_DATA_TAG: u32 = 26;
const LIDAR_SENSOR_TAG: u32 = 3;

/// All that precedes the detections is written backwards from here, once their length is known.
const HEADROOM: usize = 1024;
/// Fewer beams are written faster than another thread wakes.
const MIN_BEAMS_PER_THREAD: usize = 8192;

/// Holds one encoded SensorData. Reuse it: its memory is allocated once.
#[derive(Debug, Clone, Default)]
pub struct SensorDataBuffer {
    memory: Vec<u8>,
    message: Range<usize>,
    detections: usize,
}

impl SensorDataBuffer {
    pub fn bytes(&self) -> &[u8] {
        &self.memory[self.message.clone()]
    }

    /// Not counting the empty slots of an organised cloud.
    pub fn detection_count(&self) -> usize {
        self.detections
    }

    fn prepend(&mut self, scratch: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        scratch.clear();
        write(scratch);
        self.message.start -= scratch.len();
        self.memory[self.message.start..][..scratch.len()].copy_from_slice(scratch);
    }

    /// Makes the content so far the last field, with `tag`, of a message whose other fields are `outer`.
    fn wrap(&mut self, scratch: &mut Vec<u8>, outer: &impl Message, tag: Option<u32>) {
        let length = self.message.len() as u64;
        self.prepend(scratch, |bytes| {
            outer.encode(bytes).expect("a Vec grows");
            if let Some(tag) = tag {
                encode_key(tag, WireType::LengthDelimited, bytes);
                encode_varint(length, bytes);
            }
        });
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

pub struct Encoder {
    writer: DetectionWriter,
    /// The beams of each thread, and the length of their detections.
    shares: Vec<(Range<usize>, usize)>,
    scratch: Vec<u8>,
}

impl Encoder {
    pub fn new(pattern: &Pattern, elevation_factor: f64, threads: usize) -> Self {
        let writer = DetectionWriter::new(pattern, elevation_factor);
        let beams = writer.beam_count();
        let count = threads.min(beams / MIN_BEAMS_PER_THREAD).max(1);
        let shares = (0..count).map(|share| (beams * share / count..beams * (share + 1) / count, 0)).collect();
        Self { writer, shares, scratch: Vec::new() }
    }

    pub fn encode(&mut self, header: &Header, cloud: &Cloud, workers: &Workers, buffer: &mut SensorDataBuffer) {
        self.write_detections(cloud, workers, buffer);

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
            number_of_valid_detections: Some(buffer.detections as u32),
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
        let lidar = osi3::LidarDetectionData { header: Some(detection_header), detection: Vec::new() };
        buffer.wrap(&mut self.scratch, &lidar, None);
        buffer.wrap(
            &mut self.scratch,
            &osi3::FeatureData { version, lidar_sensor: Vec::new() },
            Some(LIDAR_SENSOR_TAG),
        );
        buffer.wrap(&mut self.scratch, &data, Some(FEATURE_DATA_TAG));
    }

    fn write_detections(&mut self, cloud: &Cloud, workers: &Workers, buffer: &mut SensorDataBuffer) {
        self.writer.prepare(cloud);
        let writer = &self.writer;
        if buffer.memory.len() < HEADROOM + writer.longest(cloud.layout) {
            // Zeroed memory takes no room until it is written.
            buffer.memory = vec![0; HEADROOM + writer.longest(cloud.layout)];
        }

        // Each share starts where the one before ends, so all but the last are measured first.
        let threads = &mut vec![(); self.shares.len()];
        let last = self.shares.len() - 1;
        workers.run(&mut threads[..last.max(1)], self.shares[..last].iter_mut(), |(), (beams, length)| {
            *length = writer.length(cloud, beams.clone());
        });
        let mut free = &mut buffer.memory[HEADROOM..];
        let jobs = self.shares.iter().enumerate().map_while(|(index, (beams, length))| {
            Some((beams.clone(), free.split_off_mut(..if index == last { free.len() } else { *length })?))
        });
        let (length, count) = (AtomicUsize::new(0), AtomicUsize::new(0));
        workers.run(threads, jobs, |(), (beams, out)| {
            let written = writer.write(cloud, beams, out);
            length.fetch_add(written.0, Relaxed);
            count.fetch_add(written.1, Relaxed);
        });
        buffer.message = HEADROOM..HEADROOM + length.into_inner();
        buffer.detections = count.into_inner();
    }
}
