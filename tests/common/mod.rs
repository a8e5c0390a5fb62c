//! Small worlds and ways to scan them, shared by the tests.

#![allow(dead_code, reason = "each test file uses its own part")]

pub mod memory;
pub mod program;
pub mod target;

use std::path::PathBuf;

use osiray::osi::{InputKind, Message, SensorDataBuffer, osi3};
use osiray::{Sensor, SensorConfig};
use osiray_models::cloud::Point;

pub const HOST: u64 = 1;
pub const CAR_M: [f64; 3] = [4.5, 1.8, 1.5];

/// A file among other people's data. Tests that need it are `#[ignore]`d, and `.ci/run` includes them.
pub fn data(path: &str) -> PathBuf {
    let folder = std::env::var_os("OSIRAY_TEST_DATA").expect("OSIRAY_TEST_DATA names the folder of outside data");
    PathBuf::from(folder).join(path)
}

/// A moving object of no class, whose shape is its box.
pub fn mover(id: u64, centre_m: [f64; 3], size_m: [f64; 3]) -> osi3::MovingObject {
    let base =
        osi3::BaseMoving { position: Some(centre_m.into()), dimension: Some(size_m.into()), ..Default::default() };
    osi3::MovingObject { id: Some(id.into()), base: Some(base), ..Default::default() }
}

pub fn base(object: &mut osi3::MovingObject) -> &mut osi3::BaseMoving {
    object.base.as_mut().unwrap()
}

/// A stationary object of no class, whose shape is its box.
pub fn block(id: u64, centre_m: [f64; 3], size_m: [f64; 3]) -> osi3::StationaryObject {
    let base =
        osi3::BaseStationary { position: Some(centre_m.into()), dimension: Some(size_m.into()), ..Default::default() };
    osi3::StationaryObject { id: Some(id.into()), base: Some(base), ..Default::default() }
}

/// A host on z = 0 whose vehicle frame is the world's, so that a mounting is a place in the world.
pub fn host() -> osi3::MovingObject {
    let attributes = osi3::moving_object::VehicleAttributes {
        bbcenter_to_rear: Some([0.0, 0.0, -0.75].into()),
        ..Default::default()
    };
    osi3::MovingObject { vehicle_attributes: Some(attributes), ..mover(HOST, [0.0, 0.0, 0.75], CAR_M) }
}

/// The [`host`] and `blocks`.
pub fn truth(time_s: f64, blocks: Vec<osi3::StationaryObject>) -> osi3::GroundTruth {
    osi3::GroundTruth {
        timestamp: Some(osi3::Timestamp::from_ns((time_s * 1e9).round() as i64)),
        host_vehicle_id: Some(HOST.into()),
        moving_object: vec![host()],
        stationary_object: blocks,
        ..Default::default()
    }
}

/// A preset with assignments that are separated by spaces.
pub fn config(preset: &str, assignments: &str) -> SensorConfig {
    SensorConfig::load_with(preset, &assignments.split_whitespace().collect::<Vec<_>>()).unwrap()
}

pub fn sensor(preset: &str, assignments: &str) -> Sensor {
    Sensor::new(config(preset, assignments)).unwrap()
}

pub fn feed(sensor: &mut Sensor, truth: &osi3::GroundTruth) {
    sensor.feed(InputKind::GroundTruth, &truth.encode_to_vec(), 0).unwrap();
}

/// The points of the newest scan after this frame.
pub fn points(sensor: &mut Sensor, truth: &osi3::GroundTruth) -> Vec<Point> {
    feed(sensor, truth);
    sensor.newest_scan().expect("a scan has ended").points().collect()
}

/// The encoded SensorData of the newest scan after this frame.
pub fn encoded(sensor: &mut Sensor, truth: &osi3::GroundTruth) -> Vec<u8> {
    feed(sensor, truth);
    let mut buffer = SensorDataBuffer::default();
    sensor.newest_scan().expect("a scan has ended").encode(&mut buffer);
    buffer.bytes().to_vec()
}

pub fn lidar_data(data: &osi3::SensorData) -> &osi3::LidarDetectionData {
    &data.feature_data.as_ref().unwrap().lidar_sensor[0]
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
