//! Where the sensor sits on its host.

use std::borrow::Cow;

use crate::osi::Mountings;
use osiray_config::{Carrier, HostBlocks, Mounting, SensorConfig};
use osiray_models::scan::Pattern;
use osiray_world::{Bounds, Class, Host, NO_OBJECT, Object, Pose, Vec3};

/// How far above the host's roof a sensor sits that nobody has placed.
const ABOVE_ROOF_M: f64 = 0.25;

/// What carries a sensor that stands in the world: a level frame at z = 0 beneath it.
pub fn stand<'a>(mounting: &Mounting) -> Host<'a> {
    let pose = Pose::translation(mounting.x_m.unwrap_or(0.0), mounting.y_m.unwrap_or(0.0), 0.0);
    Host { object: Cow::Owned(Object { id: NO_OBJECT, pose, ..Object::default() }), entry: None, rear_axle_m: None }
}

/// The position from the rear axle, and roll, pitch and yaw.
///
/// Settings with a whole position are the whole mounting. Otherwise they replace single values of the input's
/// physical mounting, else of its virtual one, else of a place above the middle of the roof.
pub fn resolve(config: &SensorConfig, input: &Mountings, host: &Host) -> [Vec3; 2] {
    let stated =
        input.physical.or(input.virtual_).filter(|_| config.mounting.position_m().is_none()).unwrap_or_default();
    let on_roof_m = Vec3::z() * (host.object.size_m.z / 2.0 + ABOVE_ROOF_M) - host.rear_axle_m.unwrap_or_default();
    let (position_m, angles_rad) = (stated.position_m.unwrap_or(on_roof_m), stated.angles_rad.unwrap_or_default());
    let mut set = config.mounting.values();
    if config.carrier == Carrier::World {
        set[..2].fill(Some(0.0));
    }
    [
        Vec3::from_fn(|axis, _| set[axis].unwrap_or(position_m[axis])),
        Vec3::from_fn(|axis, _| set[3 + axis].map_or(angles_rad[axis], f64::to_radians)),
    ]
}

/// The middle of the roof is a likely place on a car alone. On a truck, that guess would hide the road ahead.
pub fn host_blocks(config: &SensorConfig, input: &Mountings, host: &Host) -> HostBlocks {
    let is_placed = config.mounting.values()[..3].iter().any(Option::is_some)
        || input.physical.or(input.virtual_).is_some_and(|stated| stated.position_m.is_some());
    match config.world.host_blocks {
        _ if config.carrier == Carrier::World => HostBlocks::Not,
        HostBlocks::Shadow if !is_placed && host.object.class != Class::Car => HostBlocks::Not,
        blocks => blocks,
    }
}

/// Whether a sensor at `mounting`, in the frame of its host's box, sends nearly all its beams into that box.
pub fn faces_host(pattern: &Pattern, mounting: &Pose, host: &Object) -> bool {
    const SAMPLES: usize = 61;
    let (body, beams) = (Bounds::about(Vec3::zeros(), host.size_m / 2.0), pattern.beams());
    let samples = (0..SAMPLES).map(|at| Vec3::from(beams[at * beams.len() / SAMPLES].direction()));
    let blocked =
        samples.filter(|&direction| body.entry(mounting.translation.vector, mounting.rotation * direction).is_some());
    body.distance_to(mounting.translation.vector) > 0.0 && 5 * blocked.count() >= 4 * SAMPLES
}
