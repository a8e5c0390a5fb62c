//! OSI's objects as the world's. One whose numbers are absurd is left out, with a warning.

use std::collections::BTreeSet;

use super::colour::reflectivity;
use super::osi3::{self, moving_object, stationary_object::classification as stationary};
use super::sections::sections;
use super::skeleton::skeleton;
use super::values::{is_within, pose, vector};
use osiray_base::warnings::Warnings;
use osiray_world::{Class, Material, Mover, NO_OBJECT, Object, Rotation, Vec2, Vec3, Wheel};

/// Well beyond any map projection of the Earth.
pub(super) const MAX_COORDINATE_M: f64 = 1e9;
pub(super) const MAX_SIZE_M: f64 = 1e5;
const MAX_RATE: f64 = 1e5;
const MAX_OUTLINE_POINTS: usize = 10_000;

pub(super) fn object(
    id: Option<osi3::Identifier>,
    class: Class,
    base: Option<osi3::BaseStationary>,
    model: Option<String>,
    warnings: &mut Warnings,
) -> Option<Object> {
    let id = id.map_or(NO_OBJECT, |id| id.value());
    let has_base = base.is_some();
    let base = base.unwrap_or_default();
    let size_m = vector(base.dimension);
    let mut outline_m: Vec<Vec2> = base.base_polygon.iter().map(|point| Vec2::new(point.x(), point.y())).collect();
    let faults = [
        (!has_base, "it has no base"),
        (!is_within(&vector(base.position), MAX_COORDINATE_M), "its position is not a number within 1e9 m"),
        (!is_within(&vector(base.orientation), 1e9), "its orientation is not a finite angle"),
        (!is_within(&size_m, MAX_SIZE_M) || size_m.min() < 0.0, "its dimension is not from 0 to 100 km"),
        (
            !outline_m.iter().all(|point| is_within(&point.push(0.0), MAX_COORDINATE_M)),
            "its base polygon is not within 1e9 m",
        ),
        (outline_m.len() > MAX_OUTLINE_POINTS, "its base polygon has over 10,000 points"),
    ];
    if let Some((_, fault)) = faults.into_iter().find(|(is_faulty, _)| *is_faulty) {
        warnings.once(fault, || format!("object {id} is left out, as is any other like it: {fault}"));
        return None;
    }
    if outline_m.windows(2).all(|pair| pair[0] == pair[1]) {
        outline_m.clear();
    }
    let (pose, model_reference) = (pose(base.position, base.orientation), model.unwrap_or_default());
    let object = Object { id, class, pose, size_m, outline_m, model_reference, ..Object::default() };
    Some(Object { sections: sections(&object, &base.bounding_box_section, warnings), ..object })
}

/// esmini marks the name among the identifiers. OSI's own form for OpenSCENARIO is the entity's type and then its name.
fn name(references: &[osi3::ExternalReference]) -> String {
    let mut identifiers = references.iter().flat_map(|reference| &reference.identifier);
    let marked = identifiers.find_map(|text| text.strip_prefix("entity_name:").or(text.strip_prefix("object_name:")));
    marked.or_else(|| Some(references.first()?.identifier.last()?)).unwrap_or_default().into()
}

pub(super) fn movers(messages: Vec<osi3::MovingObject>, warnings: &mut Warnings) -> Vec<Mover> {
    let mut movers = Vec::from_iter(messages.into_iter().filter_map(|message| mover(message, warnings)));
    // esmini names a ghost after the vehicle that follows it, and adds a plus sign for each trailer.
    fn follower(mover: &Mover) -> Option<&str> {
        mover.object.name.trim_end_matches('+').strip_suffix("_ghost")
    }
    if movers.iter().any(|mover| follower(mover).is_some()) {
        let names = BTreeSet::from_iter(movers.iter().map(|mover| mover.object.name.clone()));
        movers.iter_mut().for_each(|mover| mover.is_ghost = follower(mover).is_some_and(|name| names.contains(name)));
    }
    movers
}

fn mover(message: osi3::MovingObject, warnings: &mut Warnings) -> Option<Mover> {
    let class = moving_class(&message);
    let (velocity, orientation, rate) =
        message.base.as_ref().map_or((None, None, None), |b| (b.velocity, b.orientation, b.orientation_rate));
    let base = message.base.map(|base| osi3::BaseStationary {
        dimension: base.dimension,
        position: base.position,
        orientation: base.orientation,
        base_polygon: base.base_polygon,
        bounding_box_section: base.bounding_box_section,
    });
    let object = object(message.id, class, base, message.model_reference, warnings)?;
    let object = Object {
        name: name(&message.source_reference),
        reflectivity: message.color_description.and_then(reflectivity),
        ..object
    };
    let bones = message.pedestrian_attributes.filter(|_| class == Class::Pedestrian);
    let skeleton = bones.and_then(|bones| skeleton(&bones, &object, warnings)).map(Box::new);

    let mut usable = |value: Option<Vec3>, limit: f64, name: &str| {
        let is_usable = value.is_none_or(|value| is_within(&value, limit));
        if !is_usable {
            warnings
                .once(name, || format!("the {name} of object {} is absurd or not a number, and is ignored", object.id));
        }
        value.filter(|_| is_usable)
    };
    let attributes = message.vehicle_attributes.unwrap_or_default();
    let stated = |message: Option<osi3::Vector3d>| message.map(|_| vector(message));
    Some(Mover {
        velocity_m_s: usable(stated(velocity), MAX_RATE, "velocity"),
        angular_velocity_rad_s: usable(
            rate.map(|_| angular_velocity(vector(orientation), vector(rate))),
            MAX_RATE,
            "orientation_rate",
        ),
        rear_axle_m: usable(stated(attributes.bbcenter_to_rear), 1e3, "bbcenter_to_rear"),
        wheels: attributes.wheel_data.iter().filter_map(wheel).collect(),
        skeleton,
        is_ghost: false,
        object,
    })
}

/// OSI states the derivatives of roll, pitch and yaw, each about the axis that the later rotations have left it.
fn angular_velocity(angles: Vec3, rates: Vec3) -> Vec3 {
    if rates.x == 0.0 && rates.y == 0.0 {
        return rates;
    }
    Vec3::z() * rates.z + Rotation::from_euler_angles(0.0, angles.y, angles.z) * Vec3::new(rates.x, rates.y, 0.0)
}

fn wheel(data: &moving_object::vehicle_attributes::WheelData) -> Option<Wheel> {
    let numbers = [vector(data.position), vector(data.orientation), Vec3::new(data.wheel_radius(), data.width(), 0.0)];
    numbers.iter().all(|numbers| is_within(numbers, 1e9)).then(|| Wheel {
        axle: data.axle(),
        index: data.index(),
        pose: pose(data.position, data.orientation),
        radius_m: data.wheel_radius(),
        width_m: data.width(),
    })
}

fn moving_class(message: &osi3::MovingObject) -> Class {
    use moving_object::{Type as Kind, vehicle_classification::Type as Vehicle};
    match (message.r#type(), message.vehicle_classification.unwrap_or_default().r#type()) {
        (Kind::Pedestrian, _) => Class::Pedestrian,
        (Kind::Animal, _) => Class::Animal,
        (_, Vehicle::SmallCar | Vehicle::CompactCar | Vehicle::Car | Vehicle::LuxuryCar) => Class::Car,
        (_, Vehicle::Van) => Class::Van,
        (_, Vehicle::HeavyTruck) => Class::Truck,
        (_, Vehicle::Semitractor) => Class::Tractor,
        (_, Vehicle::Semitrailer) => Class::Semitrailer,
        (_, Vehicle::Trailer) => Class::Trailer,
        (_, Vehicle::Motorcycle) => Class::Motorcycle,
        (_, Vehicle::Bicycle) => Class::Bicycle,
        (_, Vehicle::Bus) => Class::Bus,
        (_, Vehicle::Tram | Vehicle::Train) => Class::RailVehicle,
        (_, Vehicle::Wheelchair) => Class::Wheelchair,
        (_, Vehicle::StandupScooter | Vehicle::MicromobilityDevice) => Class::Scooter,
        (_, Vehicle::WorkMachine | Vehicle::Watercraft | Vehicle::Aircraft) => Class::OtherVehicle,
        (Kind::Vehicle, _) => vehicle_class_by_size(vector(message.base.as_ref().and_then(|base| base.dimension))),
        _ => Class::Other,
    }
}

/// For a vehicle whose producer does not say what kind it is.
pub fn vehicle_class_by_size(size_m: Vec3) -> Class {
    match (size_m.x, size_m.y, size_m.z) {
        (..3.0, ..1.1, _) => Class::Motorcycle,
        (..6.0, _, ..1.95) => Class::Car,
        (..7.5, _, ..3.0) => Class::Van,
        _ => Class::Truck,
    }
}

pub(super) fn stationary_object(message: osi3::StationaryObject, warnings: &mut Warnings) -> Option<Object> {
    use stationary::Type;
    let classification = message.classification.unwrap_or_default();
    let class = match classification.r#type() {
        Type::Building => Class::Building,
        Type::Pole => Class::Pole,
        Type::Pylon => Class::Pylon,
        Type::Delineator => Class::Delineator,
        Type::Tree => Class::Tree,
        Type::Vegetation => Class::Vegetation,
        Type::Barrier => Class::Barrier,
        Type::Wall => Class::Wall,
        Type::Curbstone => Class::Kerb,
        Type::Bridge | Type::OverheadStructure => Class::Overhead,
        Type::ReflectiveStructure => Class::Reflector,
        Type::SpeedBump => Class::SpeedBump,
        _ => Class::Other,
    };
    let material = match classification.material() {
        stationary::Material::Wood => Some(Material::Wood),
        stationary::Material::Plastic => Some(Material::Plastic),
        stationary::Material::Concrete | stationary::Material::Stone => Some(Material::Concrete),
        stationary::Material::Metal => Some(Material::Metal),
        stationary::Material::Glass => Some(Material::Glass),
        stationary::Material::Mud => Some(Material::Terrain),
        stationary::Material::Unknown | stationary::Material::Other => None,
    };
    // OpenDRIVE's parking spaces, and no other objects, have access restrictions.
    let mut identifiers = message.source_reference.iter().flat_map(|reference| &reference.identifier);
    let is_parking_space =
        class == Class::Other && identifiers.any(|identifier| identifier.starts_with("restrictions:"));
    Some(Object {
        material,
        is_parking_space,
        reflectivity: message.color_description.and_then(reflectivity),
        name: name(&message.source_reference),
        ..object(message.id, class, message.base, message.model_reference, warnings)?
    })
}
