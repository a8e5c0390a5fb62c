//! Right by default: no guess hides an object or erases the map, whatever a producer sends.

use crate::common;
mod ground;
mod mounting;
mod objects;
use crate::roads;
mod statics;
mod terrain;

use common::*;
use osiray::osi::osi3::moving_object::{Type as Kind, vehicle_classification::Type as Vehicle};
use osiray::osi::osi3::stationary_object::classification::Type as Fixture;
use osiray::osi::{InputKind, Message, osi3};
use osiray::{Scan, Sensor};
use osiray_models::cloud::Point;
use osiray_world::{NO_OBJECT, Vec3, placed};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use roads::{COARSE, Probe, add_road, car};

/// A car at the origin, with its rear axle 1.35 m behind its centre and 0.3 m above the ground, and these objects.
fn scene(time_s: f64, movers: Vec<osi3::MovingObject>, fixed: Vec<osi3::StationaryObject>) -> osi3::GroundTruth {
    let mut host = car(HOST, [0.0; 3]);
    let bbcenter_to_rear = Some([-1.35, 0.0, -0.45].into());
    host.vehicle_attributes = Some(osi3::moving_object::VehicleAttributes { bbcenter_to_rear, ..Default::default() });
    osi3::GroundTruth { moving_object: [vec![host], movers].concat(), ..truth(time_s, fixed) }
}

/// Adds a level road along x.
fn with_road(mut truth: osi3::GroundTruth, id: u64, left_m: f64, height_m: f64) -> osi3::GroundTruth {
    add_road(&mut truth, id, [-300, 300], |x_m, y_m| [x_m, y_m + left_m, height_m]);
    truth
}

fn of_kind(kind: Kind, mut object: osi3::MovingObject) -> osi3::MovingObject {
    object.set_type(kind);
    object
}

fn vehicle(kind: Vehicle, object: osi3::MovingObject) -> osi3::MovingObject {
    let vehicle_classification = Some(osi3::moving_object::VehicleClassification { r#type: Some(kind.into()) });
    osi3::MovingObject { vehicle_classification, ..of_kind(Kind::Vehicle, object) }
}

fn fixture(kind: Fixture, object: osi3::StationaryObject) -> osi3::StationaryObject {
    let classification = osi3::stationary_object::Classification { r#type: Some(kind.into()), material: None };
    osi3::StationaryObject { classification: Some(classification), ..object }
}

fn turned(mut object: osi3::MovingObject, angles_rad: [f64; 3]) -> osi3::MovingObject {
    base(&mut object).orientation = Some(angles_rad.into());
    object
}

fn place(object: &mut osi3::MovingObject, centre_m: [f64; 3]) {
    base(object).position = Some(centre_m.into());
}

fn count(points: &[Point], id: u64) -> usize {
    points.iter().filter(|point| point.object_id == id).count()
}

/// The points of the default sensor on one object.
fn on_object(truth: &osi3::GroundTruth, id: u64) -> usize {
    count(&points(&mut sensor("generic-64", ""), truth), id)
}

/// Where the points on the ground are in the world.
fn ground_m(scan: &Scan) -> Vec<Vec3> {
    let in_world =
        |point: Point| placed(&scan.scene().sensor_at(point.time_s).pose, point.position_m.map(f64::from).into());
    scan.points().filter(|point| point.is_ground).map(in_world).collect()
}

fn warned(sensor: &mut Sensor, words: &str) -> usize {
    sensor.take_warnings().iter().filter(|warning| warning.contains(words)).count()
}
