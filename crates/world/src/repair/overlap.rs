//! Moving objects whose box holds the sensor.

use crate::{Bounds, Class, Mover, Pose, Vec3};
use osiray_base::warnings::Warnings;

/// A sensor that is no deeper in its host than this, from an end, a side or the top, sits behind a cover.
const COVER_M: Vec3 = Vec3::new(0.5, 0.5, 0.3);
/// The room that a shortened vehicle leaves, and the step of its length, so that its mesh can be used again.
const ROOM_M: f64 = 0.25;
const SHORTEST_TRAILER_M: f64 = 1.0;

pub enum Overlap {
    None,
    /// The vehicle to draw instead, and its pose in the frame of the original.
    Shortened(Box<Mover>, Pose),
    LeftOut,
}

pub fn warn_of_sensor_inside(id: u64, warnings: &mut Warnings) {
    warnings.once_for_sensor("sensor inside", || {
        format!("the sensor is inside object {id}, which is not hit while that lasts")
    });
}

/// `sensor_m` is in the frame of the mover's box.
pub fn overlap(mover: &Mover, sensor_m: Vec3, warnings: &mut Warnings) -> Overlap {
    let (id, size_m) = (mover.object.id, mover.object.size_m);
    if !holds(size_m, sensor_m) || !mover.object.sections.is_empty() {
        return Overlap::None;
    }
    let cut_m = cut_behind(size_m.x / 2.0 - sensor_m.x);
    if !matches!(mover.object.class, Class::Trailer | Class::Semitrailer) || size_m.x - cut_m < SHORTEST_TRAILER_M {
        warn_of_sensor_inside(id, warnings);
        return Overlap::LeftOut;
    }
    warnings.once_for_sensor("trailer overlap", || {
        format!("trailer {id} overlaps the sensor, so its front is cut back to behind it")
    });
    let mut trailer = Box::new(mover.clone());
    trailer.object.size_m.x -= cut_m;
    trailer.object.outline_m.clear();
    trailer.wheels.iter_mut().for_each(|wheel| wheel.pose.translation.x += cut_m / 2.0);
    trailer.rear_axle_m.iter_mut().for_each(|axle_m| axle_m.x += cut_m / 2.0);
    Overlap::Shortened(trailer, Pose::translation(-cut_m / 2.0, 0.0, 0.0))
}

fn holds(size_m: Vec3, point_m: Vec3) -> bool {
    (point_m.abs() - size_m / 2.0).max() <= 0.0
}

/// How much to take off a box to leave room behind a point at this depth.
fn cut_behind(depth_m: f64) -> f64 {
    (depth_m / ROOM_M + 1.0).ceil() * ROOM_M
}

/// What blocks the beams of a sensor at `mounting` in the frame of its host's box. From within that box it looks out
/// through each face that is near, as through a cover. If the rest would be in its way, nothing blocks.
pub fn under_cover(host: &Mover, mounting: &Pose) -> Overlap {
    let (size_m, sensor_m) = (host.object.size_m, mounting.translation.vector);
    if !holds(size_m, sensor_m) {
        return Overlap::None;
    }
    let depth_m = size_m / 2.0 - Vec3::new(sensor_m.x.abs(), sensor_m.y.abs(), sensor_m.z);
    let cut_m =
        depth_m.zip_map(&COVER_M, |depth_m, cover_m| if depth_m <= cover_m { cut_behind(depth_m) } else { 0.0 });
    let centre_m = -cut_m.component_mul(&Vec3::new(sensor_m.x.signum(), sensor_m.y.signum(), 1.0)) / 2.0;
    let rest = Bounds::about(centre_m, (size_m - cut_m) / 2.0);
    if rest.size().min() <= 0.0 || rest.entry(sensor_m, mounting.rotation * Vec3::x()).is_some() {
        return Overlap::LeftOut;
    }
    let mut body = Box::new(Mover { object: host.object.clone(), ..Mover::default() });
    (body.object.size_m, body.object.outline_m, body.object.sections) = (rest.size(), Vec::new(), Vec::new());
    Overlap::Shortened(body, centre_m.into())
}
