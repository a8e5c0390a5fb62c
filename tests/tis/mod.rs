//! The Technology Independent Sensor, against closed forms and brute force.

use crate::common;

mod beams;
mod errors;
mod outputs;
mod responses;
mod settings;
mod signals;
mod wide;

use osiray::osi::osi3;
use osiray::{Sensor, SensorConfig};
use osiray_models::tis::Reading;

/// One pencil beam along x from (0, 0, 1), in a world of boxes with no ground.
const BENCH: &str = "scan.azimuth.count=1 scan.elevation.fov_deg=90 scan.order=matrix mounting.x_m=0 mounting.y_m=0 \
    mounting.z_m=1 world.ground=none world.shapes=box range.max_m=300";
/// That beam as a cone of 20 degrees.
const CONE: &str = "beam.shape=cone beam.azimuth_width_deg=20 tis.max_targets=100";

fn settings(assignments: &str) -> SensorConfig {
    common::config("tis", &format!("{BENCH} {assignments}"))
}

fn tis(assignments: &str) -> Sensor {
    Sensor::new(settings(assignments)).unwrap()
}

fn scan(sensor: &mut Sensor, truth: &osi3::GroundTruth) -> Vec<Reading> {
    common::feed(sensor, truth);
    sensor.newest_scan().expect("a scan has ended").readings().to_vec()
}

fn shoot(assignments: &str, blocks: Vec<osi3::StationaryObject>) -> Vec<Reading> {
    scan(&mut tis(assignments), &common::truth(0.0, blocks))
}

fn ids(readings: &[Reading]) -> Vec<u64> {
    readings.iter().map(|reading| reading.target_id).collect()
}

/// A sheet that faces the sensor, centred on the sensor's height.
fn plate(id: u64, x_m: f64, [right_m, left_m]: [f64; 2], height_m: f64) -> osi3::StationaryObject {
    common::block(id, [x_m + 0.005, (right_m + left_m) / 2.0, 1.0], [0.01, left_m - right_m, height_m])
}

fn wall(x_m: f64) -> osi3::StationaryObject {
    plate(9, x_m, [-400.0, 400.0], 800.0)
}
