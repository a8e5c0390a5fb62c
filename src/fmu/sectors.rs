//! The nearest obstacle in each sector, for masters that cannot follow a pointer.

use std::f64::consts::{PI, TAU};

use crate::lidar::{Point, PointKind};
use crate::sensor::Scan;
use crate::world::{NO_OBJECT, Vec3};

/// Above the origin of the vehicle's frame, which some simulators put on the road and not on the axle.
const GROUND_BELOW_M: f64 = 0.2;

/// Fills `ranges_m`: equal sectors from `half_angle_rad` on the left to the same on the right.
pub fn nearest_ranges(scan: &Scan, half_angle_rad: f64, ranges_m: &mut [f64]) {
    let Some(last) = ranges_m.len().checked_sub(1) else { return };
    ranges_m.fill(scan.config().range.max_m);
    let mounting = scan.mounting();
    let up = mounting.rotation.inverse() * Vec3::z();
    // Kerbs, and the road of a world model, are told from rails and walls by their height.
    let is_ground = |point: &Point| {
        point.is_ground
            || point.object_id == NO_OBJECT
                && up.dot(&Vec3::from(point.position_m.map(f64::from))) + mounting.translation.z < GROUND_BELOW_M
    };
    let per_rad = ranges_m.len() as f64 / (2.0 * half_angle_rad);
    for point in scan.points().filter(|point| point.kind == PointKind::Surface && !is_ground(point)) {
        let turns = if point.azimuth_rad.abs() > PI { (point.azimuth_rad / TAU).round() } else { 0.0 };
        let sector = ((half_angle_rad - (point.azimuth_rad - turns * TAU)) * per_rad) as usize;
        let nearest_m = &mut ranges_m[sector.min(last)];
        *nearest_m = nearest_m.min(point.range_m.into());
    }
}
