//! Messages read only as far as a question needs. A list of tiny members takes a hundred times its bytes once it is
//! decoded, so lists are declared here as one member, into which all are merged, or as members of no size.

use prost::Message;

use osiray_sensor::osi::osi3::{self, Identifier, InterfaceVersion, MountingPosition, Timestamp};

/// Any of the messages that a trace holds.
#[derive(Clone, PartialEq, Message)]
pub struct Stamped {
    #[prost(message, optional, tag = "2")]
    timestamp: Option<Timestamp>,
}

impl Stamped {
    pub fn time_ns(frame: &[u8]) -> Option<i64> {
        Self::decode(frame).ok()?.timestamp?.to_ns()
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Base {
    #[prost(message, optional, tag = "1")]
    dimension: Option<osi3::Dimension3d>,
    #[prost(message, optional, tag = "2")]
    pub position: Option<osi3::Vector3d>,
    #[prost(message, optional, tag = "3")]
    orientation: Option<osi3::Orientation3d>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Object {
    #[prost(message, optional, tag = "1")]
    pub id: Option<Identifier>,
    #[prost(message, optional, tag = "2")]
    pub base: Option<Base>,
}

#[derive(Clone, PartialEq, Message)]
pub struct GroundTruth {
    #[prost(message, optional, tag = "1")]
    version: Option<InterfaceVersion>,
    #[prost(message, optional, tag = "2")]
    timestamp: Option<Timestamp>,
    #[prost(message, optional, tag = "3")]
    host_vehicle_id: Option<Identifier>,
    #[prost(message, optional, tag = "4")]
    pub stationary_objects: Option<Object>,
    #[prost(message, optional, tag = "5")]
    pub moving_objects: Option<Object>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SensorView {
    #[prost(message, optional, tag = "3")]
    sensor_id: Option<Identifier>,
    #[prost(message, optional, tag = "4")]
    mounting_position: Option<MountingPosition>,
    #[prost(message, optional, tag = "7")]
    pub global_ground_truth: Option<GroundTruth>,
    #[prost(message, optional, tag = "8")]
    host_vehicle_id: Option<Identifier>,
}

#[derive(Clone, PartialEq, Message)]
struct Detections {
    #[prost(message, repeated, tag = "2")]
    members: Vec<()>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Features {
    #[prost(message, optional, tag = "2")]
    radars: Option<Detections>,
    #[prost(message, optional, tag = "3")]
    lidars: Option<Detections>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SensorData {
    #[prost(message, optional, tag = "2")]
    timestamp: Option<Timestamp>,
    #[prost(message, optional, tag = "3")]
    host_vehicle_location: Option<Base>,
    #[prost(message, optional, tag = "5")]
    pub sensor_id: Option<Identifier>,
    #[prost(message, optional, tag = "26")]
    pub feature_data: Option<Features>,
}

/// The features of a SensorData, as a `T`.
#[derive(Clone, PartialEq, Message)]
struct OnlyFeatures<T: Message + Default + std::fmt::Debug> {
    #[prost(message, optional, tag = "26")]
    feature_data: Option<T>,
}

#[derive(Clone, PartialEq, Message)]
struct Sensors {
    #[prost(message, repeated, tag = "2")]
    radars: Vec<()>,
    #[prost(message, repeated, tag = "3")]
    lidars: Vec<()>,
}

/// The time, the host's pose and the detections of a SensorData.
pub fn decode_detections(frame: &[u8]) -> Result<osi3::SensorData, Box<dyn std::error::Error>> {
    // Even an empty slot of an organised cloud takes more.
    const LEAST_BYTES: usize = 6;
    const ALWAYS_ALLOWED: usize = 100_000;
    let outline = SensorData::decode(frame)?;
    let lists = outline.feature_data.into_iter().flat_map(|features| [features.radars, features.lidars]).flatten();
    let detections: usize = lists.map(|list| list.members.len()).sum();
    let sensors = OnlyFeatures::<Sensors>::decode(frame)?.feature_data.unwrap_or_default();
    let sensors = sensors.radars.len() + sensors.lidars.len();
    if sensors > ALWAYS_ALLOWED || detections > ALWAYS_ALLOWED.max(frame.len() / LEAST_BYTES) {
        return Err(format!("{} bytes cannot hold {detections} detections of {sensors} sensors", frame.len()).into());
    }
    let host = |Base { position, orientation, .. }| osi3::BaseMoving { position, orientation, ..Default::default() };
    Ok(osi3::SensorData {
        timestamp: outline.timestamp,
        host_vehicle_location: outline.host_vehicle_location.map(host),
        feature_data: OnlyFeatures::decode(frame)?.feature_data,
        ..Default::default()
    })
}
