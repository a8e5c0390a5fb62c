//! The nearest obstacle in each sector, for masters that cannot follow a pointer.

use std::f64::consts::{PI, TAU};

use osiray_models::cloud::{Point, PointKind};
use osiray_sensor::{Scan, Sensor};
use osiray_world::{NO_OBJECT, Vec3};

/// Above the origin of the vehicle's frame, which some simulators put on the road and not on the axle.
const GROUND_BELOW_M: f64 = 0.2;

/// The azimuths that a sensor covers.
pub struct Field {
    centre_rad: f64,
    half_angle_rad: f64,
}

impl Field {
    /// All but the widest gap between its beams. Where none stands out, the gap is straight behind.
    pub fn of(sensor: &Sensor) -> Self {
        let mut azimuths_rad = Vec::from_iter(sensor.pattern().beams().iter().map(|beam| beam.azimuth_rad));
        azimuths_rad.sort_unstable_by(f64::total_cmp);
        let (first_rad, last_rad) = (azimuths_rad[0], azimuths_rad[azimuths_rad.len() - 1]);
        let behind = [last_rad, first_rad + TAU];
        let gaps = azimuths_rad.windows(2).map(|pair| [pair[0], pair[1]]);
        let gaps = gaps.filter(|[from, to]| to - from > 2.0 * (behind[1] - behind[0]));
        let [from_rad, to_rad] = gaps.max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0]))).unwrap_or(behind);
        // The request also covers the beams' width, and those of other scans.
        let requested_rad = sensor.view_request().field_of_view_horizontal() / 2.0;
        if requested_rad > PI - 1e-6 && from_rad == last_rad && to_rad - from_rad < 0.1 {
            return Self { centre_rad: 0.0, half_angle_rad: PI };
        }
        let margin_rad = (requested_rad - last_rad.max(-first_rad)).max(0.0);
        Self {
            centre_rad: (from_rad + to_rad) / 2.0 - PI,
            half_angle_rad: (PI - (to_rad - from_rad) / 2.0 + margin_rad).min(PI),
        }
    }
}

/// Fills `ranges_m`: equal sectors of the field, from left to right.
pub fn nearest_ranges(scan: &Scan, &Field { centre_rad, half_angle_rad }: &Field, ranges_m: &mut [f64]) {
    let last = ranges_m.len() - 1;
    ranges_m.fill(scan.config().range.max_m);
    let mounting = scan.mounting();
    let up = mounting.rotation.inverse() * Vec3::z();
    // Kerbs are told from rails and walls by their height.
    let is_ground = |point: &Point| {
        point.is_ground
            || point.object_id == NO_OBJECT
                && up.dot(&Vec3::from(point.position_m.map(f64::from))) + mounting.translation.z < GROUND_BELOW_M
    };
    let per_rad = ranges_m.len() as f64 / (2.0 * half_angle_rad);
    for point in scan.points().filter(|point| point.kind == PointKind::Surface && !is_ground(point)) {
        let offset_rad = point.azimuth_rad - centre_rad;
        let turns = if offset_rad.abs() > PI { (offset_rad / TAU).round() } else { 0.0 };
        let sector = ((half_angle_rad - (offset_rad - turns * TAU)) * per_rad) as usize;
        let nearest_m = &mut ranges_m[sector.min(last)];
        *nearest_m = nearest_m.min(point.range_m.into());
    }
}
