//! Two-sided meshes that shut the sensor in. A mesh need not be closed to do that: it may just lack a floor.

use std::f64::consts::TAU;

use crate::{Bounds, Class, Part, Sides, Vec3, placed};

const BEARINGS: usize = 64;
/// A sensor that sees this far in some direction may be in a tunnel, even one with a bend, unless it is in a building.
const WAY_OUT_M: f64 = 30.0;

/// Whether the backs of a static part's faces are above the sensor and on every side of it.
pub fn shuts_in(part: &Part, sensor_m: Vec3, class: impl FnOnce() -> Option<Class>) -> bool {
    if part.mesh.sides == Sides::Front {
        return false;
    }
    let eye_m = placed(&part.pose.inverse(), sensor_m);
    if !part.local_bounds().overlaps(&Bounds::of([eye_m])) {
        return false;
    }
    let way_out_m = if class() == Some(Class::Building) { f64::MAX } else { WAY_OUT_M };
    let meets_back = |corners, direction: &Vec3| range_to_back_m(corners, direction).is_some_and(|m| m < way_out_m);
    let bearings: [Vec3; BEARINGS] = std::array::from_fn(|step| {
        let (sin, cos) = libm::sincos(TAU * step as f64 / BEARINGS as f64);
        Vec3::new(cos, sin, 0.0)
    });
    let (mut has_roof, mut has_wall) = (false, [false; BEARINGS]);
    let may_count = |bounds: &Bounds| {
        let [min, max] = [bounds.min, bounds.max].map(|corner| corner.component_mul(&part.scale) - eye_m);
        let spans = |axis: usize| min[axis] <= 1e-6 && max[axis] >= -1e-6;
        (spans(2) || spans(0) && spans(1)) && Bounds { min, max }.distance_to(Vec3::zeros()) < way_out_m
    };
    for triangle in part.mesh.triangles_in(may_count) {
        let corners = triangle.corners.map(|corner| corner.component_mul(&part.scale) - eye_m);
        has_roof |= meets_back(corners, &Vec3::z());
        if corners.iter().any(|corner| corner.z <= 0.0) && corners.iter().any(|corner| corner.z >= 0.0) {
            has_wall.iter_mut().zip(&bearings).for_each(|(found, bearing)| *found |= meets_back(corners, bearing));
        }
    }
    has_roof && !has_wall.contains(&false)
}

/// Where a ray from the origin meets the back of a triangle.
fn range_to_back_m([a, b, c]: [Vec3; 3], direction: &Vec3) -> Option<f64> {
    let weights = [(b, c), (c, a), (a, b)].map(|(from, to)| from.cross(&to).dot(direction));
    let range_m = a.dot(&b.cross(&c)) / weights.iter().sum::<f64>();
    (weights.iter().all(|&weight| weight >= -1e-9) && range_m > 0.0).then_some(range_m)
}
