//! A test range: many beams, nearly parallel, on a flat target.

use osiray::osi::osi3;
use osiray_models::cloud::{Point, PointKind};

use super::{block, points, sensor, truth};

pub const BEAMS: usize = 40_000;

/// All beams leave (0, 0, 1) along x, and concrete is a diffuse target of 10 %.
pub const RANGE: &str = "scan.azimuth.count=200 scan.azimuth.fov_deg=0 scan.elevation.count=200 scan.elevation.fov_deg=0 \
    scan.elevation.center_deg=0 mounting.z_m=1 world.ground=none range.max_m=500 lidar.materials.concrete.diffuse=0.1";

/// A wall whose face crosses the beams at `range_m`, turned by `incidence_deg`.
pub fn wall(range_m: f64, incidence_deg: f64) -> osi3::StationaryObject {
    let mut wall = block(9, [range_m, 0.0, 1.0], [0.0, 40.0, 40.0]);
    wall.base.as_mut().unwrap().orientation = Some([0.0, 0.0, incidence_deg.to_radians()].into());
    wall
}

pub fn shoot(settings: &str, blocks: Vec<osi3::StationaryObject>) -> Vec<Point> {
    points(&mut sensor("ideal", &format!("{RANGE} {settings}")), &truth(0.0, blocks))
}

/// The share of all beams that gave a point of this kind.
pub fn share(points: &[Point], kind: PointKind) -> f64 {
    points.iter().filter(|point| point.kind == kind).count() as f64 / BEAMS as f64
}

/// Within four standard errors.
#[track_caller]
pub fn assert_chance(found: f64, expected: f64) {
    super::assert_near(found, expected, 4.0 * (expected * (1.0 - expected) / BEAMS as f64).sqrt() + 1e-4);
}

/// The normal distribution function.
pub fn phi(deviations: f64) -> f64 {
    libm::erfc(-deviations / 2f64.sqrt()) / 2.0
}

pub fn mean_and_deviation(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}
