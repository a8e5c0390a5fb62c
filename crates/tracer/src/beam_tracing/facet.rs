//! One triangle in a beam's frame, and the shadow that it casts.

use crate::{Sides, Vec3};

/// A point is blocked if it is within this angle of a triangle, so that no ray slips between neighbours.
pub const EDGE_MARGIN_RAD: f64 = 5e-7;
/// A point is blocked if it lies behind a triangle by twice this share of its range, so that neighbours do not
/// block their common edge.
pub const DEPTH_MARGIN: f64 = 1e-6;

#[derive(Debug, Clone, Copy)]
pub struct Facet {
    /// Clockwise as the origin sees them.
    pub corners_m: [Vec3; 3],
    /// Its product with each point of the triangle is 1.
    pub plane: Vec3,
}

impl Facet {
    /// None for a triangle that is seen edge-on, or from a side that stops no beam.
    pub fn new([a, b, c]: [Vec3; 3], sides: Sides) -> Option<Self> {
        let normal = (b - a).cross(&(c - a));
        let depth = normal.dot(&a);
        let is_seen = depth * depth > 1e-14 * normal.norm_squared() && (depth < 0.0 || sides == Sides::Both);
        is_seen.then(|| Self { corners_m: if depth < 0.0 { [a, c, b] } else { [a, b, c] }, plane: normal / depth })
    }

    /// The inward normals of the planes through the origin and each edge.
    fn sides(&self) -> [Vec3; 3] {
        let [a, b, c] = self.corners_m;
        [a.cross(&(b - a)), b.cross(&(c - b)), c.cross(&(a - c))]
    }

    /// `direction` is the unit vector towards `point_m`.
    pub fn blocks(&self, point_m: Vec3, direction: Vec3) -> bool {
        self.plane.dot(&point_m) > 1.0 + 2.0 * DEPTH_MARGIN
            && self.sides().iter().all(|side| side.dot(&direction) >= -EDGE_MARGIN_RAD * side.norm())
    }

    /// The sides of a shadow that has twice the margin of [`Self::blocks`] around `direction`. What is left beside
    /// it is therefore not blocked by this triangle again, which is why the search ends.
    pub fn shadow_sides(&self, direction: Vec3) -> [Vec3; 3] {
        let ([a, b, c], growth) = (self.sides(), direction * (2.0 * EDGE_MARGIN_RAD));
        [a.normalize() + growth, b.normalize() + growth, c.normalize() + growth]
    }
}
