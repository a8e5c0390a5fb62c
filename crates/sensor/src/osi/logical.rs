//! Writes points as `LogicalDetection`s, straight into the output and byte for byte as `prost` would.

use prost::Message;

use super::cursor::{Cursor, LENGTH_DELIMITED, VARINT, WINDOW, key};
use super::osi3::{self, LogicalDetectionClassification, logical_detection_data_header::DataQualifier};
use super::output::{Header, SensorDataBuffer};
use osiray_models::cloud::{Point, PointKind};
use osiray_world::Vec3;

const LOGICAL_DETECTION_DATA_TAG: u32 = 27;
pub const LONGEST_LOGICAL_DETECTION: usize = 116;

/// Which of a point's readings the sensor measures.
#[derive(Clone, Copy)]
pub struct MeasuredFields {
    pub velocity: bool,
    pub intensity: bool,
}

#[inline(always)]
fn put_vector(cursor: &mut Cursor, tag: u8, vector: Vec3) {
    cursor.put([key(tag, LENGTH_DELIMITED), 27]);
    cursor.double(1, vector.x);
    cursor.double(2, vector.y);
    cursor.double(3, vector.z);
}

/// Adds the `returns` to the SensorData in `buffer`, which already holds them as detections.
pub fn append_logical_detections(
    header: &Header,
    returns: impl Iterator<Item = Point>,
    measured: MeasuredFields,
    buffer: &mut SensorDataBuffer,
) {
    let count = buffer.detection_count();
    let opening = osi3::LogicalDetectionData {
        version: Some(osi3::InterfaceVersion::current()),
        header: Some(osi3::LogicalDetectionDataHeader {
            logical_detection_time: Some(osi3::Timestamp::from_ns(header.end_ns)),
            data_qualifier: Some(DataQualifier::Available.into()),
            number_of_valid_logical_detections: Some(count as u32),
            sensor_id: vec![header.physical_id.into()],
        }),
        logical_detection: Vec::new(),
    };
    let to_virtual = Header::pose_of(header.virtual_mounting).inv_mul(&Header::pose_of(header.physical_mounting));
    let (rotation, origin_m) = (to_virtual.rotation.to_rotation_matrix(), to_virtual.translation.vector);

    let mut length = opening.encoded_len();
    buffer.append_field(LOGICAL_DETECTION_DATA_TAG, length + count * LONGEST_LOGICAL_DETECTION + WINDOW, |out| {
        opening.encode(&mut &mut *out).expect("there is room");
        returns.for_each(|point| {
            let window = out[length..].first_chunk_mut().expect("a window for each detection");
            let mut cursor = Cursor { window, length: 0 };
            let sight_m = rotation * Vec3::from(point.position_m.map(f64::from));
            cursor.put([key(3, LENGTH_DELIMITED), 0]);
            cursor.double(1, 1.0);
            cursor.identifier(2, point.object_id);
            put_vector(&mut cursor, 3, origin_m + sight_m);
            if measured.velocity {
                let rate_per_s = if point.range_m > 0.0 { -point.radial_velocity_m_s / point.range_m } else { 0.0 };
                put_vector(&mut cursor, 5, sight_m * f64::from(rate_per_s));
            }
            if measured.intensity {
                cursor.double(7, point.intensity_percent);
            }
            cursor.identifier(10, header.physical_id);
            match point.kind {
                PointKind::Clutter => cursor.put([key(11, VARINT), LogicalDetectionClassification::Clutter as u8]),
                PointKind::Ghost => cursor.put([key(11, VARINT), LogicalDetectionClassification::Other as u8]),
                PointKind::Surface | PointKind::Missing => {}
            }
            if point.pulse_width_m > 0.0 {
                cursor.double(12, point.pulse_width_m);
            }
            cursor.window[1] = cursor.length as u8 - 2;
            length += cursor.length;
        });
        length
    });
}
