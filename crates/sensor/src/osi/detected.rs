//! Detected objects as the lists of a SensorData.

use super::osi3::detected_moving_object::{CandidateMovingObject, ReferencePoint};
use super::osi3::detected_stationary_object::CandidateStationaryObject;
use super::osi3::{self, detected_entity_header::DataQualifier, detected_item_header::MeasurementState};
use super::osi3::{moving_object, stationary_object};
use super::output::{Header, SensorDataBuffer};
use osiray_world::{Class, Kinematics, Rotation, Vec3};

/// An object that enough returns of one scan came from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DetectedObject {
    /// The ground truth's id, unless another detected object has that too.
    pub tracking_id: u64,
    /// The ground truth's id.
    pub object_id: u64,
    /// It is one of the ground truth's moving objects, though it may be standing.
    pub is_moving: bool,
    /// The ground truth's class.
    pub class: Class,
    /// How many returns of this scan came from it.
    pub returns: u32,
    /// Since the first of an unbroken run of scans that detected it.
    pub age_s: f64,
    /// The length, width and height of its box.
    pub size_m: Vec3,
    /// Of its box's centre at the end of the scan, as seen from the frame of the virtual mounting.
    pub relative: Kinematics,
}

fn triple<T: From<[f64; 3]>>(values: impl Into<[f64; 3]>) -> Option<T> {
    Some(values.into().into())
}

/// The derivatives of roll, pitch and yaw. There are none for a box that stands on end.
fn angle_rates(motion: &Kinematics) -> Option<osi3::Orientation3d> {
    let (_, pitch_rad, yaw_rad) = motion.pose.rotation.euler_angles();
    let turn = Rotation::from_euler_angles(0.0, 0.0, -yaw_rad) * motion.angular_velocity_rad_s;
    let (sin, cos) = libm::sincos(pitch_rad);
    (cos > 1e-6).then(|| [turn.x / cos, turn.y, turn.z + turn.x / cos * sin].into())
}

fn moving_candidate(object: &DetectedObject, header: &Header) -> CandidateMovingObject {
    use moving_object::{Type as Kind, vehicle_classification::Type as Vehicle};
    let vehicle = |kind: Vehicle| (Kind::Vehicle, Some(kind));
    let (kind, vehicle) = match object.class {
        Class::Car => vehicle(Vehicle::Car),
        Class::Van => vehicle(Vehicle::Van),
        Class::Truck => vehicle(Vehicle::HeavyTruck),
        Class::Tractor => vehicle(Vehicle::Semitractor),
        Class::Trailer => vehicle(Vehicle::Trailer),
        Class::Semitrailer => vehicle(Vehicle::Semitrailer),
        Class::Bus => vehicle(Vehicle::Bus),
        Class::RailVehicle => vehicle(Vehicle::Train),
        Class::Motorcycle => vehicle(Vehicle::Motorcycle),
        Class::Bicycle => vehicle(Vehicle::Bicycle),
        Class::Scooter => vehicle(Vehicle::StandupScooter),
        Class::Wheelchair => vehicle(Vehicle::Wheelchair),
        Class::OtherVehicle => vehicle(Vehicle::Other),
        Class::Pedestrian => (Kind::Pedestrian, None),
        Class::Animal => (Kind::Animal, None),
        _ => (Kind::Other, None),
    };
    // OSI states these two against the host's axes, not the sensor's.
    let on_host = || Header::pose_of(header.virtual_mounting).rotation * object.relative.pose.rotation;
    let body_pose = if kind == Kind::Pedestrian { triple(on_host().euler_angles()) } else { None };
    CandidateMovingObject {
        probability: Some(1.0),
        r#type: Some(kind.into()),
        vehicle_classification: vehicle.map(|kind| moving_object::VehicleClassification { r#type: Some(kind.into()) }),
        head_pose: body_pose,
        upper_body_pose: body_pose,
    }
}

fn stationary_candidate(object: &DetectedObject) -> CandidateStationaryObject {
    use stationary_object::{Classification, classification::Type};
    let kind = match object.class {
        Class::Building => Type::Building,
        Class::Pole => Type::Pole,
        Class::Pylon => Type::Pylon,
        Class::Delineator => Type::Delineator,
        Class::Tree => Type::Tree,
        Class::Vegetation => Type::Vegetation,
        Class::Barrier => Type::Barrier,
        Class::Wall => Type::Wall,
        Class::Kerb => Type::Curbstone,
        Class::Overhead => Type::OverheadStructure,
        Class::Reflector => Type::ReflectiveStructure,
        Class::SpeedBump => Type::SpeedBump,
        _ => Type::Other,
    };
    let classification = Classification { r#type: Some(kind.into()), ..Default::default() };
    CandidateStationaryObject { probability: Some(1.0), classification: Some(classification) }
}

/// Adds both lists to the SensorData in `buffer`.
pub fn append_objects(header: &Header, objects: &[DetectedObject], buffer: &mut SensorDataBuffer) {
    let list_header = Some(osi3::DetectedEntityHeader {
        measurement_time: Some(osi3::Timestamp::from_ns(header.end_ns)),
        cycle_counter: Some(header.cycle),
        data_qualifier: Some(DataQualifier::Available.into()),
    });
    let mut data = osi3::SensorData {
        stationary_object_header: list_header,
        moving_object_header: list_header,
        ..Default::default()
    };
    for object in objects {
        let item_header = Some(osi3::DetectedItemHeader {
            tracking_id: Some(object.tracking_id.into()),
            ground_truth_id: vec![object.object_id.into()],
            existence_probability: Some(1.0),
            age: Some(object.age_s),
            measurement_state: Some(MeasurementState::Measured.into()),
            sensor_id: vec![header.physical_id.into()],
        });
        let (dimension, position) = (triple(object.size_m), triple(object.relative.position_m()));
        let orientation = triple(object.relative.pose.rotation.euler_angles());
        if object.is_moving {
            let (velocity, orientation_rate) = (triple(object.relative.velocity_m_s), angle_rates(&object.relative));
            let base =
                osi3::BaseMoving { dimension, position, orientation, velocity, orientation_rate, ..Default::default() };
            data.moving_object.push(osi3::DetectedMovingObject {
                header: item_header,
                base: Some(base),
                reference_point: Some(ReferencePoint::Center.into()),
                candidate: vec![moving_candidate(object, header)],
            });
        } else {
            data.stationary_object.push(osi3::DetectedStationaryObject {
                header: item_header,
                base: Some(osi3::BaseStationary { dimension, position, orientation, ..Default::default() }),
                candidate: vec![stationary_candidate(object)],
            });
        }
    }
    buffer.append(&data);
}
