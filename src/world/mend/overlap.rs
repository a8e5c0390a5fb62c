//! Moving objects whose box holds the sensor.

use crate::notes::Notes;
use crate::world::{Class, Mover, Pose, Vec3};

/// The room that a shortened trailer leaves, and the step of its length, so that its mesh can be used again.
const ROOM_M: f64 = 0.25;
const SHORTEST_TRAILER_M: f64 = 1.0;

pub enum Overlap {
    None,
    /// The trailer to draw instead, and its pose in the frame of the original.
    Shortened(Box<Mover>, Pose),
    LeftOut,
}

pub fn note_sensor_inside(id: u64, notes: &mut Notes) {
    notes.once_for_sensor("sensor inside", || {
        format!("the sensor is inside object {id}, which is not hit while that lasts")
    });
}

/// `sensor_m` is in the frame of the mover's box.
pub fn overlap(mover: &Mover, sensor_m: Vec3, notes: &mut Notes) -> Overlap {
    let (id, size_m) = (mover.object.id, mover.object.size_m);
    if (sensor_m.abs() - size_m / 2.0).max() > 0.0 {
        return Overlap::None;
    }
    let cut_m = ((size_m.x / 2.0 - sensor_m.x) / ROOM_M + 1.0).ceil() * ROOM_M;
    if !matches!(mover.object.class, Class::Trailer | Class::Semitrailer) || size_m.x - cut_m < SHORTEST_TRAILER_M {
        note_sensor_inside(id, notes);
        return Overlap::LeftOut;
    }
    notes.once_for_sensor("trailer overlap", || {
        format!("trailer {id} overlaps the sensor, so its front is cut back to behind it")
    });
    let mut trailer = Box::new(mover.clone());
    trailer.object.size_m.x -= cut_m;
    trailer.object.outline_m.clear();
    trailer.wheels.iter_mut().for_each(|wheel| wheel.pose.translation.x += cut_m / 2.0);
    trailer.rear_axle_m.iter_mut().for_each(|axle_m| axle_m.x += cut_m / 2.0);
    Overlap::Shortened(trailer, Pose::translation(-cut_m / 2.0, 0.0, 0.0))
}
