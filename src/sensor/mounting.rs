//! Where the sensor sits on its host.

use crate::config::Mounting;
use crate::osi::Mountings;
use crate::world::{Host, Vec3};

/// How far above the host's roof a sensor sits that nobody has placed.
const ABOVE_ROOF_M: f64 = 0.25;

/// The position from the rear axle, and roll, pitch and yaw. Each key is the settings', else the input's physical
/// mounting's, else its virtual one's, else that of a place above the middle of the roof.
pub fn resolve(settings: &Mounting, input: &Mountings, host: &Host) -> [Vec3; 2] {
    let stated = [input.physical, input.virtual_].into_iter().flatten();
    let on_roof_m = Vec3::z() * (host.object.size_m.z / 2.0 + ABOVE_ROOF_M) - host.rear_axle_m.unwrap_or_default();
    let position_m = stated.clone().find_map(|mounting| mounting.position_m).unwrap_or(on_roof_m);
    let angles_rad = stated.clone().find_map(|mounting| mounting.angles_rad).unwrap_or_default();
    let set = settings.values();
    [
        Vec3::from_fn(|axis, _| set[axis].unwrap_or(position_m[axis])),
        Vec3::from_fn(|axis, _| set[3 + axis].map_or(angles_rad[axis], f64::to_radians)),
    ]
}
