//! Boxes that cannot be drawn as they are stated.

use std::{borrow::Cow, f64::consts::FRAC_PI_2};

use crate::{Class, Object, Pose, Vec3, pose};
use osiray_base::warnings::Warnings;

/// A person whose box is lower than this share of its length is lying down.
const LYING: f64 = 0.6;

fn usual_size_m(class: Class) -> Vec3 {
    use Class::*;
    Vec3::from(match class {
        Car | OtherVehicle => [4.5, 1.8, 1.5],
        Van | Trailer => [5.4, 2.0, 2.3],
        Tractor => [6.0, 2.5, 3.6],
        Truck | Semitrailer | Bus | RailVehicle => [12.0, 2.5, 3.5],
        Motorcycle | Bicycle => [1.9, 0.7, 1.6],
        Scooter | Wheelchair => [1.1, 0.6, 1.5],
        Pedestrian => [0.5, 0.6, 1.75],
        Animal => [1.0, 0.4, 0.7],
        Pole | Delineator | Tree => [0.1, 0.1, 1.0],
        Pylon => [0.3, 0.3, 0.5],
        _ => [0.1; 3],
    })
}

/// The object with the usual sizes of its class for those that it lacks, and where its box then is. A plate, which
/// lacks one size, is meant as it is, but not a road user.
pub fn completed<'a>(object: &'a Object, is_moving: bool, warnings: &mut Warnings) -> (Cow<'a, Object>, Pose) {
    let is_outlined = object.outline_m.len() >= 2;
    let is_missing = Vec3::from_fn(|axis, _| f64::from(object.size_m[axis] == 0.0 && (axis == 2 || !is_outlined)));
    // Maps hold points of no class and no size, which only mark a place.
    let is_marker = !is_moving && object.class == Class::Other && is_missing.sum() == 3.0;
    if is_marker || is_missing.sum() < if object.class.is_road_user() { 1.0 } else { 2.0 } {
        return (Cow::Borrowed(object), Pose::identity());
    }
    warnings.once("no size", || {
        format!("object {} lacks a size, so it is given the usual one of its class, as is any other like it", object.id)
    });
    let added_m = usual_size_m(object.class).component_mul(&is_missing);
    // A box of no height marks the place on the ground.
    (Cow::Owned(Object { size_m: object.size_m + added_m, ..object.clone() }), (Vec3::z() * added_m.z / 2.0).into())
}

/// For a person in a flat box: the same person upright, and the pose that lays them on their back along that box.
pub fn lying(object: &Object) -> Option<(Object, Pose)> {
    let (size_m, length_m) = (object.size_m, object.size_m.xy().max());
    (object.class == Class::Pedestrian && size_m.z < LYING * length_m).then(|| {
        let upright = Object {
            class: object.class,
            size_m: Vec3::new(size_m.z, size_m.xy().min(), length_m),
            ..Object::default()
        };
        (upright, pose(Vec3::zeros(), [0.0, -FRAC_PI_2, if size_m.y > size_m.x { FRAC_PI_2 } else { 0.0 }]))
    })
}
