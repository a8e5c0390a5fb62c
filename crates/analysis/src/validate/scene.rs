//! The labelled boxes of a real scan and its fitted ground, as an OSI scene.

use super::kinds::{Kind, kind_of};
use super::nearest::Nearest;
use super::{Ground, LabelledBox};
use osiray_io::clouds::{CloudPoint, LoadedCloud};
use osiray_sensor::osi::osi3::moving_object::vehicle_classification::Type as Vehicle;
use osiray_sensor::osi::osi3::{self, moving_object};
use osiray_world::{NO_OBJECT, Pose, Vec2, Vec3, placed};

/// Boxes count from 1.
const HOST_ID: u64 = 0;
const FIRST_BOUNDARY_ID: u64 = 1 << 32;
const FIRST_LANE_ID: u64 = 2 << 32;

/// Boxes and ground share one frame, which is the scene's world.
pub struct Scene<'a> {
    pub boxes: &'a [LabelledBox],
    pub ground: &'a Ground,
}

impl Scene<'_> {
    /// Its host and mounting put the sensor at `sensor`.
    pub fn sensor_view(&self, sensor: &Pose, time_ns: i64) -> osi3::SensorView {
        let height_m = self.ground.clearance_m(sensor.translation.vector).max(0.1);
        let (roll_rad, pitch_rad, yaw_rad) = sensor.rotation.euler_angles();
        let host = osi3::MovingObject {
            id: Some(HOST_ID.into()),
            base: Some(osi3::BaseMoving {
                position: Some(<[f64; 3]>::from(placed(sensor, Vec3::z() * -height_m)).into()),
                orientation: Some([roll_rad, pitch_rad, yaw_rad].into()),
                // The real vehicle is not known, so this one must cast no shadow.
                dimension: Some([0.001; 3].into()),
                ..Default::default()
            }),
            vehicle_attributes: Some(moving_object::VehicleAttributes {
                bbcenter_to_rear: Some([0.0; 3].into()),
                ..Default::default()
            }),
            ..Default::default()
        };
        let mut truth = osi3::GroundTruth {
            version: Some(osi3::InterfaceVersion::current()),
            timestamp: Some(osi3::Timestamp::from_ns(time_ns)),
            host_vehicle_id: Some(HOST_ID.into()),
            moving_object: vec![host],
            ..Default::default()
        };
        self.boxes.iter().for_each(|labelled| add_box(&mut truth, labelled));
        self.add_ground(&mut truth);
        osi3::SensorView {
            version: truth.version,
            timestamp: truth.timestamp,
            host_vehicle_id: truth.host_vehicle_id,
            mounting_position: Some(osi3::MountingPosition {
                position: Some([0.0, 0.0, height_m].into()),
                orientation: Some([0.0; 3].into()),
            }),
            global_ground_truth: Some(truth),
            ..Default::default()
        }
    }

    /// OSI has no terrain, so the ground is paved with unmarked lanes along x.
    fn add_ground(&self, truth: &mut osi3::GroundTruth) {
        use osi3::lane_boundary::{BoundaryPoint, Classification, classification::Type as Boundary};
        let steps = (2.0 * Ground::REACH_M / Ground::STEP_M) as u64;
        let point = |column: u64, row: u64| {
            let place_m = Vec2::from([column, row].map(|at| at as f64 * Ground::STEP_M - Ground::REACH_M));
            let position = Some([place_m.x, place_m.y, self.ground.height_m(place_m)].into());
            BoundaryPoint { position, ..Default::default() }
        };
        truth.lane_boundary.extend((0..=steps).map(|row| osi3::LaneBoundary {
            id: Some((FIRST_BOUNDARY_ID + row).into()),
            boundary_line: (0..=steps).map(|column| point(column, row)).collect(),
            classification: Some(Classification { r#type: Some(Boundary::NoLine.into()) }),
        }));
        truth.lane.extend((0..steps).map(|row| osi3::Lane {
            id: Some((FIRST_LANE_ID + row).into()),
            classification: Some(osi3::lane::Classification {
                r#type: Some(osi3::lane::classification::Type::Driving.into()),
                right_lane_boundary_id: vec![(FIRST_BOUNDARY_ID + row).into()],
                left_lane_boundary_id: vec![(FIRST_BOUNDARY_ID + row + 1).into()],
                ..Default::default()
            }),
        }));
    }
}

fn add_box(truth: &mut osi3::GroundTruth, labelled: &LabelledBox) {
    let (id, orientation) = (Some(labelled.id.into()), Some(labelled.angles_rad().into()));
    let position = Some(<[f64; 3]>::from(labelled.centre_m).into());
    let dimension = Some(<[f64; 3]>::from(labelled.size_m).into());
    let mover = |kind: moving_object::Type, vehicle: Option<Vehicle>| osi3::MovingObject {
        id,
        base: Some(osi3::BaseMoving { position, orientation, dimension, ..Default::default() }),
        r#type: Some(kind.into()),
        vehicle_classification: vehicle.map(|kind| moving_object::VehicleClassification { r#type: Some(kind.into()) }),
        ..Default::default()
    };
    match kind_of(labelled).0 {
        Kind::Vehicle(vehicle) => truth.moving_object.push(mover(moving_object::Type::Vehicle, Some(vehicle))),
        Kind::Mover(kind) => truth.moving_object.push(mover(kind, None)),
        Kind::Fixture(kind) => truth.stationary_object.push(osi3::StationaryObject {
            id,
            base: Some(osi3::BaseStationary { position, orientation, dimension, ..Default::default() }),
            classification: Some(osi3::stationary_object::Classification { r#type: Some(kind.into()), material: None }),
            ..Default::default()
        }),
    }
}

/// Buildings and plants have no boxes. This drops the real points that are on no box but above the ground, and the
/// simulated points that those would have hidden. A simulated point well in front of one stays, as an error of the
/// model. `is_above_ground` has an entry for each real point.
pub fn drop_what_the_scene_lacks([real, simulated]: [&mut LoadedCloud; 2], is_above_ground: &[bool]) {
    const SAME_DIRECTION_DEG: f64 = 0.5;
    const WELL_IN_FRONT_M: f64 = 0.5;
    let is_lacking = |(point, &is_high): (&CloudPoint, &bool)| point.object_id == NO_OBJECT && is_high;
    let lacking: Vec<bool> = real.points.iter().zip(is_above_ground).map(is_lacking).collect();
    let directions = Nearest::by_direction(real);
    simulated.points.retain(|point| {
        directions.within(point.position_m.normalize(), SAME_DIRECTION_DEG.to_radians()).is_none_or(|(index, _)| {
            !lacking[index] || point.position_m.norm() < real.points[index].position_m.norm() - WELL_IN_FRONT_M
        })
    });
    let mut lacking = lacking.into_iter();
    real.points.retain(|_| lacking.next() == Some(false));
}
